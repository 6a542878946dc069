"""Summaries of random draws: credible intervals and Monte Carlo errors."""

import numpy as np

from riskkit.arrays import Bools, Floats

INTERVAL_COLUMNS = ["estimate", "lower", "upper"]
INTERVAL_QUANTILES = (0.5, 0.025, 0.975)


def compute_interval(draws: Floats) -> Floats:
    """Return the median and the central 95% interval, over the first axis."""
    with np.errstate(invalid="ignore"):
        quantiles = np.quantile(draws, INTERVAL_QUANTILES, axis=0)
    if np.isfinite(quantiles).all():
        return quantiles
    # Interpolation next to an infinite draw can give NaN.
    nearest = np.quantile(draws, INTERVAL_QUANTILES, axis=0, method="nearest")
    return np.where(np.isfinite(quantiles), quantiles, nearest)


def estimate_mean(values: Floats | Bools) -> tuple[float, float]:
    """Return the mean of independent draws, and its standard error."""
    if len(values) < 2:
        return np.nan, np.nan
    return float(values.mean()), float(values.std(ddof=1) / np.sqrt(len(values)))


def estimate_quantile(values: Floats, level: float = 0.5) -> tuple[float, float]:
    """Return a quantile of independent draws, and its standard error.

    That is a quarter of the distance between the quantiles two binomial errors to either side.
    """
    if not len(values):
        return np.nan, np.nan
    margin = 2 * np.sqrt(level * (1 - level) / len(values))
    ranks = (len(values) - 1) * np.array([level - margin, level, level + margin])
    lower, quantile, upper = np.interp(ranks, np.arange(len(values)), np.sort(values))
    return quantile, (upper - lower) / 4
