import dataclasses
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import riskkit as rk
from tests.generators import (
    MODEL_CASES,
    draw_params,
    generate_close_pairs,
    generate_irregular_pairs,
)

REFERENCE = json.loads((Path(__file__).parents[1] / "reference" / "valuations.json").read_text())
FORMS = {"linear": "tk", "lin_log_odds": "log_odds", "prelec": "prelec2"}
TVERSKY_KAHNEMAN = {"alpha": 0.88, "beta": 0.88, "gamma": 0.61, "delta": 0.69, "lam": 2.25}
SURE_PAIRS = rk.ChoiceSet([[[1], [9]], [[9], [1]], [[4], [4]], [[0], [0]]], np.ones((4, 2, 1)))


def translate_reference(gain, loss):
    model = rk.cpt(tie={}, weighting=FORMS.get(gain["form"], gain["form"]))
    params = {"gamma": gain.get("gamma", 1), "delta": loss.get("gamma", 1)}
    if "delta" in gain:
        params |= {"eta_gain": gain["delta"], "eta_loss": loss["delta"]}
    return model, params


@pytest.mark.parametrize("case", REFERENCE["cases"], ids=lambda case: case["source"])
def test_values_match_published(case):
    model, params = translate_reference(case["w_gain"], case.get("w_loss", case["w_gain"]))
    utility = case["utility"]
    x = np.array(case["outcomes"])
    p = case["probabilities"]
    params |= {"alpha": utility["alpha"], "beta": utility["beta"], "lam": utility["lambda"]}
    actual = {"value": model.value(x, p, params), "ce": model.certainty_equivalent(x, p, params)}
    if case["model"] == "rdu" and x.min() < 0:
        # Rank-dependent utility weights losses as gains: shift the utilities above zero, and back.
        u = model.utility(x, params)
        actual["value"] = model.value(u - u.min(), p, params | {"alpha": 1}) + u.min()
        actual["ce"] = model.certainty_equivalent([actual["value"]], [1], params | {"alpha": 1})
        actual["ce"] = np.sign(actual["ce"]) * abs(actual["ce"]) ** (1 / utility["alpha"])
    if "decision_weights" in case["expected"]:  # the slope of the value by each amount
        linear = params | {"alpha": 1, "beta": 1, "lam": 1}
        perturbed = model.value(x + 1e-3 * np.eye(len(x)), [p] * len(x), linear)
        actual["decision_weights"] = (perturbed - model.value(x, p, linear)) / 1e-3
    for name, expected in case["expected"].items():
        assert actual[name] == pytest.approx(expected, abs=case["abs_tol"][name])


@pytest.mark.parametrize("point", REFERENCE["weighting_points"])
@pytest.mark.parametrize("losses", [False, True])
def test_weights_match_published(point, losses):
    model, params = translate_reference(point["w"], point["w"])
    weight = model.weight([0, point["p"], 1], params, losses)
    assert weight == pytest.approx([0, point["expected"], 1], abs=point["abs_tol"])


@pytest.mark.parametrize("case", REFERENCE["choice_probabilities"])
def test_choice_probabilities_match_published(case):
    x, p = (
        [[[*case[side][part], 0][:2] for side in "xy"]] for part in ("outcomes", "probabilities")
    )
    params = {"alpha": case["alpha"], "theta": case["theta"]}
    prob_b = rk.expected_utility().prob_b(rk.ChoiceSet(x, p), params)
    assert prob_b[0] == pytest.approx(case["expected_p_y"], abs=case["abs_tol"])


def test_worked_examples_match_papers():
    values = rk.cpt().value([[100, -100], [-10, 0]], [[0.6, 0.4], [0.5, 0.5]], TVERSKY_KAHNEMAN)
    assert values == pytest.approx([-23.4415, -7.7487], abs=5e-5)
    population = pd.DataFrame({"alpha": [0.8, 1.2]})
    equivalents = rk.expected_utility().certainty_equivalent([80, 20], [0.5, 0.5], population)
    assert equivalents == pytest.approx([48.04, 51.88], abs=0.005)


@pytest.mark.parametrize("alpha", [0.01, 0.7, 3])
def test_variance_standardization_of_two_sure_amounts(alpha):
    predictor = rk.expected_utility("variance").predict(SURE_PAIRS, {"alpha": alpha, "theta": 1.5})[
        0
    ]
    assert predictor == pytest.approx([3, -3, 0, 0])


