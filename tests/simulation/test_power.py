import numpy as np
import pandas as pd
import pytest
from scipy import stats

import riskkit as rk
from tests.simulation.studies import (
    EU,
    PAIRS,
    POPULATION,
    SCIPY_TESTS,
    STAKE,
    sample_participants,
    simulate_alpha_estimates,
)

ALPHA_EFFECT = 0.2


@pytest.fixture(scope="module")
def study_estimates():
    """Estimates of alpha in 400 studies of 12 participants, without and with ALPHA_EFFECT."""
    baseline = sample_participants(4800, 4)
    treated = pd.DataFrame(
        {
            "alpha": baseline["alpha"] + ALPHA_EFFECT,
            "theta": baseline["theta"] / STAKE**ALPHA_EFFECT,
        }
    )
    return [
        simulate_alpha_estimates(PAIRS, participants, seed).reshape(400, 12)
        for seed, participants in enumerate([baseline, treated])
    ]


@pytest.mark.parametrize(
    ("design", "test", "test_name"), [("within", "rank", "signed-rank"), ("between", "t", "Welch")]
)
def test_power_matches_independent_studies(design, test, test_name, study_estimates):
    baseline, treated = study_estimates
    if design == "between":
        baseline = np.roll(baseline, 1, axis=0)  # the participants of another study
    p_values = SCIPY_TESTS[design, test](treated, baseline, axis=1, nan_policy="omit").pvalue
    is_significant = p_values < 0.05
    effect = {"alpha": ALPHA_EFFECT}
    result = rk.power(EU, PAIRS, POPULATION, effect, [6, 12], design=design, test=test, seed=1)
    curve = result.curve.loc[40]
    errors = np.hypot(curve["mc_error"], stats.sem(is_significant))
    z_scores = (curve["power"] - is_significant.mean()).abs() / errors
    assert z_scores[12] < 3
    assert z_scores[6] > 3  # negative control
    assert test_name in result.analysis


@pytest.mark.parametrize("design", ["within", "between"])
def test_power_without_effect_equals_level(design):
    result = rk.power(EU, PAIRS, POPULATION, {"alpha": 0}, 60, 80, design=design, level=0.1, seed=1)
    row = result.curve.iloc[0]
    assert abs(row["power"] - 0.1) < 3 * row["mc_error"] < 0.01
    assert result.needed["n_people"].isna().all()


@pytest.mark.parametrize("design", ["within", "between"])
def test_false_positive_rate_equals_level_despite_effect(design):
    effect = {"alpha": 0.05}
    result = rk.power(EU, PAIRS, POPULATION, effect, 60, 80, design=design, level=0.1, seed=1)
    row = result.curve.iloc[0]
    tolerance = 3 * row["false_positives_mc_error"]
    assert abs(row["false_positives"] - 0.1) < tolerance < 0.01
    # Negative control: the rejection rate of studies that include the effect.
    assert abs(row["power"] - 0.1) > tolerance


def test_power_with_many_trials_matches_noncentral_t():
    result = rk.power(
        EU, PAIRS, POPULATION, {"theta": 0.15}, 20, 100_000, test="t", effect_sd=0.3, seed=1
    )
    expected = stats.nct.sf(stats.t.isf(0.025, 19), 19, 0.5 * np.sqrt(20))
    assert result.curve["power"].item() == pytest.approx(expected, abs=0.015)
    assert result.needed["n_people"].item() in (33, 34, 35)  # Cohen's d of 0.5 requires 34


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"effect": {"alpha": -0.9}}, "beyond the bounds of alpha"),
        ({"effect": {"alpha": 0.1, "theta": 0.1}}, "one parameter"),
        ({"effect": {"lam": 0.1}}, "Unknown parameter"),
        ({"n_people": [10, 1]}, "n_people must be"),
        ({"design": "mixed"}, "design must be"),
        ({"level": 5}, "level"),
    ],
)
def test_invalid_arguments_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        rk.power(EU, PAIRS, POPULATION, **{"effect": {"alpha": 0.1}} | options)
