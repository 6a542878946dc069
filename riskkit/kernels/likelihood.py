"""The log-likelihood with its gradient and expected (Fisher) information, and predictions."""

from typing import Any, NamedTuple

import numpy as np

from riskkit.arrays import Floats, Ints
from riskkit.kernels import layout
from riskkit.kernels.algebra import compute_dot_product
from riskkit.kernels.jit import inline, inline_before_typing, kernel
from riskkit.kernels.lanes import LANES, Lanes, extract_lane, sqrt, view
from riskkit.kernels.layout import ChoiceCounts, KernelModel, LikelihoodWorkspace
from riskkit.kernels.responses import apply_choice_rule, score_choices, score_logit_choices
from riskkit.kernels.tables import Tables
from riskkit.kernels.valuation import compute_linear_predictor

# The highest derivative to compute. NumPy integers, since numba specializes on each literal.
VALUE, GRADIENT, INFORMATION = np.arange(3)


class Prediction(NamedTuple):
    """Arrays of shape (rows, pairs). A block with fewer pairs than the longest is zero-padded."""

    linear_predictor: Floats  # theta * (V(B) - V(A)) + bias
    log_b: Floats  # the log probability of choosing B
    log_a: Floats
    # (rows, pairs, coordinates or 0): vectors f such that f f' is one trial's Fisher information
    information_factors: Floats

    @property
    def drive(self) -> Floats:
        """The released name of `linear_predictor`."""
        return self.linear_predictor


@inline_before_typing
def evaluate_stratum(
    model: KernelModel,
    tables: Tables,
    counts: ChoiceCounts,
    stratum: int,
    workspace: LikelihoodWorkspace,
    order: int,
) -> Lanes:
    """Return a stratum's log-likelihood at workspace.point, and store derivatives up to `order`."""
    trials = counts.trials[counts.offsets[stratum] :]
    chose_b = counts.chose_b[counts.offsets[stratum] :]
    return evaluate_block(model, tables, counts.blocks[stratum], trials, chose_b, workspace, order)


@inline_before_typing
def evaluate_block(
    model: KernelModel,
    tables: Tables,
    block: int,
    trials: Floats,
    chose_b: Any,
    workspace: LikelihoodWorkspace,
    order: int,
) -> Lanes:
    """`evaluate_stratum` for counts that are given directly. `chose_b` may differ by lane."""
    pair_count = compute_linear_predictor(model, tables, block, workspace)
    trials = trials[:pair_count]
    is_lapse_fixed = model.slot_coordinates[layout.LAPSE_RATE] == layout.NO_COORDINATE
    is_lapse_zero = is_lapse_fixed and model.slot_values[layout.LAPSE_RATE] == 0
    if model.choice_rule == layout.LOGIT and is_lapse_zero:
        total = score_logit_choices(trials, chose_b, workspace)
    else:
        total = score_choices(model.choice_rule, trials, chose_b, workspace)
    if order >= GRADIENT:
        _accumulate_gradient(model.free_slots, model.slot_coordinates, pair_count, workspace)
    if order == INFORMATION:
        _accumulate_information(model.free_slots, model.slot_coordinates, pair_count, workspace)
    return total


@inline
def _accumulate_gradient(
    free_slots: Ints, slot_coordinates: Ints, pair_count: int, workspace: LikelihoodWorkspace
) -> None:
    gradient = view(workspace.gradient)
    for coordinate in range(len(workspace.gradient)):
        gradient[coordinate] = 0.0
    for i in range(len(free_slots)):
        slot = free_slots[i]
        derivatives = view(workspace.jacobian[slot])
        total = compute_dot_product(view(workspace.scores), derivatives, pair_count)
        gradient[slot_coordinates[slot]] += view(workspace.link_slopes)[slot] * total


