import numpy as np
import pytest

import riskkit as rk
from riskkit.data.structure import identify_pairs
from riskkit.designs import exchange

EU = rk.expected_utility()
CPT = rk.cpt()
GAIN_AMOUNTS = {"amounts": (1, 99)}
MIXED_AMOUNTS = {"amounts": (-100, 100)}
POPULATION = rk.plausible_people(EU, 99, n=24)
PRICE_LIST = rk.designs.holt_laury()


@pytest.fixture(autouse=True)
def limit_exchange_rounds(monkeypatch):
    monkeypatch.setattr(exchange, "_ROUND_COUNT", 4)


def compute_standard_error(model, pairs, population, name):
    return rk.audit(model, pairs, population).precision["standard_error"][name]


def test_all_constraints_hold_simultaneously():
    keep = PRICE_LIST[7:]  # the last row has a dominant gamble, so it is a catch trial
    mix = {"gains": 14, "losses": 10, "mixed": 16}
    population = rk.plausible_people(CPT, 20, n=24)
    pairs = rk.optimize_design(
        CPT,
        population,
        40,
        amounts=(-12.3, 20),
        amount_step=0.5,
        probabilities=(0.1, 0.9),
        probability_step=0.05,
        mix=mix,
        n_catch=4,
        keep=keep,
        seed=1,
    )
    table = rk.audit(CPT, pairs, population).pairs
    assert table["kind"].value_counts().to_dict() == mix
    assert table["dominant"].value_counts().to_dict() == {"": 36, "A": 2, "B": 2}
    assert table["duplicate_of"].isna().all()
    is_kept = np.array([any(pairs[i] == keep[j] for j in range(3)) for i in range(40)])
    assert is_kept.sum() == 3
    outcomes = pairs.outcomes[~is_kept]
    assert set(outcomes.ravel()) <= set(np.arange(-24, 41) / 2)
    assert set(pairs.probabilities[~is_kept].ravel()) <= set(np.arange(2, 19) / 20)
    assert (outcomes[..., 0] != outcomes[..., 1]).all()


def optimize_gain_design(seed):
    return rk.optimize_design(EU, POPULATION, 30, **GAIN_AMOUNTS, seed=seed)


def test_seed_determines_design():
    pairs = optimize_gain_design(seed=1)
    assert pairs == optimize_gain_design(seed=1)
    assert pairs != optimize_gain_design(seed=2)


def test_sides_are_counterbalanced():
    pairs = optimize_gain_design(seed=1)
    means = pairs.expected_values()
    variances = (pairs.probabilities * (pairs.outcomes - means[..., None]) ** 2).sum(axis=2)
    assert (variances[:, 1] > variances[:, 0]).sum() == 15
    assert abs(np.sign(means[:, 1] - means[:, 0]).sum()) <= 2
    assert EU.prob_b(pairs, POPULATION).mean() == pytest.approx(0.5, abs=0.02)


def test_targeting_a_parameter_reduces_its_standard_error():
    population = rk.plausible_people(CPT, 100, n=24)
    designs = {
        name: rk.optimize_design(CPT, population, 40, **MIXED_AMOUNTS, target=name, seed=1)
        for name in ("lam", "gamma")
    }
    for name, other_name in [("lam", "gamma"), ("gamma", "lam")]:
        targeted_error = compute_standard_error(CPT, designs[name], population, name)
        untargeted_error = compute_standard_error(CPT, designs[other_name], population, name)
        assert targeted_error < 0.8 * untargeted_error


@pytest.mark.parametrize(
    "model",
    [
        *(rk.expected_utility(name) for name in ("utility", "outcome", "monetary", "variance")),
        rk.expected_utility(rule="probit", lapse=True, bias=True),
        rk.cpt(weighting="prelec2", rank_dependent=False),
    ],
    ids=repr,
)
def test_optimized_design_is_more_precise_than_random_design(model):
    population = rk.plausible_people(model, 99, n=16)
    optimized = rk.optimize_design(model, population, 30, **GAIN_AMOUNTS, target="alpha", seed=1)
    baseline = rk.designs.no_dominance(30, seed=1)
    baseline_error = compute_standard_error(model, baseline, population, "alpha")
    assert compute_standard_error(model, optimized, population, "alpha") < 0.7 * baseline_error


