"""The response model of binary choice: from linear predictors to a binomial log-likelihood."""

from typing import Any, NamedTuple

import numpy as np

from riskkit.arrays import Floats
from riskkit.kernels import layout
from riskkit.kernels.elementary import exp, log, maximum, normal_cdf, normal_logpdf
from riskkit.kernels.jit import inline, inner
from riskkit.kernels.lanes import LaneArray, Lanes, Mask, any_lane, splat, view, where
from riskkit.kernels.layout import LikelihoodWorkspace

_MIN_DENSITY = 1e-100
_UNDERFLOW_PROBABILITY = 1e-90  # below it, logarithms come from the tail's own formula
_MILLS_THRESHOLD = 35.0  # beyond it, the normal tail comes from the asymptotic Mills ratio
_MAX_PRODUCT_LENGTH = 512  # factors of at least 1/2, so that their product does not underflow
_INDIFFERENCE_TOLERANCE = 1e-12


class ChoiceProbabilities(NamedTuple):
    log_b: Lanes
    log_a: Lanes
    slope_b: Lanes  # the absolute derivative of log_b by the linear predictor
    slope_a: Lanes
    lapse_slope: Lanes  # the change in the linear predictor that equals a unit of lapse rate


@inline
def apply_choice_rule(choice_rule: int, predictor: Lanes, lapse: Lanes) -> ChoiceProbabilities:
    """Evaluate P(B) = lapse / 2 + (1 - lapse) F(predictor).

    All results derive from the smaller tail of F and its logarithm, so none loses precision.
    """
    magnitude = abs(predictor)
    if choice_rule == layout.LOGIT:
        odds = exp(-magnitude)
        tail = odds / (1.0 + odds)
        log_tail = -magnitude - log(1.0 + odds)
        hazard = 1.0 - tail
    elif choice_rule == layout.PROBIT:
        tail = normal_cdf(-magnitude)
        r = 1.0 / (magnitude * magnitude)  # Abramowitz and Stegun (1964), 26.2.12
        mills = (1.0 - r * (1.0 - r * (3.0 - r * (15.0 - r * (105.0 - r * 945.0))))) / magnitude
        log_density = normal_logpdf(magnitude)
        is_extreme = magnitude > _MILLS_THRESHOLD
        log_tail = where(is_extreme, log_density + log(mills), log(tail))
        hazard = where(is_extreme, 1.0 / mills, exp(log_density - log_tail))
    else:
        tail = log_tail = hazard = splat(np.nan)
    rare = 0.5 * lapse + (1.0 - lapse) * tail
    density = maximum((1.0 - lapse) * tail * hazard, splat(_MIN_DENSITY))
    underflows = rare < _UNDERFLOW_PROBABILITY
    log_rare = where(underflows, log_tail, log(rare))
    log_modal = log(1.0 - rare)
    rare_slope = where(underflows, hazard, density / rare)
    modal_slope = density / (1.0 - rare)
    prefers_b = predictor > 0.0
    return ChoiceProbabilities(
        where(prefers_b, log_modal, log_rare),
        where(prefers_b, log_rare, log_modal),
        where(prefers_b, modal_slope, rare_slope),
        where(prefers_b, rare_slope, modal_slope),
        where(prefers_b, tail - 0.5, 0.5 - tail) / density,
    )


@inner
def score_choices(
    choice_rule: int, trials: Floats, chose_b: Any, workspace: LikelihoodWorkspace
) -> Lanes:
    """Return the log-likelihood, and fill workspace.scores and workspace.fisher_weights."""
    predictor = view(workspace.linear_predictor)
    lapse = view(workspace.parameters)[layout.LAPSE_RATE]
    total = splat(0.0)
    for pair in range(len(trials)):
        choice = apply_choice_rule(choice_rule, predictor[pair], lapse)
        b_count = chose_b[pair]
        a_count = trials[pair] - chose_b[pair]
        total += b_count * choice.log_b + a_count * choice.log_a
        view(workspace.jacobian)[layout.LAPSE_RATE, pair] = choice.lapse_slope
        view(workspace.scores)[pair] = b_count * choice.slope_b - a_count * choice.slope_a
        view(workspace.fisher_weights)[pair] = trials[pair] * choice.slope_b * choice.slope_a
    return total


@inline
def score_logit_choices(trials: Floats, chose_b: Any, workspace: LikelihoodWorkspace) -> Lanes:
    """The fast path of `score_choices` for logit without lapses.

    One logarithm serves each run of pairs with equal trial counts.
    """
    predictor = view(workspace.linear_predictor)
    odds = view(workspace.pair_buffer)
    for pair in range(len(trials)):
        odds[pair] = exp(-abs(predictor[pair]))
    total = splat(0.0)
    product = splat(1.0)
    for pair in range(len(trials)):
        count = trials[pair]
        modal = 1.0 / (1.0 + odds[pair])
        rare = odds[pair] * modal
        prefers_b = predictor[pair] > 0.0
        signed_errors = where(prefers_b, chose_b[pair] - count, chose_b[pair])
        total += signed_errors * predictor[pair]
        view(workspace.scores)[pair] = signed_errors + count * where(prefers_b, rare, -rare)
        view(workspace.fisher_weights)[pair] = count * rare * modal
        product *= modal
        following = pair + 1
        is_run_end = following == len(trials) or trials[following] != count
        if is_run_end or following % _MAX_PRODUCT_LENGTH == 0:
            total += count * log(product)
            product = splat(1.0)
    return total


@inline
def detect_separation(trials: Floats, chose_b: LaneArray, predictor: LaneArray) -> Mask:
    """Return whether `predictor` has the sign of every choice (Albert and Anderson, 1984).

    Pairs with a predictor of 0, such as equal gambles, are ignored, but one pair must remain.
    """
    has_decided_pair = has_error = splat(0.0) > 0.0
    for pair in range(len(trials)):
        is_decided = abs(predictor[pair]) > _INDIFFERENCE_TOLERANCE
        error_count = where(predictor[pair] > 0.0, trials[pair] - chose_b[pair], chose_b[pair])
        has_decided_pair = has_decided_pair | is_decided
        has_error = has_error | (is_decided & (error_count > 0.0))
        if not any_lane(~has_error):
            break
    return has_decided_pair & ~has_error