@inline
def _accumulate_information(
    free_slots: Ints, slot_coordinates: Ints, pair_count: int, workspace: LikelihoodWorkspace
) -> None:
    information = view(workspace.information)
    link_slopes = view(workspace.link_slopes)
    weighted = view(workspace.pair_buffer)
    for entry in range(len(workspace.gradient) ** 2):
        information[entry] = 0.0
    for i in range(len(free_slots)):
        row_slot = free_slots[i]
        row = slot_coordinates[row_slot]
        for pair in range(pair_count):
            derivative = view(workspace.jacobian)[row_slot, pair]
            weighted[pair] = view(workspace.fisher_weights)[pair] * derivative
        for j in range(i + 1):
            column_slot = free_slots[j]
            column = slot_coordinates[column_slot]
            total = compute_dot_product(weighted, view(workspace.jacobian[column_slot]), pair_count)
            value = link_slopes[row_slot] * link_slopes[column_slot] * total
            information[row, column] += value
            if j < i:
                information[column, row] += value


@inline
def _load_points(keys: Ints, points: Floats, first_row: int, lane_points: Floats) -> int:
    """Copy consecutive rows with equal `keys` into the lanes; return the number of rows."""
    row_count = 1
    max_row_count = min(LANES, len(keys) - first_row)
    while row_count < max_row_count and keys[first_row + row_count] == keys[first_row]:
        row_count += 1
    for coordinate in range(points.shape[1]):
        for lane in range(LANES):
            lane_points[coordinate, lane] = points[first_row + min(lane, row_count - 1), coordinate]
    return row_count


@kernel
def evaluate_rows(
    model: KernelModel,
    tables: Tables,
    counts: ChoiceCounts,
    strata: Ints,
    points: Floats,
    workspace: LikelihoodWorkspace,
    log_likelihoods: Floats,
    gradients: Floats,
) -> None:
    """Store the log-likelihood of each row's stratum at the row's point.

    `gradients` has shape (rows, coordinates or 0).
    """
    order = GRADIENT if gradients.shape[1] else VALUE
    row = 0
    while row < len(strata):
        row_count = _load_points(strata, points, row, workspace.point)
        total = evaluate_stratum(model, tables, counts, strata[row], workspace, order)
        for lane in range(row_count):
            log_likelihoods[row + lane] = extract_lane(total, lane)
            for coordinate in range(gradients.shape[1]):
                gradients[row + lane, coordinate] = workspace.gradient[coordinate, lane]
        row += row_count


@kernel
def predict_rows(
    model: KernelModel,
    tables: Tables,
    blocks: Ints,
    points: Floats,
    workspace: LikelihoodWorkspace,
    out: Prediction,
) -> None:
    """Store the predictions for each row's block at the row's point. `out` must hold zeros."""
    jacobian = view(workspace.jacobian)
    factors = out.information_factors
    row = 0
    while row < len(blocks):
        row_count = _load_points(blocks, points, row, workspace.point)
        pair_count = compute_linear_predictor(model, tables, blocks[row], workspace)
        lapse = view(workspace.parameters)[layout.LAPSE_RATE]
        for pair in range(pair_count):
            predictor = view(workspace.linear_predictor)[pair]
            choice = apply_choice_rule(model.choice_rule, predictor, lapse)
            for lane in range(row_count):
                out.linear_predictor[row + lane, pair] = extract_lane(predictor, lane)
                out.log_b[row + lane, pair] = extract_lane(choice.log_b, lane)
                out.log_a[row + lane, pair] = extract_lane(choice.log_a, lane)
            if factors.shape[2] == 0:
                continue
            jacobian[layout.LAPSE_RATE, pair] = choice.lapse_slope
            scale = sqrt(choice.slope_b * choice.slope_a)
            for i in range(len(model.free_slots)):
                slot = model.free_slots[i]
                coordinate = model.slot_coordinates[slot]
                factor = scale * view(workspace.link_slopes)[slot] * jacobian[slot, pair]
                for lane in range(row_count):
                    factors[row + lane, pair, coordinate] += extract_lane(factor, lane)
        row += row_count
