"""The ranges of values that predict every choice."""

import numpy as np
import pytest

import riskkit as rk
from tests import oracle
from tests.generators import generate_close_pairs
from tests.mle.studies import EU, concatenate_trials, create_trials

PRICE_LIST = rk.designs.holt_laury()
# Holt and Laury's indifference points in the relative risk aversion r = 1 - alpha, by row.
INDIFFERENCE_POINTS = [-1.7128, -0.9468, -0.4866, -0.1426, 0.1464, 0.4115, 0.6762, 0.9706, 1.3684]
LIMITS = ["lower", "upper"]


def fit_price_list(model, safe_count):
    chose_b = np.arange(len(PRICE_LIST)) >= safe_count
    return rk.fit(model, concatenate_trials(create_trials(PRICE_LIST, 0, chose_b)))


def predicts_every_choice(fit, params):
    predictors = oracle.compute_linear_predictors(fit.model, fit.data.pairs, params)
    return np.array_equal(predictors[fit.data.pair_index] > 0, fit.data.chose_b)


# Each model, with the highest number of safe choices at which its maximum predicts every choice.
MAX_SAFE_COUNTS = [
    (EU, 8),
    (rk.expected_utility("variance", rule="probit"), 8),
    (rk.expected_utility(lapse=True), 7),
    (rk.expected_utility(fix={"lapse": 0.1}), 7),
    (rk.expected_utility(fix={"theta": 1}), 5),
]


@pytest.mark.parametrize(
    ("model", "safe_count"),
    [(model, count) for model, maximum in MAX_SAFE_COUNTS for count in range(1, maximum + 1)],
    ids=str,
)
def test_price_list_range_lies_between_indifference_points(model, safe_count):
    fit = fit_price_list(model, safe_count)
    points = 1 - np.array(INDIFFERENCE_POINTS)[[safe_count, safe_count - 1]]
    expected = np.clip(points, *fit.bounds["alpha"])
    row = fit.ranges.loc[(0, "alpha")]
    assert row[LIMITS].tolist() == pytest.approx(expected, abs=2e-3)
    assert [row["open_below"], row["open_above"]] == (points != expected).tolist()


@pytest.mark.parametrize("safe_count", range(2, 8))
def test_range_ends_predict_every_choice_and_values_beyond_do_not(safe_count):
    fit = fit_price_list(EU, safe_count)
    limits = fit.ranges.loc[(0, "alpha"), LIMITS].to_numpy(float)
    for limit, offset in zip(limits, (-1e-3, 1e-3), strict=True):
        assert predicts_every_choice(fit, {"alpha": limit, "theta": 1})
        assert not predicts_every_choice(fit, {"alpha": limit + offset, "theta": 1})
    ratio_limits = fit.ranges.loc[(0, "certainty_equivalent_ratio"), LIMITS].to_numpy(float)
    assert ratio_limits == pytest.approx(0.5 ** (1 / limits) / 0.5, rel=5e-3, abs=1e-6)


@pytest.mark.parametrize(
    ("model", "safe_count"), [(model, count + 1) for model, count in MAX_SAFE_COUNTS if count < 8]
)
def test_limited_sensitivity_gives_a_point_if_the_maximum_misses_a_choice(model, safe_count):
    fit = fit_price_list(model, safe_count)
    assert fit.ranges.empty
    assert not predicts_every_choice(fit, fit.estimates.loc[0, list(model.parameters)].to_dict())
    lower, upper = fit.intervals().loc[(0, "alpha"), LIMITS]
    assert lower < 1 - INDIFFERENCE_POINTS[safe_count - 1] < upper


def test_bias_widens_the_range():
    plain = fit_price_list(EU, 5).ranges.loc[(0, "alpha")]
    biased = fit_price_list(rk.expected_utility(bias=True), 5).ranges.loc[(0, "alpha")]
    assert biased["lower"] < plain["lower"] - 0.05
    assert biased["upper"] > plain["upper"] + 0.05


def test_ranges_of_two_parameters_and_their_ratio_match_a_grid():
    model = rk.cpt(fix={"gamma": 1, "delta": 1})
    pairs = generate_close_pairs(20, 1)
    data = rk.simulate(model, pairs, {"alpha": 0.8, "lam": 1.7, "theta": 1e3}, seed=1)
    ranges = rk.fit(model, data).ranges.loc[0]
    alpha, lam = np.meshgrid(np.linspace(0.3, 1.3, 600), np.geomspace(0.8, 5, 600))
    x = data.pairs.outcomes[data.pair_index]
    p = data.pairs.probabilities[data.pair_index]
    is_inside = np.ones(alpha.shape, bool)
    for amounts, probabilities, chose_b in zip(x, p, data.chose_b, strict=True):
        utilities = np.abs(amounts) ** alpha[..., None, None]
        utilities *= np.where(amounts < 0, -lam[..., None, None], 1)
        values = (probabilities * utilities).sum(axis=-1)
        is_inside &= (values[..., 1] > values[..., 0]) == chose_b
    grids = {"alpha": alpha, "lam": lam, "indifference_ratio": lam ** (1 / alpha)}
    for name, grid in grids.items():
        expected = grid[is_inside].min(), grid[is_inside].max()
        assert ranges.loc[name, LIMITS].tolist() == pytest.approx(expected, rel=0.02)
