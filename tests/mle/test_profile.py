import numpy as np
import pytest
from scipy import optimize

import riskkit as rk
from tests import oracle
from tests.mle.studies import EU, MIXED_PAIRS, concatenate_trials, create_trials, simulate_choices


def test_single_switch_in_price_list_gives_range_between_indifference_points():
    probabilities = np.arange(1, 10) / 10
    pairs = rk.ChoiceSet([[[2, 1.6], [3.85, 0.1]]] * 9, [[[p, 1 - p]] * 2 for p in probabilities])
    fit = rk.fit(EU, concatenate_trials(create_trials(pairs, "x", probabilities > 0.55)))
    assert fit.estimates[["alpha", "theta"]].isna().all(axis=None)

    def compute_linear_predictor(alpha, row):
        return oracle.compute_linear_predictors(EU, pairs, {"alpha": alpha, "theta": 1})[row]

    expected = [optimize.brentq(compute_linear_predictor, 0.1, 2, args=(row,)) for row in (5, 4)]
    limits = fit.ranges.loc[("x", "alpha"), ["lower", "upper"]].to_numpy(float)
    assert limits == pytest.approx(expected, abs=0.02)


def test_interval_limits_attain_critical_likelihood_ratio():
    data = simulate_choices(MIXED_PAIRS, 1)
    fit = rk.fit(rk.cpt(), data)
    maximum = fit.estimates.loc[0, "log_likelihood"]
    intervals = fit.intervals(corrected=False)
    for name in ("alpha", "gamma", "lam"):
        for limit in intervals.loc[(0, name), ["lower", "upper"]]:
            profile = rk.fit(rk.cpt(fix={name: limit}), data).estimates.loc[0, "log_likelihood"]
            assert maximum - profile == pytest.approx(3.8415 / 2, abs=0.02)


def test_interval_that_reaches_bound_is_open():
    fit = rk.fit(rk.cpt(), simulate_choices(MIXED_PAIRS, 1), {"alpha": (0.79, 0.81)})
    interval = fit.intervals().loc[(0, "alpha")]
    assert interval["open_below"] or interval["open_above"]
