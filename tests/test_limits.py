"""A count that sizes an allocation is refused above the limit that its docstring states."""

import inspect
import tracemalloc
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

import riskkit as rk
from riskkit.designs.generators import sample_subsets
from tests import posteriors

OVERSIZED_COUNT = 10**10
MODEL = rk.expected_utility()
PARAMS = {"alpha": 0.8, "theta": 0.4}
PAIRS = rk.designs.random(180, seed=1)
MODELS = {"EU": MODEL, "CPT": rk.cpt()}
PRIOR = {"alpha": (0.5, 1.5), "theta": 0.4}


def make_population(row_count):
    return pd.DataFrame(PARAMS, range(row_count))


@cache
def make_distinct_pairs(pair_count):
    outcomes = np.arange(4.0 * pair_count).reshape(-1, 2, 2)
    return rk.ChoiceSet(outcomes, np.full(outcomes.shape, 0.5))


def make_choices(participant_count):
    return rk.simulate(MODEL, PAIRS[:2], make_population(participant_count), seed=1)


def make_large_posterior():
    data = rk.simulate(posteriors.MODEL, PAIRS, make_population(1000), seed=1)
    return replace(posteriors.get_pooled_posterior(), data=data)


# For each function, a factory of its positional arguments, and each count's limit.
COUNT_LIMITS = [
    (rk.designs.random, tuple, {"n_pairs": 100_000}),
    (rk.designs.no_dominance, tuple, {"n_pairs": 100_000}),
    (rk.designs.switching, tuple, {"n_pairs": 100_000}),
    (rk.designs.repeat, lambda: [PAIRS[:1]], {"times": 1_000_000}),
    (rk.plausible_people, lambda: [MODEL, 50], {"n": 1_000_000}),
    (rk.priors.predictive, lambda: [MODEL, PAIRS], {"n_draws": 20_000_000}),
    (
        rk.PooledPosterior.predictive,
        lambda: [posteriors.get_pooled_posterior()],
        {"n_draws": 1_000_000},
    ),
    *(
        (fit, lambda: [MODEL, make_choices(2)], {"max_draws": 1_000_000, "min_ess": 1_000_000})
        for fit in (rk.fit_posterior, rk.fit_hierarchical)
    ),
    (
        rk.recover,
        lambda: [MODEL, rk.designs.random, PARAMS],
        {"n_sims": 10_000_000, "n_pairs": 100_000, "repeats": 1_000_000_000},
    ),
    (rk.discrimination, lambda: [MODEL, PAIRS, PRIOR], {"n_draws": 10_000_000}),
    (rk.recover_models, lambda: [MODELS, PAIRS], {"n_sims": 10_000_000}),
    (rk.optimize_design, lambda: [MODEL], {"n_pairs": 1000}),
    (
        rk.plan_trials,
        lambda: [MODEL, PAIRS, PARAMS, {"alpha": 0.1}],
        {"n_sims": 10_000_000, "max_trials": 100_000},
    ),
    (
        rk.power,
        lambda: [MODEL, PAIRS, PARAMS, {"alpha": 0.1}],
        {"n_sims": 100_000, "n_people": 5000, "n_trials": 100_000},
    ),
]

