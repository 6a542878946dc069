"""The theories: each pair's linear predictor, sensitivity * (V(B) - V(A)) + intercept.

A theory stores the difference in value in the Jacobian's row SENSITIVITY, since it is the linear
predictor's derivative by that, and the other derivatives in their slots' rows.
"""

import numpy as np

from riskkit.kernels import layout
from riskkit.kernels.elementary import exp, log, maximum
from riskkit.kernels.functions import apply_links, fill_utility_table, fill_weight_table
from riskkit.kernels.jit import inline, inner
from riskkit.kernels.lanes import LaneArray, Lanes, splat, sqrt, view, where
from riskkit.kernels.layout import (
    FIRST_SHAPE_SLOT,
    INTERCEPT,
    LOSS_SCALE,
    SENSITIVITY,
    SLOTS_PER_PASS,
    KernelModel,
    LikelihoodWorkspace,
)
from riskkit.kernels.tables import (
    A_START,
    AMOUNT_ROW,
    B_END,
    B_START,
    GAINS,
    LOSS_UNIT_ROW,
    LOSSES,
    LOWER_ROW,
    UPPER_ROW,
    Tables,
)

_MIN_EXPECTED_UTILITY = 1e-290
_RELATIVE_VARIANCE_TOLERANCE = 1e-28  # below it, a variance is rounding error


@inner
def compute_linear_predictor(
    model: KernelModel, tables: Tables, block: int, workspace: LikelihoodWorkspace
) -> int:
    """Fill the linear predictor and its Jacobian at workspace.point; return the pair count."""
    apply_links(model, workspace)
    fill_utility_table(model, tables, block, workspace)
    is_linear = model.weighting == layout.LINEAR_WEIGHTS
    if not is_linear:
        fill_weight_table(model, tables, block, workspace)
    first_pair = tables.pair_offsets[block]
    pair_count = tables.pair_offsets[block + 1] - first_pair
    for pass_index in range(model.pass_count):
        if model.standardization == layout.CERTAINTY_EQUIVALENT:
            _compare_certainty_equivalents(tables, first_pair, pair_count, workspace)
        elif is_linear and not model.has_losses:
            _compare_expected_utilities(
                model.standardization, tables, first_pair, pair_count, pass_index, workspace
            )
        else:
            _compare_prospects(is_linear, tables, first_pair, pair_count, pass_index, workspace)
    pair_count -= tables.context_pair_count
    sensitivity = view(workspace.parameters)[SENSITIVITY]
    intercept = view(workspace.parameters)[INTERCEPT]
    jacobian = view(workspace.jacobian)
    for pair in range(pair_count):
        view(workspace.linear_predictor)[pair] = (
            sensitivity * jacobian[SENSITIVITY, pair] + intercept
        )
    if model.slot_coordinates[INTERCEPT] != layout.NO_COORDINATE:
        for pair in range(pair_count):
            jacobian[INTERCEPT, pair] = 1.0
    return pair_count


@inline
def _sum_unweighted_terms(
    tables: Tables, start: int, end: int, utilities: LaneArray, column: int
) -> tuple[Lanes, Lanes]:
    """Return the expectations of utility and of its derivative in `column`."""
    value = slope = splat(0.0)
    for term in range(start, end):
        row = tables.terms[term, AMOUNT_ROW]
        value += tables.term_probabilities[term] * utilities[row, 0]
        slope += tables.term_probabilities[term] * utilities[row, column]
    return value, slope


@inline
def _sum_terms(
    is_linear: bool,
    tables: Tables,
    start: int,
    end: int,
    pass_index: int,
    utilities: LaneArray,
    weights: LaneArray,
) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Return the value, and its derivatives by the pass's utility and two weighting parameters."""
    value = utility_slope = first_slope = second_slope = splat(0.0)
    utility_column = 1 + pass_index
    if is_linear:
        value, utility_slope = _sum_unweighted_terms(tables, start, end, utilities, utility_column)
        return value, utility_slope, first_slope, second_slope
    first_column = 1 + 2 * pass_index
    second_column = first_column + 1
    for term in range(start, end):
        upper = tables.terms[term, UPPER_ROW]
        lower = tables.terms[term, LOWER_ROW]
        row = tables.terms[term, AMOUNT_ROW]
        decision_weight = weights[upper, 0] - weights[lower, 0]
        utility = utilities[row, 0]
        value += decision_weight * utility
        utility_slope += decision_weight * utilities[row, utility_column]
        first_slope += (weights[upper, first_column] - weights[lower, first_column]) * utility
        second_slope += (weights[upper, second_column] - weights[lower, second_column]) * utility
    return value, utility_slope, first_slope, second_slope