@pytest.mark.parametrize(("model", "losses"), MODEL_CASES, ids=str)
def test_probabilities_are_invariant_to_outcome_order_and_splitting(model, losses):
    pairs = generate_irregular_pairs(40, 3, losses)
    params = draw_params(model, 3)
    x = pairs.outcomes
    p = pairs.probabilities
    prob_b = model.prob_b(pairs, params)
    assert model.prob_b(rk.ChoiceSet(x[..., ::-1], p[..., ::-1]), params) == pytest.approx(prob_b)
    halves = rk.ChoiceSet(np.dstack([x, x]), np.dstack([p, p]) / 2)
    assert np.allclose(model.prob_b(halves, params), prob_b, atol=1e-12) == model.rank_dependent


@pytest.mark.parametrize("standardization", ["utility", "outcome"])
def test_anchored_model_keeps_constants_for_new_pairs(standardization):
    model = rk.expected_utility(standardization)
    params = {"alpha": 0.6, "theta": 8}
    pairs = generate_close_pairs(200, 1, low=1)
    expected = model.prob_b(pairs, params)[:3]
    assert model.anchored(pairs, 50).prob_b(pairs[:3], params) == pytest.approx(expected)
    assert model.prob_b(pairs[:3], params) != pytest.approx(expected)


def test_inactive_parameters_are_optional():
    assert rk.cpt().value([100], [1], {"alpha": 0.5}) == pytest.approx(10)
    with pytest.raises(ValueError, match="No value for lam"):
        rk.cpt().value([-100], [1], {"alpha": 0.5})


def test_fully_fixed_model_predicts():
    model = rk.expected_utility(fix={"alpha": 1, "theta": 0.5})
    assert model.predict(SURE_PAIRS, {}).linear_predictor == pytest.approx([4, -4, 0, 0])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"lambda": 2}, "Unknown parameter 'lambda'.*alpha, gamma, delta, lam, theta"),
        ({"alpha": -1}, "alpha must be greater than 0; got -1"),
        ({"theta": np.nan}, "theta must be at least 0; got nan"),
        ({"gamma": "high"}, "gamma must be a number"),
        ({"beta": 0.5}, "beta is tied to alpha"),
    ],
)
def test_invalid_parameter_error_names_cause(change, message):
    with pytest.raises(ValueError, match=message):
        rk.cpt().value([1, -1], [0.5, 0.5], TVERSKY_KAHNEMAN | change)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rk.cpt().value([1, 2], [0.5, 0.4], TVERSKY_KAHNEMAN), "sum to 0.9, not 1"),
        (lambda: rk.cpt().value([1, np.nan], [0.5, 0.5], TVERSKY_KAHNEMAN), "amount is missing"),
        (lambda: rk.expected_utility("log"), "Unknown standardization 'log'"),
        (lambda: rk.cpt(weighting="TK"), "Unknown weighting 'TK'"),
        (lambda: rk.cpt(fix={"rho": 1}), "Cannot fix 'rho'"),
        (lambda: rk.cpt(fix={"lam": 0}), "lam must be greater than 0"),
        (lambda: rk.cpt(tie={"lam": "alpha"}), "Cannot tie lam to alpha"),
        (lambda: rk.cpt(tie={"beta": "alpha"}, fix={"beta": 1}), "Cannot fix 'beta'"),
    ],
)
def test_invalid_gamble_or_model_error_names_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("standardization", ["utility", "outcome", "monetary", "variance"])
def test_standardizations_refuse_losses(standardization):
    with pytest.raises(ValueError, match=f"{standardization} standardization .* gains only"):
        model = rk.expected_utility(standardization)
        model.prob_b(generate_irregular_pairs(5, 1), {"alpha": 1, "theta": 1})


def test_model_is_immutable_hashable_and_picklable():
    tie = {"beta": "alpha"}
    fix = {"lam": 2}
    model = rk.cpt(tie, fix).anchored(SURE_PAIRS, 5)
    tie["delta"] = "gamma"
    fix["lam"] = 3
    assert model.tied == {"beta": "alpha"}
    assert model.fixed == {"lam": 2}
    for mapping in (model.tied, model.fixed, model.specs):
        with pytest.raises(TypeError):
            mapping["theta"] = 1
    with pytest.raises(dataclasses.FrozenInstanceError):
        model.stake = 1
    standardized = rk.expected_utility("outcome").anchored(SURE_PAIRS, 5)
    for original in (model, standardized):
        assert {original: True}[pickle.loads(pickle.dumps(original))]


def test_overflowing_utility_is_refused():
    with pytest.raises(ValueError, match="utility of 9 overflows with alpha=200"):
        rk.expected_utility().prob_b(SURE_PAIRS, {"alpha": [1, 200], "theta": 1})
