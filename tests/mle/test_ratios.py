"""The two ratios in maximum-likelihood fits."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import riskkit as rk
from riskkit.models.weighting import WEIGHTING_FUNCTIONS
from tests import oracle
from tests.generators import EXPO_POWER, EXPONENTIAL, PRELEC_MIXTURE, generate_close_pairs
from tests.mle.studies import EU, GAIN_PAIRS, MIXED_PAIRS, PARAMS, simulate_choices
from tests.parameter_tables import assert_equivalent_parameters

RATIOS = ["indifference_ratio", "certainty_equivalent_ratio"]
LINEAR_WEIGHTS = {"gamma": 1, "delta": 1}
MIXED_MODELS = [
    *(rk.cpt(weighting=name) for name in WEIGHTING_FUNCTIONS),
    rk.cpt(tie={}),
    rk.cpt(tie={"delta": "gamma"}, fix={"lam": 2}, lapse=True, bias=True),
    rk.cpt(weighting=PRELEC_MIXTURE, rank_dependent=False),
    rk.cpt(tie={}, utility=EXPO_POWER),
    rk.cpt(utility=EXPONENTIAL),
]


@pytest.mark.parametrize("model", MIXED_MODELS, ids=str)
def test_ratios_match_root_finding(model):
    fit = rk.fit(model, simulate_choices(MIXED_PAIRS, 1))
    row = fit.estimates.iloc[0]
    expected = oracle.compute_ratios(fit.model, row, fit.stake)
    assert row[RATIOS].to_dict() == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("standardization", oracle.STANDARDIZED_DIFFERENCES)
def test_certainty_equivalent_ratio_under_each_standardization(standardization):
    estimates = rk.fit(rk.expected_utility(standardization), simulate_choices(GAIN_PAIRS)).estimates
    expected = 0.5 ** (1 / estimates["alpha"]) / 0.5
    np.testing.assert_allclose(estimates["certainty_equivalent_ratio"], expected)


@pytest.mark.parametrize(
    ("model", "pairs", "expected"),
    [
        (rk.cpt(), GAIN_PAIRS, RATIOS[1:]),
        (rk.cpt(), rk.ChoiceSet(-GAIN_PAIRS.outcomes, GAIN_PAIRS.probabilities), []),
        (rk.cpt(fix={"alpha": 1, **LINEAR_WEIGHTS}), MIXED_PAIRS, RATIOS[:1]),
    ],
)
def test_unmeasured_or_constant_ratio_is_omitted(model, pairs, expected):
    estimates = rk.fit(model, simulate_choices(pairs, 1)).estimates
    assert [name for name in estimates if name in RATIOS] == expected


def test_indifference_ratio_is_infinite_if_no_gain_offsets_the_loss():
    model = rk.cpt(utility=EXPONENTIAL, fix={"lam": 4, **LINEAR_WEIGHTS})
    data = rk.simulate(model, MIXED_PAIRS, {"rho": 0.03, "theta": 0.1}, seed=1)
    fit = rk.fit(model, data)
    assert np.isposinf(fit.estimates.loc[0, "indifference_ratio"])
    interval = fit.intervals().loc[(0, "indifference_ratio")]
    assert np.isposinf(interval["upper"])
    assert interval["open_above"]


@pytest.mark.parametrize("model", [rk.cpt(), rk.cpt(tie={})], ids=str)
def test_ratios_and_their_limits_do_not_depend_on_the_unit(model):
    data = simulate_choices(MIXED_PAIRS, 1)
    frame = data.to_frame()
    frame[["a_x1", "a_x2", "b_x1", "b_x2"]] *= 1000
    original, rescaled = (
        rk.fit(model, choices).intervals().loc[0].loc[RATIOS, ["estimate", "lower", "upper"]]
        for choices in (data, rk.Choices.from_frame(frame))
    )
    pd.testing.assert_frame_equal(original, rescaled, rtol=2e-3)


def maximize_on_level_set(fit, name, level):
    """Return the oracle's highest log-likelihood among the parameters with this ratio."""
    names = fit.model.parameters

    def decode(point):
        return dict(zip(names, np.exp(point), strict=True))

    def compute_deviance(point):
        log_b, log_a = oracle.compute_log_probabilities(fit.model, fit.data.pairs, decode(point))
        index = fit.data.pair_index
        return -np.where(fit.data.chose_b, log_b[index], log_a[index]).sum()

    def compute_residual(point):
        return np.log(oracle.compute_ratios(fit.model, decode(point), fit.stake)[name] / level)

    start = np.log(fit.estimates.loc[0, list(names)].to_numpy(float))
    result = optimize.minimize(
        compute_deviance,
        start,
        method="SLSQP",
        bounds=optimize.Bounds(start - 1.5, start + 1.5),
        constraints={"type": "eq", "fun": compute_residual},
    )
    assert result.success
    return -result.fun


@pytest.mark.parametrize("name", RATIOS)
def test_ratio_limits_attain_critical_likelihood_ratio(name):
    pairs = generate_close_pairs(50, 1)
    data = rk.simulate(rk.cpt(), rk.ChoiceSet.concat([pairs] * 8), PARAMS, seed=1)
    fit = rk.fit(rk.cpt(), data)
    maximum = fit.estimates.loc[0, "log_likelihood"]
    for limit in fit.intervals(corrected=False).loc[(0, name), ["lower", "upper"]]:
        decrease = maximum - maximize_on_level_set(fit, name, limit)
        assert decrease == pytest.approx(stats.chi2.ppf(0.95, 1) / 2, abs=0.05)


def test_limits_of_a_monotone_ratio_follow_from_those_of_alpha():
    intervals = rk.fit(EU, simulate_choices(GAIN_PAIRS, 4)).intervals()
    limits = intervals[["lower", "upper"]].swaplevel()
    expected = 0.5 ** (1 / limits.loc["alpha"]) / 0.5
    actual = limits.loc["certainty_equivalent_ratio"]
    np.testing.assert_allclose(actual, expected, rtol=5e-3, atol=1e-6)  # smaller limits are 0


def test_estimates_with_ratios_are_accepted_as_parameters():
    fit = rk.fit(rk.cpt(), simulate_choices(MIXED_PAIRS))
    plain = fit.estimates[list(fit.model.parameters)]
    assert_equivalent_parameters(fit.model, MIXED_PAIRS, fit.estimates, plain)