# The documented object, its limit, a call above the limit, and the counts that the error names.
SIZE_LIMITS = [
    (
        rk.simulate,
        5_000_000,
        lambda: rk.simulate(MODEL, PAIRS, make_population(10**6)),
        r"participants in params \* pairs .* 1,000,000 \* 180",
    ),
    (
        rk.Model,
        100_000_000,
        lambda: MODEL.prob_b(PAIRS, make_population(10**6)),
        r"params \* pairs .* 1,000,000 \* 180",
    ),
    (
        rk.Model,
        100_000_000,
        lambda: MODEL.utility(np.arange(1000), make_population(10**6)),
        r"params \* pairs .* 1,000,000 \* 1,000",
    ),
    (
        rk.Model,
        10_000_000,
        lambda: MODEL.prob_b(PAIRS, {"alpha": np.ones((10**5, 1)), "theta": np.ones(10**5)}),
        "rows of parameter values .* 10,000,000,000",
    ),
    (
        rk.fit_hierarchical,
        50_000,
        lambda: rk.fit_hierarchical(MODEL, make_choices(50_001)),
        "participants in data .* 50,001",
    ),
    (
        rk.Posterior.predict_trials,
        100_000_000,
        lambda: make_large_posterior().predict_trials(),
        r"chains \* draws \* trials .* 180,000",
    ),
    (
        rk.Posterior.to_arviz,
        250_000_000,
        lambda: make_large_posterior().to_arviz(n_draws=OVERSIZED_COUNT),
        r"n_draws \* trials .* 180,000",
    ),
    (
        rk.recover,
        100_000,
        lambda: rk.recover(MODEL, make_distinct_pairs(100_001), PARAMS, 2),
        "distinct pairs .* 100,001",
    ),
    (
        rk.calibrate,
        100_000,
        lambda: rk.calibrate(MODEL, lambda seed: make_distinct_pairs(100_001), PARAMS),
        "generated pairs .* 100,001",
    ),
    (
        rk.recover_models,
        100_000_000,
        lambda: rk.recover_models(dict.fromkeys("abcd", MODEL), PAIRS, n_sims=10**7),
        r"n_sims .* 10,000,000 \* 4 \* 4",
    ),
    (
        rk.recover,
        10_000_000_000,
        lambda: rk.recover(MODEL, make_distinct_pairs(2000), PARAMS, 10**7),
        r"n_sims \* distinct pairs .* 10,000,000 \* 2,000",
    ),
    (
        rk.discrimination,
        10_000_000_000,
        lambda: rk.discrimination(MODEL, make_distinct_pairs(2000), PRIOR, 10**7),
        r"n_draws \* distinct pairs .* 10,000,000 \* 2,000",
    ),
    (
        rk.recover_models,
        10_000_000_000,
        lambda: rk.recover_models(MODELS, make_distinct_pairs(2000), n_sims=10**7),
        r"n_sims \* distinct pairs .* 10,000,000 \* 2,000",
    ),
    (
        rk.designs.switching,
        21,
        lambda: rk.designs.switching(ev_bins=range(OVERSIZED_COUNT)),
        "ev_bins .* 10,000,000,000",
    ),
    (
        rk.power,
        50,
        lambda: rk.power(MODEL, PAIRS, PARAMS, {"alpha": 0.1}, range(OVERSIZED_COUNT)),
        "n_people .* 10,000,000,000",
    ),
]


@pytest.mark.parametrize("value", [OVERSIZED_COUNT, 10**400], ids=["1e10", "1e400"])
@pytest.mark.parametrize(
    ("function", "make_arguments", "name", "limit"),
    [
        pytest.param(function, make_arguments, name, limit, id=f"{function.__qualname__}-{name}")
        for function, make_arguments, limits in COUNT_LIMITS
        for name, limit in limits.items()
    ],
)
def test_count_above_limit_is_refused(function, make_arguments, name, limit, value):
    with pytest.raises(ValueError, match=rf"^{name} .*{limit:,}; got ({value}|{value:,})"):
        function(*make_arguments(), **{name: value})
    assert f"{limit:,}" in inspect.getdoc(function)


@pytest.mark.parametrize(("documented", "limit", "call", "message"), SIZE_LIMITS)
def test_size_above_limit_is_refused(documented, limit, call, message):
    with pytest.raises(ValueError, match=message) as error:
        call()
    assert f" {limit:,}" in str(error.value)
    assert f"{limit:,}" in inspect.getdoc(documented)


def test_simulate_accepts_ten_thousand_participants():
    assert len(rk.simulate(MODEL, PAIRS, make_population(10_000), seed=1)) == 1_800_000


def test_sample_subsets_memory_does_not_grow_with_set_count():
    set_count = 200
    pool_size = 100_000
    tracemalloc.start()
    try:
        indices = sample_subsets(pool_size, set_count, 5, np.random.default_rng(1))
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    unbatched = np.tile(np.arange(pool_size), (set_count, 1))
    assert peak_bytes < unbatched.nbytes / 2
    expected = np.random.default_rng(1).permuted(unbatched, axis=1)[:, :5]
    assert np.array_equal(indices, expected)