@inline
def _compare_prospects(
    is_linear: bool,
    tables: Tables,
    first_pair: int,
    pair_count: int,
    pass_index: int,
    workspace: LikelihoodWorkspace,
) -> None:
    """Prospect theory (Tversky and Kahneman, 1992): gains and losses are weighted separately."""
    parameters = view(workspace.parameters)
    utilities = view(workspace.utilities)
    weights = view(workspace.weights)
    jacobian = view(workspace.jacobian)
    pass_slot = FIRST_SHAPE_SLOT + SLOTS_PER_PASS * pass_index
    utility_slot = pass_slot + layout.UTILITY_OFFSET
    first_slot = pass_slot + layout.FIRST_WEIGHTING_OFFSET
    second_slot = pass_slot + layout.SECOND_WEIGHTING_OFFSET
    sensitivity = parameters[SENSITIVITY]
    loss_unit = -utilities[LOSS_UNIT_ROW, 0]
    loss_factor = loss_unit * parameters[LOSS_SCALE]
    loss_factor_slope = -utilities[LOSS_UNIT_ROW, 1 + pass_index] * parameters[LOSS_SCALE]
    loss_sensitivity = sensitivity * loss_factor
    for pair in range(pair_count):
        offsets = tables.term_offsets[first_pair + pair]
        gain, gain_utility_slope, gain_first_slope, gain_second_slope = _sum_terms(
            is_linear,
            tables,
            offsets[GAINS, A_START],
            offsets[GAINS, B_END],
            pass_index,
            utilities,
            weights,
        )
        loss, loss_utility_slope, loss_first_slope, loss_second_slope = _sum_terms(
            is_linear,
            tables,
            offsets[LOSSES, A_START],
            offsets[LOSSES, B_END],
            pass_index,
            utilities,
            weights,
        )
        jacobian[SENSITIVITY, pair] = gain + loss_factor * loss
        jacobian[LOSS_SCALE, pair] = sensitivity * loss_unit * loss
        jacobian[utility_slot + GAINS, pair] = (
            sensitivity * gain_utility_slope + sensitivity * loss_factor_slope * loss
        )
        jacobian[utility_slot + LOSSES, pair] = loss_sensitivity * loss_utility_slope
        jacobian[first_slot + GAINS, pair] = sensitivity * gain_first_slope
        jacobian[first_slot + LOSSES, pair] = loss_sensitivity * loss_first_slope
        jacobian[second_slot + GAINS, pair] = sensitivity * gain_second_slope
        jacobian[second_slot + LOSSES, pair] = loss_sensitivity * loss_second_slope


@inline
def _compare_certainty_equivalents(
    tables: Tables, first_pair: int, pair_count: int, workspace: LikelihoodWorkspace
) -> None:
    """Power utility of gains. The loops are split so that the processor overlaps the pairs."""
    utilities = view(workspace.utilities)
    jacobian = view(workspace.jacobian)
    exponent_slot = FIRST_SHAPE_SLOT + layout.UTILITY_OFFSET
    sensitivity = view(workspace.parameters)[SENSITIVITY]
    reciprocal = 1.0 / view(workspace.parameters)[exponent_slot]
    # The likelihood overwrites these three buffers afterwards.
    expected_utilities = view(workspace.scores)
    relative_slopes = view(workspace.fisher_weights)
    log_equivalents = view(workspace.pair_buffer)
    for pair in range(pair_count):
        jacobian[SENSITIVITY, pair] = 0.0
        jacobian[exponent_slot, pair] = 0.0
    for side in range(2):
        direction = 2.0 * side - 1.0
        for pair in range(pair_count):
            offsets = tables.term_offsets[first_pair + pair, GAINS]
            value, slope = _sum_unweighted_terms(
                tables, offsets[side], offsets[side + 1], utilities, 1
            )
            expected_utility = direction * value
            expected_utilities[pair] = expected_utility
            denominator = maximum(expected_utility, splat(_MIN_EXPECTED_UTILITY))
            relative_slopes[pair] = direction * slope / denominator
        for pair in range(pair_count):
            log_equivalents[pair] = log(expected_utilities[pair]) * reciprocal
        for pair in range(pair_count):
            is_positive = expected_utilities[pair] > 0.0
            equivalent = where(is_positive, direction * exp(log_equivalents[pair]), 0.0)
            log_slope = relative_slopes[pair] - log_equivalents[pair]
            jacobian[SENSITIVITY, pair] += equivalent
            jacobian[exponent_slot, pair] += sensitivity * reciprocal * equivalent * log_slope