def test_most_informative_distinct_pairs_are_selected_from_pool():
    model = rk.expected_utility(fix={"theta": 0.4})
    params = {"alpha": 0.8}
    pool = rk.designs.no_dominance(12, seed=3)
    selected = rk.optimize_design(model, params, 3, pool=rk.designs.repeat(pool, 2), seed=1)
    errors = [compute_standard_error(model, pool[i], params, "alpha") for i in range(len(pool))]
    expected = pool[np.argsort(errors)[:3]]
    combined = rk.ChoiceSet.concat([expected, selected])
    assert sorted(identify_pairs(combined.outcomes, combined.probabilities)[3:]) == [0, 1, 2]


def test_sure_amounts_combine_with_a_single_probability():
    pairs = rk.optimize_design(
        EU, POPULATION, 20, amounts=(0, 99), probabilities=(0.5, 0.5), sure_amounts=True, seed=1
    )
    assert set(pairs.probabilities.ravel()) == {0, 0.5, 1}


def test_default_amount_step_is_fractional_for_small_fractional_amounts():
    pairs = rk.optimize_design(EU, n_pairs=6, amounts=(0.5, 3.85), seed=1)
    assert pairs.outcomes.max() == pytest.approx(3.8)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (GAIN_AMOUNTS | {"mix": {"gains": 10, "losses": 10}}, "10 more pairs of the kind 'losses'"),
        (MIXED_AMOUNTS | {"mix": {"gains": 5}}, "mix adds up to 5"),
        (MIXED_AMOUNTS | {"mix": {"gain": 20}}, "mix must map"),
        (
            MIXED_AMOUNTS | {"mix": {"mixed": 20}, "keep": PRICE_LIST},
            "keep holds 10 pairs of the kind 'gains'",
        ),
        (GAIN_AMOUNTS | {"target": "lam"}, "lam is dropped"),
        (MIXED_AMOUNTS | {"target": "lam", "mix": {"gains": 10, "losses": 10}}, "lam only"),
        (GAIN_AMOUNTS | {"target": "gamma", "probabilities": (0.5, 0.5)}, "gamma is fixed"),
        (GAIN_AMOUNTS | {"target": "beta"}, "beta is tied to alpha"),
        (GAIN_AMOUNTS | {"target": "rho"}, "Unknown parameter 'rho'"),
        (GAIN_AMOUNTS | {"amount_step": 50}, "allows 1 amounts"),
        (GAIN_AMOUNTS | {"probabilities": (0.6, 0.9)}, "sum to 1"),
        ({"amounts": (1, 4), "probabilities": (0.5, 0.5)}, "needs 20 more pairs.* gives 1"),
        ({"amounts": (9, 1)}, "in order"),
        (GAIN_AMOUNTS | {"keep": rk.designs.random(21, seed=1)}, "more than n_pairs"),
        (GAIN_AMOUNTS | {"keep": PRICE_LIST[[1, 2, 1]]}, "Row 2 of keep repeats row 0"),
        (GAIN_AMOUNTS | {"keep": PRICE_LIST, "n_catch": 0}, "n_catch=0 conflicts with keep"),
        (GAIN_AMOUNTS | {"n_catch": 21}, "don't fit"),
        (GAIN_AMOUNTS | {"n_pairs": 2}, "can't identify 3 parameters"),
        (GAIN_AMOUNTS | {"n_pairs": 10**6}, "n_pairs must be"),
        (GAIN_AMOUNTS | {"pool": PRICE_LIST}, "pool conflicts"),
        ({"pool": PRICE_LIST}, "the pool gives 9"),
        ({"pool": PRICE_LIST, "n_pairs": 8, "n_catch": 2}, "n_catch needs 2"),
        ({}, "Give the range"),
    ],
)
def test_conflicting_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        rk.optimize_design(CPT, **{"n_pairs": 20} | options, seed=1)


def test_population_in_another_unit_is_refused():
    with pytest.raises(ValueError, match="theta is in the unit"):
        rk.optimize_design(EU, {"alpha": 1.2, "theta": 5e4}, 10, amounts=(0, 1e5), seed=1)
