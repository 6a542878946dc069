import numpy as np
import pandas as pd
import pytest
from scipy import stats

import riskkit as rk


def create_recovery(alpha, theta, true_alpha=0.8):
    estimates = pd.DataFrame({"alpha": alpha, "theta": theta})
    return rk.Recovery(
        estimates=estimates,
        truth=pd.DataFrame({"alpha": true_alpha, "theta": 2.0}, estimates.index),
        on_bound=estimates >= 8,
        model=rk.expected_utility("variance"),
        n_trials=60,
        notes=(),
        perfect=pd.Series(False, estimates.index),
        reached_step_limit=pd.Series(False, estimates.index),
    )


def draw_lognormal_recovery(simulation_count, seed):
    z1, z2 = np.random.default_rng(seed).normal(size=(2, simulation_count))
    return create_recovery(0.8 * np.exp(0.3 * z1), 2 * np.exp(0.6 * z2 - 0.5 * z1))


def test_summary_matches_known_values():
    summary = create_recovery([0.5, 0.7, 0.9, 1.5], [1, 2, 4, 8.0]).summary()
    expected = {
        "alpha": {
            "mean": 0.9,
            "median": 0.8,
            "bias": 0.1,
            "abs_dev": 0.3,
            "rel_abs_dev": 0.375,
            "median_abs_dev": 0.2,
            "off_by_0.2": 0.5,
            "misclassified": 0.25,
            "on_bound": 0,
        },
        "theta": {
            "rel_bias": 0.875,
            "log_bias": np.log(2) / 2,
            "log_abs_dev": np.log(2),
            "median_bias": 1,
            "median_log_abs_dev": np.log(2),
            "on_bound": 0.25,
            "upper": 7.7,
        },
    }
    for name, measures in expected.items():
        assert summary.loc[name, list(measures)].to_dict() == pytest.approx(measures)
    assert np.isnan(summary.loc["theta", "misclassified"])


def test_misclassification_uses_each_rows_truth_and_excludes_neutral_rows():
    result = create_recovery([1.1, 1.1, 0.9, 0.9, 1.3], [2.0] * 5, [0.8, 1.2, 1.2, 1.0, 1.2])
    assert result.summary().loc["alpha", "misclassified"] == 0.5


def test_correlations_match_scipy():
    result = draw_lognormal_recovery(503, 1)
    actual = result.correlations().loc["alpha", "theta"]
    alpha = result.estimates["alpha"]
    theta = result.estimates["theta"]
    assert actual["pearson"] == pytest.approx(stats.pearsonr(alpha, theta).statistic)
    assert actual["spearman"] == pytest.approx(stats.spearmanr(alpha, theta).statistic)


def test_monte_carlo_errors_match_sd_over_seeds():
    def list_measures(result):
        summary = result.summary().loc["alpha"].drop(["truth", "on_bound"])
        return [*summary, *result.correlations().iloc[0][["pearson", "spearman"]]]

    def list_errors(result):
        errors = result.monte_carlo_errors().loc["alpha"].drop(["truth", "on_bound"])
        return [*errors, *result.correlations().iloc[0][["pearson_error", "spearman_error"]]]

    def compute_mean_errors(simulation_count):
        results = [draw_lognormal_recovery(simulation_count, seed) for seed in range(10)]
        return np.mean([list_errors(result) for result in results], axis=0)

    measures = [list_measures(draw_lognormal_recovery(1000, seed)) for seed in range(100)]
    sds = np.std(measures, axis=0)
    assert np.abs(np.log(sds / compute_mean_errors(1000))).max() < 0.3
    assert np.log(sds / compute_mean_errors(4000)).min() > 0.3  # negative control