@inline
def _compute_utility_variance(
    tables: Tables, start: int, end: int, utilities: LaneArray, column: int, mean: Lanes
) -> tuple[Lanes, Lanes]:
    """Return a gamble's variance of utility, and half of its derivative."""
    variance = half_slope = splat(0.0)
    for term in range(start, end):
        row = tables.terms[term, AMOUNT_ROW]
        probability = abs(tables.term_probabilities[term])
        deviation = utilities[row, 0] - mean
        variance += probability * deviation * deviation
        half_slope += probability * deviation * utilities[row, column]
    return variance, half_slope


@inline
def _compare_expected_utilities(
    standardization: int,
    tables: Tables,
    first_pair: int,
    pair_count: int,
    pass_index: int,
    workspace: LikelihoodWorkspace,
) -> None:
    """Expected utility of gains, standardized as in Olschewski, Sirotkin and Rieskamp (2022)."""
    utilities = view(workspace.utilities)
    jacobian = view(workspace.jacobian)
    sensitivity = view(workspace.parameters)[SENSITIVITY]
    slot = FIRST_SHAPE_SLOT + SLOTS_PER_PASS * pass_index + layout.UTILITY_OFFSET
    column = 1 + pass_index
    lowest = splat(np.inf)
    highest = splat(-np.inf)
    lowest_slope = highest_slope = splat(0.0)
    context_start = pair_count - tables.context_pair_count if tables.context_pair_count else 0
    for pair in range(pair_count):
        a_start = tables.term_offsets[first_pair + pair, GAINS, A_START]
        b_start = tables.term_offsets[first_pair + pair, GAINS, B_START]
        b_end = tables.term_offsets[first_pair + pair, GAINS, B_END]
        a, a_slope = _sum_unweighted_terms(tables, a_start, b_start, utilities, column)
        b, b_slope = _sum_unweighted_terms(tables, b_start, b_end, utilities, column)
        a = -a
        a_slope = -a_slope
        difference = b - a
        slope = b_slope - a_slope
        if standardization == layout.UTILITY_VARIANCE:
            a_moments = _compute_utility_variance(tables, a_start, b_start, utilities, column, a)
            b_moments = _compute_utility_variance(tables, b_start, b_end, utilities, column, b)
            a_variance, a_half_slope = a_moments
            b_variance, b_half_slope = b_moments
            variance = a_variance + b_variance
            half_slope = a_half_slope + b_half_slope
            # For two sure amounts, use the variance of a 50/50 mixture of them, which gives +-2.
            are_sure = variance <= _RELATIVE_VARIANCE_TOLERANCE * (a * a + b * b)
            variance = where(are_sure, 0.25 * difference * difference, variance)
            half_slope = where(are_sure, 0.25 * difference * slope, half_slope)
            is_positive = variance > _RELATIVE_VARIANCE_TOLERANCE * a * a
            inverse_sd = where(is_positive, 1.0 / sqrt(variance), 0.0)
            difference *= inverse_sd
            slope = (slope - difference * half_slope * inverse_sd) * inverse_sd
        elif standardization == layout.UTILITY_RANGE:
            if pair >= context_start:
                for value, value_slope in ((a, a_slope), (b, b_slope)):
                    lowest_slope = where(value < lowest, value_slope, lowest_slope)
                    highest_slope = where(value > highest, value_slope, highest_slope)
                    lowest = where(value < lowest, value, lowest)
                    highest = where(value > highest, value, highest)
        elif standardization != layout.UNSTANDARDIZED:
            difference = splat(np.nan)
        jacobian[SENSITIVITY, pair] = difference
        jacobian[slot, pair] = sensitivity * slope
    if standardization == layout.UTILITY_RANGE:
        inverse_range = where(highest > lowest, 1.0 / (highest - lowest), 0.0)
        for pair in range(pair_count):
            jacobian[SENSITIVITY, pair] *= inverse_range
            range_term = sensitivity * jacobian[SENSITIVITY, pair] * (highest_slope - lowest_slope)
            jacobian[slot, pair] = (jacobian[slot, pair] - range_term) * inverse_range
