"""Hand-differentiated kernels of the common probability weighting functions.

A kernel takes log p, log(1 - p), a curvature and an elevation, and returns the weight with its
derivatives by those two. A function without a kernel runs on the tape interpreter.
"""

from collections.abc import Callable

import numpy as np

from riskkit.arrays import Floats
from riskkit.kernels.elementary import exp, log
from riskkit.kernels.jit import inline, inline_before_typing, inner
from riskkit.kernels.lanes import LaneArray, Lanes, splat

TVERSKY_KAHNEMAN, PRELEC, LOG_ODDS, POWER = range(4)

type Weight = tuple[Lanes, Lanes, Lanes]


@inline
def _evaluate_tversky_kahneman(
    log_p: float, log_q: float, curvature: Lanes, elevation: Lanes
) -> Weight:
    """Tversky and Kahneman (1992), equation 6."""
    p_power = exp(curvature * log_p)
    q_power = exp(curvature * log_q)
    reciprocal = 1.0 / curvature
    log_denominator = log(p_power + q_power) * reciprocal
    weight = p_power * exp(-log_denominator)
    mean_log = (p_power * log_p + q_power * log_q) / (p_power + q_power)
    return weight, weight * (log_p + (log_denominator - mean_log) * reciprocal), splat(0.0)


@inline
def _evaluate_prelec(log_p: float, log_q: float, curvature: Lanes, elevation: Lanes) -> Weight:
    """Prelec (1998)."""
    log_log = log(splat(-log_p))
    power = exp(curvature * log_log)
    weight = exp(-elevation * power)
    return weight, -weight * elevation * power * log_log, -weight * power


@inline
def _evaluate_log_odds(log_p: float, log_q: float, curvature: Lanes, elevation: Lanes) -> Weight:
    """Linear in log-odds: Goldstein and Einhorn (1987)."""
    odds_against = exp(curvature * (log_q - log_p)) / elevation
    weight = 1.0 / (1.0 + odds_against)
    slope = weight * (weight * odds_against)
    return weight, slope * (log_p - log_q), slope / elevation


@inline
def _evaluate_power(log_p: float, log_q: float, curvature: Lanes, elevation: Lanes) -> Weight:
    weight = exp(curvature * log_p)
    return weight, weight * log_p, splat(0.0)


@inline
def _evaluate_unknown(log_p: float, log_q: float, curvature: Lanes, elevation: Lanes) -> Weight:
    return splat(np.nan), splat(np.nan), splat(np.nan)


@inline_before_typing
def _fill_rows(
    evaluate: Callable[..., Weight],
    logs: Floats,
    curvature: Lanes,
    elevation: Lanes,
    table: LaneArray,
    first_row: int,
) -> None:
    for i in range(len(logs)):
        log_p = logs[i, 0]
        log_q = logs[i, 1]
        # Both are evaluated together, so that the compiler shares their subexpressions.
        row = first_row + 2 * i
        table[row, 0], table[row, 1], table[row, 2] = evaluate(log_p, log_q, curvature, elevation)
        row += 1
        table[row, 0], table[row, 1], table[row, 2] = evaluate(log_q, log_p, curvature, elevation)


@inner
def fill_weights(
    code: int, logs: Floats, curvature: Lanes, elevation: Lanes, table: LaneArray, first_row: int
) -> None:
    """Fill two rows of `table`, for p and 1 - p, from each row of `logs`."""
    if code == TVERSKY_KAHNEMAN:
        _fill_rows(_evaluate_tversky_kahneman, logs, curvature, elevation, table, first_row)
    elif code == PRELEC:
        _fill_rows(_evaluate_prelec, logs, curvature, elevation, table, first_row)
    elif code == LOG_ODDS:
        _fill_rows(_evaluate_log_odds, logs, curvature, elevation, table, first_row)
    elif code == POWER:
        _fill_rows(_evaluate_power, logs, curvature, elevation, table, first_row)
    else:
        _fill_rows(_evaluate_unknown, logs, curvature, elevation, table, first_row)
