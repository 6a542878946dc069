import numpy as np
import pandas as pd
import pytest

import riskkit as rk

EU = rk.expected_utility()
PARAMS = {"alpha": 0.8, "theta": 0.4}


def create_price_list(sure_amounts):
    outcomes = [[[amount, 0], [100, 0]] for amount in sure_amounts]
    return rk.ChoiceSet(outcomes, [[[1, 0], [0.5, 0.5]]] * len(outcomes))


def generate_pairs(pair_count, min_amount=-100):
    rng = np.random.default_rng(0)
    p = rng.integers(1, 100, (pair_count, 2, 1)) / 100
    outcomes = rng.integers(min_amount, 100, (pair_count, 2, 2))
    return rk.ChoiceSet(outcomes, np.concatenate([p, 1 - p], axis=2))


def concatenate_participants(frames):
    labelled = [frame.assign(participant=index) for index, frame in enumerate(frames)]
    return rk.Choices.from_frame(pd.concat(labelled))


def test_dominance_and_duplicates_are_invariant_to_pair_representation():
    outcomes = [
        [[40, 0, 0], [100, 0, 0]],
        # Row 0 with sides exchanged, one outcome split, and one outcome of probability 0.
        [[0, 100, 100], [40, 7, 0]],
        [[50, 10, 0], [60, 10, 0]],
        [[50, -10, 0], [-10, 50, 0]],
    ]
    probabilities = [
        [[1, 0, 0], [0.5, 0.5, 0]],
        [[0.5, 0.2, 0.3], [1, 0, 0]],
        [[0.5, 0.5, 0]] * 2,
        [[0.3, 0.7, 0], [0.7, 0.3, 0]],
    ]
    audit = rk.audit(EU, rk.ChoiceSet(outcomes, probabilities))
    assert audit.pairs["dominant"].tolist() == ["", "", "B", "equal"]
    assert audit.pairs["duplicate_of"].fillna(-1).tolist() == [-1, 0, -1, -1]
    assert audit.pairs["kind"].tolist() == ["gains", "gains", "gains", "mixed"]
    assert audit.pairs["switch_alpha"].isna().tolist() == [False, False, True, True]
    assert "1 pair (row 2, counting from 0) has a dominant gamble" in repr(audit)


@pytest.mark.parametrize("standardization", [None, "utility", "outcome", "monetary", "variance"])
def test_switch_points_match_closed_form(standardization):
    sure_amounts = np.arange(10, 80, 5)
    model = rk.expected_utility(standardization, bias=True)
    audit = rk.audit(model, create_price_list(sure_amounts))
    expected = np.log(0.5) / np.log(sure_amounts / 100)
    np.testing.assert_allclose(audit.pairs["switch_alpha"], expected, atol=1e-6)


def test_standard_errors_match_finite_difference_fisher_information():
    model = rk.cpt(tie={})
    pairs = generate_pairs(80)
    names = list(model.parameters)
    point = np.array([0.8, 0.9, 0.7, 0.6, np.log(1.5), np.log(0.2)])
    step_size = 1e-6

    def decode_point(point):
        return dict(zip(names, [*point[:4], *np.exp(point[4:])], strict=True))

    def compute_prob_b(point):
        return model.prob_b(pairs, decode_point(point))

    steps = step_size * np.eye(len(point))
    differences = [compute_prob_b(point + step) - compute_prob_b(point - step) for step in steps]
    jacobian = np.array(differences) / (2 * step_size)
    prob_b = compute_prob_b(point)
    covariance = np.linalg.inv(jacobian / (prob_b * (1 - prob_b)) @ jacobian.T)
    errors = np.sqrt(np.diag(covariance))
    audit = rk.audit(model, pairs, decode_point(point))
    np.testing.assert_allclose(audit.precision["standard_error"][names], errors, rtol=1e-4)
    correlations = audit.correlations.loc[names, names]
    np.testing.assert_allclose(correlations, covariance / np.outer(errors, errors), atol=1e-4)


def test_unidentified_parameters_are_reported():
    assert rk.audit(rk.cpt(), generate_pairs(80)).unidentified == ()
    assert rk.audit(rk.cpt(), generate_pairs(80, min_amount=0)).unidentified == ("delta", "lam")
    audit = rk.audit(EU, create_price_list([30] * 20), PARAMS)
    assert audit.unidentified == ("alpha", "theta")
    assert any("alpha can't be identified" in finding for finding in audit.findings)


def test_default_population_is_invariant_to_amount_unit():
    pairs = generate_pairs(60)
    original = rk.audit(rk.cpt(tie={}), pairs)
    scaled = rk.audit(rk.cpt(tie={}), rk.ChoiceSet(100 * pairs.outcomes, pairs.probabilities))
    assert original.findings == scaled.findings
    unit_dependent = ["lam", "theta"]
    pd.testing.assert_frame_equal(
        original.precision.drop(unit_dependent), scaled.precision.drop(unit_dependent)
    )


def test_choices_are_audited_on_each_participants_trials():
    pairs = generate_pairs(200, min_amount=0)
    long_set = pairs[:50]
    short_set = pairs[50:70]
    repeated_set = rk.ChoiceSet.concat([long_set] * 2)
    data = concatenate_participants(
        rk.simulate(EU, trials, PARAMS, seed=1).to_frame()
        for trials in (repeated_set, short_set, repeated_set)
    )
    precision = rk.audit(EU, data, PARAMS).precision.loc["alpha"]
    long_set_error = rk.audit(EU, long_set, PARAMS).precision.loc["alpha", "standard_error"]
    short_set_error = rk.audit(EU, short_set, PARAMS).precision.loc["alpha", "standard_error"]
    assert precision["standard_error"] == pytest.approx(long_set_error / np.sqrt(2))
    assert precision["worst_tenth"] == pytest.approx(short_set_error)


def test_participants_with_additional_restrictions_are_counted():
    pair_sets = [generate_pairs(40), generate_pairs(40, min_amount=0)]
    data = concatenate_participants(pairs.to_frame().assign(choice="A") for pairs in pair_sets)
    findings = rk.audit(rk.cpt(), data).findings
    assert any("1 of 2 people saw, lam is dropped" in finding for finding in findings)


def test_second_currency_does_not_change_precision():
    model = rk.cpt()
    pairs = rk.designs.no_dominance(60, "mixed", seed=1)
    dollars = rk.simulate(model, pairs, rk.plausible_people(model, 80, n=4), seed=1).to_frame()
    yen = dollars.assign(participant=dollars["participant"] + 4)
    yen[yen.filter(like="_x").columns] *= 150
    expected, actual = (
        rk.audit(model, rk.Choices.from_frame(frame)).precision["standard_error"]
        for frame in (dollars, pd.concat([dollars, yen]))
    )
    names = ["alpha", "gamma", "lam", "theta_at_stake"]
    np.testing.assert_allclose(actual[names], expected[names], rtol=1e-6)
