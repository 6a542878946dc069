"""Pareto-smoothed importance-sampling leave-one-out (Vehtari, Gelman and Gabry, 2017), by ArviZ."""

import numpy as np
import pandas as pd

from riskkit.arrays import Floats
from riskkit.parallel import split_range
from riskkit.posterior.results import BasePosterior

_MIN_DRAWS = 100
_MAX_DRAWS = 2000
_BATCH_SIZE = 2000  # trials
_MIN_RELATIVE_EFFICIENCY = 0.01
_MIN_TAIL_LENGTH = 20
_MIN_TAIL_RANGE = 1e-9
_MAX_PARETO_K = 0.7


def compute_loo(posterior: BasePosterior) -> pd.DataFrame:
    """Return each trial's `elpd`, `pareto_k` and `p_loo`, and whether k makes it `unreliable`."""
    data = posterior.data
    draws = posterior.select_draws(_MAX_DRAWS)
    draw_count = int(np.prod(posterior.get_kept_draws()[:, draws].shape[:2]))
    if draw_count < _MIN_DRAWS:
        raise ValueError(f"PSIS-LOO needs at least {_MIN_DRAWS} draws; this fit has {draw_count}.")
    mean_ess = np.nan_to_num(posterior.diagnostics["ess"].mean())
    efficiency = float(np.clip(mean_ess / draw_count, _MIN_RELATIVE_EFFICIENCY, 1))
    # Trials with the same stratum, pair and choice have the same score.
    keys = (posterior.get_trial_strata() * len(data.pairs) + data.pair_index) * 2 + data.chose_b
    _, trials, inverse = np.unique(keys, return_index=True, return_inverse=True)
    batches = []
    for rows in split_range(len(trials), _BATCH_SIZE):
        log_likelihoods = posterior.compute_pointwise_log_likelihood(draws, trials[rows])
        batches.append(_score_trials(log_likelihoods.reshape(draw_count, -1).T.copy(), efficiency))
    table = pd.concat(batches).iloc[inverse].reset_index(drop=True)
    max_k = min(_MAX_PARETO_K, 1 - 1 / np.log10(draw_count))
    return table.assign(unreliable=~(table["pareto_k"] <= max_k))


def _score_trials(log_likelihoods: Floats, efficiency: float) -> pd.DataFrame:
    """Score an array (trials, draws). ArviZ's `loo` loops over trials, at twice the cost."""
    from arviz_stats.base import array_stats  # slow to import

    log_weights = -log_likelihoods
    pareto_k = np.zeros(len(log_likelihoods))
    # ArviZ refuses weights without a tail, as between equal gambles; they need no smoothing.
    tail = np.partition(log_likelihoods, _MIN_TAIL_LENGTH - 1, axis=1)[:, :_MIN_TAIL_LENGTH]
    has_tail = np.ptp(tail, axis=1) >= _MIN_TAIL_RANGE
    if has_tail.any():
        with np.errstate(all="ignore"):  # a tail that cannot be fitted is marked unreliable
            smoothed = array_stats.psislw(log_likelihoods[has_tail], r_eff=efficiency)
        log_weights[has_tail], pareto_k[has_tail] = smoothed
    elpd = _log_mean_exp(log_weights + log_likelihoods) - _log_mean_exp(log_weights)
    p_loo = _log_mean_exp(log_likelihoods) - elpd
    return pd.DataFrame({"elpd": elpd, "pareto_k": pareto_k, "p_loo": p_loo})


def _log_mean_exp(values: Floats) -> Floats:
    maxima = values.max(axis=1)
    return maxima + np.log(np.exp(values - maxima[:, None]).mean(axis=1))
