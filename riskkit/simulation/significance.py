"""Two-sided significance tests for many studies at once. NaN marks a missing value.

Each takes one sample of differences, or two groups, along the last axis, and returns a statistic on
the scale of z and a p-value. SciPy's own tests loop over the studies when a value is missing.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, stdtr
from scipy.stats import rankdata

from riskkit.arrays import Floats

_MAX_EXACT_SIZE = 50


class SignificanceTest(NamedTuple):
    name: str
    run: Callable[[list[Floats]], tuple[Floats, Floats]]
    statistic_name: str
    estimate_shift: Callable[[list[Floats]], float]  # of one study, without missing values
    shift_name: str


def arrange_samples(baseline: Floats, treatment: Floats, is_paired: bool) -> list[Floats]:
    """Return a test's input: the differences, or the two groups."""
    return [treatment - baseline] if is_paired else [treatment, baseline]


def _estimate_mean_shift(samples: list[Floats]) -> float:
    baseline_mean = samples[1].mean() if len(samples) > 1 else 0.0
    return float(samples[0].mean() - baseline_mean)


def _estimate_hodges_lehmann_shift(samples: list[Floats]) -> float:
    """The median of the Walsh averages, or of all differences between two groups."""
    if len(samples) > 1:
        return float(np.median(np.subtract.outer(samples[0], samples[1])))
    (differences,) = samples
    first, second = np.triu_indices(len(differences))
    return float(np.median(differences[first] + differences[second]) / 2)


def _run_t_test(samples: list[Floats]) -> tuple[Floats, Floats]:
    """One sample, or two with the Welch-Satterthwaite degrees of freedom."""
    difference, variance, satterthwaite_sum = np.zeros((3, *samples[0].shape[:-1]))
    for sign, sample in zip((1, -1), samples, strict=False):
        size = np.isfinite(sample).sum(axis=-1)
        mean = np.nansum(sample, axis=-1) / size
        variance_of_mean = np.nansum((sample - mean[..., None]) ** 2, axis=-1) / size / (size - 1)
        difference = difference + sign * mean
        variance = variance + variance_of_mean
        satterthwaite_sum = satterthwaite_sum + variance_of_mean**2 / (size - 1)
    t = difference / np.sqrt(variance)
    return t, 2 * stdtr(variance**2 / satterthwaite_sum, -np.abs(t))


def _run_signed_rank_test(samples: list[Floats]) -> tuple[Floats, Floats]:
    (differences,) = samples
    ranks = _compute_ranks(np.where(differences == 0, np.nan, np.abs(differences)))
    size = (ranks > 0).sum(axis=-1)
    total = ranks.sum(axis=-1)
    positive_sum = (ranks * (differences > 0)).sum(axis=-1)
    z = (2 * positive_sum - total) / np.sqrt((ranks**2).sum(axis=-1))
    cdf = _tabulate_signed_rank_cdf()
    statistic = np.ceil(np.minimum(positive_sum, total - positive_sum)).astype(int)
    exact = cdf[np.minimum(size, _MAX_EXACT_SIZE), np.minimum(statistic, cdf.shape[1] - 1)]
    return z, 2 * np.where(size <= _MAX_EXACT_SIZE, exact, ndtr(-np.abs(z)))


@cache
def _tabulate_signed_rank_cdf() -> Floats:
    """Return the null distribution function of the positive ranks' sum, by sample size."""
    max_sum = _MAX_EXACT_SIZE * (_MAX_EXACT_SIZE + 1) // 2
    pmf = np.zeros((_MAX_EXACT_SIZE + 1, max_sum + 1))
    pmf[0, 0] = 1
    for size in range(1, _MAX_EXACT_SIZE + 1):
        pmf[size] = (pmf[size - 1] + np.roll(pmf[size - 1], size)) / 2
    return pmf.cumsum(axis=1)


def _run_rank_sum_test(samples: list[Floats]) -> tuple[Floats, Floats]:
    """The normal approximation, with corrections for ties and continuity."""
    ranks = _compute_ranks(np.concatenate(samples, axis=-1))
    first_ranks = ranks[..., : samples[0].shape[-1]]
    size = (ranks > 0).sum(axis=-1)
    first_size = (first_ranks > 0).sum(axis=-1)
    deviation = first_ranks.sum(axis=-1) - first_size * (size + 1) / 2
    rank_variance = (ranks**2).sum(axis=-1) / size - (size + 1) ** 2 / 4
    sd = np.sqrt(rank_variance * first_size * (size - first_size) / (size - 1))
    return deviation / sd, 2 * ndtr((0.5 - np.abs(deviation)) / sd)


def _compute_ranks(values: Floats) -> Floats:
    """Return ranks from 1, and 0 for a missing value."""
    is_missing = np.isnan(values)
    return rankdata(np.where(is_missing, np.inf, values), axis=-1) * ~is_missing


_RANK_SUMMARY = "z", _estimate_hodges_lehmann_shift, "Hodges-Lehmann difference"
_MEAN_SUMMARY = "t", _estimate_mean_shift, "Mean difference"
TESTS = {
    ("within", "rank"): SignificanceTest(
        "Wilcoxon signed-rank test", _run_signed_rank_test, *_RANK_SUMMARY
    ),
    ("between", "rank"): SignificanceTest("Mann-Whitney test", _run_rank_sum_test, *_RANK_SUMMARY),
    ("within", "t"): SignificanceTest("paired t-test", _run_t_test, *_MEAN_SUMMARY),
    ("between", "t"): SignificanceTest("Welch t-test", _run_t_test, *_MEAN_SUMMARY),
}
