"""The coverage of profile-likelihood intervals where the chi-squared threshold is inaccurate."""

import numpy as np
import pandas as pd

import riskkit as rk
from tests.generators import generate_close_pairs
from tests.mle.studies import EU, PARAMS

MIN_COVERAGE = 0.9


def compute_coverage(intervals, truth):
    rows = intervals[intervals.index.isin(list(truth), level="parameter")]
    values = rows.index.get_level_values("parameter").map(truth)
    return ((rows["lower"] <= values) & (values <= rows["upper"])).mean()


def fit_replicates(model, pairs, truth, count):
    return rk.fit(model, rk.simulate(model, pairs, pd.DataFrame(truth, range(count)), seed=1))


def test_small_sample_factor_restores_coverage_with_lapses():
    model = rk.cpt(lapse=True)
    fit = fit_replicates(model, generate_close_pairs(50, 1), PARAMS | {"lapse": 0.1}, 60)
    truth = {name: PARAMS[name] for name in ("alpha", "gamma", "delta", "lam")}
    assert compute_coverage(fit.intervals(), truth) >= MIN_COVERAGE
    assert compute_coverage(fit.intervals(corrected=False), truth) < MIN_COVERAGE


def test_small_sample_factor_restores_coverage_under_separation():
    fit = fit_replicates(rk.cpt(), generate_close_pairs(20, 1), PARAMS | {"theta": 0.6}, 60)
    assert fit.participant_flags[rk.Flag.SEPARATED].mean() > 0.25
    truth = {name: PARAMS[name] for name in ("alpha", "gamma", "delta", "lam")}
    assert compute_coverage(fit.intervals(), truth) >= MIN_COVERAGE
    assert compute_coverage(fit.intervals(corrected=False), truth) < MIN_COVERAGE


def test_small_sample_factor_vanishes_with_many_trials():
    pairs = rk.ChoiceSet.concat([generate_close_pairs(50, 1, low=1)] * 40)
    fit = fit_replicates(EU, pairs, {"alpha": 0.8, "theta": 0.3}, 1)
    corrected, plain = (
        fit.intervals(corrected=is_corrected).eval("upper - lower")
        for is_corrected in (True, False)
    )
    np.testing.assert_allclose(corrected, plain, rtol=0.01)


def test_sensitivity_bound_widens_with_the_range_of_amounts():
    """With only the small pairs informative, a bound on theta_at_stake is a bound on alpha."""
    outcomes = [[[amount], [2 * amount]] for amount in np.linspace(4e5, 5e5, 110)]
    large_pairs = rk.ChoiceSet(outcomes, np.ones((len(outcomes), 2, 1)))
    pairs = rk.ChoiceSet.concat([generate_close_pairs(100, 1, low=1), large_pairs])
    fit = fit_replicates(EU, pairs, {"alpha": 0.8, "theta": 2.0}, 60)
    assert compute_coverage(fit.intervals(), {"alpha": 0.8}) >= MIN_COVERAGE
    bounded = rk.fit(EU, fit.data, {"theta_at_stake": EU.get_spec("theta").bounds})
    assert compute_coverage(bounded.intervals(), {"alpha": 0.8}) < MIN_COVERAGE
