"""Convergence diagnostics (Vehtari, Gelman, Simpson, Carpenter and Bürkner, 2021)."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import ndtri

from riskkit.arrays import Floats

MAX_R_HAT = 1.01
MIN_ESS = 400
REQUIRED_ESS_COLUMN = "required_ess"
_TAIL_PROBABILITIES = (0.05, 0.95)
_MAX_SCREENING_R_HAT = 1.009  # chains that pass it mostly pass the full check


class ConvergenceWarning(RuntimeWarning):
    """A sampler stopped before its chains had converged."""


def compute_diagnostics(draws: Mapping[str, Floats], walker_count: int = 1) -> pd.DataFrame:
    """Summarize arrays of shape (chains, draws): rank-normalized R-hat, and bulk and tail ESS.

    Each run of `walker_count` chains is one ensemble, whose walkers depend on each other.
    """
    from arviz_stats.base import array_stats  # slow to import, and not needed to start sampling

    chains = np.stack(list(draws.values()))
    with np.errstate(all="ignore"):  # a ratio can be infinite
        columns = {"mean": chains.mean(axis=(1, 2)), "sd": chains.std(axis=(1, 2), ddof=1)}
        chains = _replace_infinite_draws(chains)
        if walker_count > 1:
            columns |= _diagnose_ensembles(chains, walker_count)
        else:
            columns["mcse"] = array_stats.mcse(chains)
            columns["ess"] = array_stats.ess(chains)
            columns["ess_tail"] = array_stats.ess(chains, method="tail", prob=_TAIL_PROBABILITIES)
            columns["r_hat"] = array_stats.rhat(chains)
    return pd.DataFrame(columns, index=list(draws))


def _replace_infinite_draws(chains: Floats) -> Floats:
    """Give the infinite draws of a ratio the highest ranks, in random order.

    Infinite values, and their ties, would make the tail ESS and the folded R-hat NaN.
    """
    is_infinite = np.isposinf(chains)
    if not is_infinite.any():
        return chains
    maxima = np.abs(chains).max(axis=(1, 2), where=~is_infinite, initial=1, keepdims=True)
    factors = np.random.default_rng(0).uniform(1, 2, chains.shape[1:])
    return np.where(is_infinite, maxima * factors, chains)


def _diagnose_ensembles(chains: Floats, walker_count: int) -> dict[str, Floats]:
    """Take each ensemble's mean over its walkers as one chain (Goodman and Weare, 2010)."""
    from arviz_stats.base import array_stats
    from scipy.stats import rankdata

    def average_walkers(values: Floats) -> Floats:
        return values.reshape(len(values), -1, walker_count, values.shape[2]).mean(axis=2)

    def estimate_ess(values: Floats) -> Floats:
        means = average_walkers(values)
        variance_ratio = values.var(axis=(1, 2)) / means.var(axis=(1, 2))
        return variance_ratio * array_stats.ess(means, method="mean")

    ranks = rankdata(chains.reshape(len(chains), -1), axis=1).reshape(chains.shape)
    quantiles = (ranks - 0.5) / chains[0].size
    scores = ndtri(quantiles)
    folded_scores = np.abs(scores)
    return {
        "mcse": chains.std(axis=(1, 2)) / np.sqrt(estimate_ess(chains)),
        "ess": estimate_ess(scores),
        "ess_tail": np.minimum(*(estimate_ess(1.0 * (quantiles < p)) for p in _TAIL_PROBABILITIES)),
        "r_hat": np.maximum(
            array_stats.rhat(average_walkers(scores), method="split"),
            array_stats.rhat(average_walkers(folded_scores), method="split"),
        ),
    }


def estimate_required_growth(diagnostics: pd.DataFrame) -> float:
    """Return the factor by which the chains must grow; at most 1 once they have converged.

    `diagnostics` has the column REQUIRED_ESS_COLUMN.
    """
    r_hat_factors = (diagnostics["r_hat"].to_numpy() - 1) / (MAX_R_HAT - 1)
    ess = np.minimum(diagnostics["ess"], diagnostics["ess_tail"])
    ess_factors = (diagnostics[REQUIRED_ESS_COLUMN] / ess).to_numpy()
    return float(np.nan_to_num(np.concatenate([r_hat_factors, ess_factors]), nan=np.inf).max())


def screen_chains(chains: Floats) -> float:
    """Return a quick guess of the required growth, from the split R-hat of (..., chains, draws)."""
    from arviz_stats.base import array_stats

    folded = np.abs(chains - chains.mean(axis=(-2, -1), keepdims=True))
    r_hat = max(np.max(array_stats.rhat(values, method="split")) for values in (chains, folded))
    return float((r_hat - 1) / (_MAX_SCREENING_R_HAT - 1))


def describe_convergence(diagnostics: pd.DataFrame, min_ess: float) -> str:
    r_hat = diagnostics["r_hat"].fillna(np.inf)
    bulk = diagnostics["ess"].fillna(0)
    tail = diagnostics["ess_tail"].fillna(0)
    extremes = (
        f"the largest R-hat is {r_hat.max():.3f} ({r_hat.idxmax()}), the smallest bulk ESS is "
        f"{bulk.min():.0f} ({bulk.idxmin()}) and the smallest tail ESS is {tail.min():.0f} "
        f"({tail.idxmin()})"
    )
    if estimate_required_growth(diagnostics) <= 1:
        return f"Converged: {extremes}."
    return (
        f"NOT CONVERGED, so don't report these estimates: {extremes}. R-hat must be at most "
        f"{MAX_R_HAT}, and ESS at least {min_ess:g}. Sample for longer (max_draws), or tie or fix "
        "parameters that the choices can't separate."
    )
