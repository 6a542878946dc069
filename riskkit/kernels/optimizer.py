"""Box-constrained maximum likelihood, with one start point in each lane.

The method is Fisher scoring with Levenberg-Marquardt damping, a BFGS correction of the information
matrix, and an active set for the bounds (Nocedal and Wright, 2006, chapters 6, 10 and 16).
"""

from typing import NamedTuple

import numpy as np

from riskkit.arrays import Bools, Floats, Ints
from riskkit.kernels.algebra import invert_cholesky, multiply_lower, multiply_upper
from riskkit.kernels.elementary import maximum, minimum
from riskkit.kernels.jit import inline, inline_before_typing, inner, kernel
from riskkit.kernels.lanes import LANES, Lanes, Mask, any_lane, extract_lane, splat, view, where
from riskkit.kernels.layout import ChoiceCounts, KernelModel, LikelihoodWorkspace, allocate_buffers
from riskkit.kernels.likelihood import INFORMATION, evaluate_block
from riskkit.kernels.responses import detect_separation
from riskkit.kernels.tables import Tables

_INITIAL_RADIUS = 0.5  # of the trust region, in the maximum norm
_MAX_RADIUS = 10.0
_RADIUS_GROWTH = 3.0
_RADIUS_SHRINKAGE = 0.3
_DUPLICATE_DISTANCE = 0.02  # a start stops this close to a better start of the same stratum
_RELATIVE_RIDGE = 1e-12
_ABSOLUTE_RIDGE = 1e-30
_BOUND_OVERSHOOT = 1e-6  # of a step's length, so that a truncated step reaches its bound exactly
# The BFGS update needs positive curvature along the step. After a long step, the change in the
# gradient says little about the local curvature.
_MIN_CURVATURE_RATIO = 0.02
_MIN_EXPECTED_CURVATURE = 1e-20
_MAX_OBSERVED_CURVATURE = 0.5


class StoppingRule(NamedTuple):
    tolerance: float  # on the gain in log-likelihood that the next step predicts
    max_steps: int


class Maxima(NamedTuple):
    """The best result of each row."""

    points: Floats  # (rows, coordinates)
    log_likelihoods: Floats
    is_separated: Bools  # every choice is the more probable one at the point
    reached_step_limit: Bools


class OptimizerWorkspace(NamedTuple):
    """Buffers of one thread. The last axis of each is the lanes."""

    chose_b: Floats  # (pairs,)
    best_point: Floats
    best_gradient: Floats
    best_information: Floats
    step: Floats
    information_step: Floats  # the information matrix times the last step
    is_free: Floats  # 0 for a coordinate in the active set, else 1
    system: Floats  # the damped information matrix, then its inverse Cholesky factor


def allocate_optimizer_workspace(workspace: LikelihoodWorkspace) -> OptimizerWorkspace:
    size = len(workspace.point)
    buffers = allocate_buffers(
        chose_b=(len(workspace.linear_predictor),),
        best_point=(size,),
        best_gradient=(size,),
        best_information=(size, size),
        step=(size,),
        information_step=(size,),
        is_free=(size,),
        system=(size, size),
    )
    return OptimizerWorkspace(**buffers)


@kernel
def maximize_rows(
    model: KernelModel,
    tables: Tables,
    counts: ChoiceCounts,
    strata: Ints,
    starts: Floats,
    bounds: Floats,
    penalties: Floats,
    stopping_rule: StoppingRule,
    workspace: LikelihoodWorkspace,
    state: OptimizerWorkspace,
    out: Maxima,
) -> None:
    """Maximize each row's stratum from each of its starts. `out.log_likelihoods` must hold -inf.

    `starts` has shape (rows or 1, starts, coordinates) and `bounds` (rows or 1, coordinates, 2).
    `penalties` has shape (rows, coordinates + 1), or (1, 0) for none: see `_apply_penalty`.
    Rows that have one start each, and differ only in it and in their choices, share the lanes.
    """
    start_count = starts.shape[1]
    first_row = 0
    while first_row < len(strata):
        block = counts.blocks[strata[first_row]]
        box = bounds[first_row % len(bounds)]
        penalty = penalties[first_row % len(penalties)]
        block_size = tables.pair_offsets[block + 1] - tables.pair_offsets[block]
        pair_count = block_size - tables.context_pair_count
        trials = counts.trials[counts.offsets[strata[first_row]] :][:pair_count]
        row_count = 1
        if start_count == 1 and len(bounds) == 1 and len(penalties) == 1:
            row_count = _count_compatible_strata(counts, strata[first_row:], trials)
        for lane in range(LANES):
            offset = counts.offsets[strata[first_row + min(lane, row_count - 1)]]
            for pair in range(pair_count):
                state.chose_b[pair, lane] = counts.chose_b[offset + pair]
        for first_start in range(0, start_count, LANES):
            for lane in range(LANES):
                row = first_row + min(lane, row_count - 1)
                start = starts[row % len(starts), min(first_start + lane, start_count - 1)]
                for j in range(len(box)):
                    workspace.point[j, lane] = min(max(start[j], box[j, 0]), box[j, 1])
            best, is_separated, is_active = _maximize_locally(
                model,
                tables,
                block,
                trials,
                box,
                penalty,
                stopping_rule,
                row_count == 1,
                workspace,
                state,
            )
            for lane in range(LANES):
                row = first_row + min(lane, row_count - 1)
                if extract_lane(best, lane) > out.log_likelihoods[row]:
                    out.log_likelihoods[row] = extract_lane(best, lane)
                    out.is_separated[row] = _is_lane_set(is_separated, lane)
                    out.reached_step_limit[row] = _is_lane_set(is_active, lane)
                    for j in range(len(box)):
                        out.points[row, j] = state.best_point[j, lane]
        first_row += row_count


@inline
def _is_lane_set(mask: Mask, lane: int) -> bool:
    return extract_lane(where(mask, 1.0, 0.0), lane) > 0


@inline
def _count_compatible_strata(counts: ChoiceCounts, strata: Ints, trials: Floats) -> int:
    """Return how many leading `strata`, at most LANES, have equal blocks and trial counts."""
    for i in range(1, min(LANES, len(strata))):
        if counts.blocks[strata[i]] != counts.blocks[strata[0]]:
            return i
        for pair in range(len(trials)):
            if counts.trials[counts.offsets[strata[i]] + pair] != trials[pair]:
                return i
    return min(LANES, len(strata))


@inline_before_typing
def _maximize_locally(
    model: KernelModel,
    tables: Tables,
    block: int,
    trials: Floats,
    box: Floats,
    penalty: Floats,
    stopping_rule: StoppingRule,
    is_single_stratum: bool,
    workspace: LikelihoodWorkspace,
    state: OptimizerWorkspace,
) -> tuple[Lanes, Mask, Mask]:
    """Return each lane's maximum, and the masks of separated and of unfinished lanes."""
    chose_b = view(state.chose_b)
    best = splat(-np.inf)
    radius = splat(_INITIAL_RADIUS)
    step_length = splat(1.0)
    is_active = radius > 0.0
    is_separated = ~is_active
    for iteration in range(stopping_rule.max_steps):
        value = evaluate_block(model, tables, block, trials, chose_b, workspace, INFORMATION)
        if len(penalty):
            value -= _apply_penalty(
                penalty, workspace.point, workspace.gradient, workspace.information
            )
        is_better = is_active & (value > best)
        if iteration:
            _apply_bfgs_update(workspace.point, workspace.gradient, workspace.information, state)
        _copy_where(is_better, workspace.point, state.best_point)
        _copy_where(is_better, workspace.gradient, state.best_gradient)
        for j in range(len(box)):
            _copy_where(is_better, workspace.information[j], state.best_information[j])
        separates = detect_separation(trials, chose_b, view(workspace.linear_predictor))
        is_separated = (is_better & separates) | (~is_better & is_separated)
        best = where(is_better, value, best)
        larger_radius = minimum(_RADIUS_GROWTH * radius, splat(_MAX_RADIUS))
        smaller_radius = _RADIUS_SHRINKAGE * minimum(radius, step_length)
        radius = where(is_better, larger_radius, smaller_radius)
        _solve_damped_step(box, radius, state)
        predicted_gain, step_length = _take_step(box, state, workspace.point)
        is_active = is_active & (predicted_gain > stopping_rule.tolerance) & (best > -np.inf)
        if is_single_stratum:
            is_active = is_active & ~_find_duplicate_lanes(state.best_point, best)
        if not any_lane(is_active):
            break
    return best, is_separated, is_active


@inner
def _apply_penalty(penalty: Floats, point: Floats, gradient: Floats, information: Floats) -> Lanes:
    """Return (a'x - b)**2 / 2, where `penalty` is a followed by b, and update the derivatives."""
    size = len(point)
    residual = splat(-penalty[size])
    for j in range(size):
        residual += penalty[j] * view(point)[j]
    for j in range(size):
        view(gradient)[j] -= penalty[j] * residual
        for k in range(size):
            view(information)[j, k] += penalty[j] * penalty[k]
    return 0.5 * residual * residual


@inline
def _copy_where(mask: Mask, source: Floats, target: Floats) -> None:
    for j in range(len(source)):
        view(target)[j] = where(mask, view(source)[j], view(target)[j])


@inner
def _apply_bfgs_update(
    point: Floats, gradient: Floats, information: Floats, state: OptimizerWorkspace
) -> None:
    """Correct `information` by the last step: on ridges, Fisher scoring alone converges slowly."""
    size = len(point)
    matrix = view(information)
    step = view(state.step)
    information_step = view(state.information_step)
    new_gradient = view(gradient)
    old_gradient = view(state.best_gradient)
    expected = observed = splat(0.0)
    for j in range(size):
        step[j] = view(point)[j] - view(state.best_point)[j]
    for j in range(size):
        total = splat(0.0)
        for k in range(size):
            total += matrix[j, k] * step[k]
        information_step[j] = total
        expected += total * step[j]
        observed += (old_gradient[j] - new_gradient[j]) * step[j]
    is_usable = (
        (observed > _MIN_CURVATURE_RATIO * expected)
        & (expected > _MIN_EXPECTED_CURVATURE)
        & (observed < _MAX_OBSERVED_CURVATURE)
    )
    for j in range(size):
        for k in range(size):
            change = (old_gradient[j] - new_gradient[j]) * (old_gradient[k] - new_gradient[k])
            update = change / observed - information_step[j] * information_step[k] / expected
            matrix[j, k] += where(is_usable, update, 0.0)


@inner
def _solve_damped_step(box: Floats, radius: Lanes, state: OptimizerWorkspace) -> None:
    """Fill state.step. A coordinate that would leave its bound joins the active set."""
    size = len(box)
    step = view(state.step)
    is_free = view(state.is_free)
    gradient = view(state.best_gradient)
    information = view(state.best_information)
    system = view(state.system)
    for j in range(size):
        is_free[j] = 1.0
        step[j] = gradient[j]
    for attempt in range(size + 1):
        has_active_set_grown = radius < 0.0
        gradient_norm = splat(0.0)
        for j in range(size):
            x = view(state.best_point)[j]
            exits_below = (x <= box[j, 0]) & (step[j] < 0.0)
            exits_above = (x >= box[j, 1]) & (step[j] > 0.0)
            exits = exits_below | exits_above
            has_active_set_grown = has_active_set_grown | exits
            is_free[j] = where(exits, 0.0, is_free[j])
            gradient_norm = maximum(gradient_norm, abs(gradient[j]) * is_free[j])
        if attempt and not any_lane(has_active_set_grown):
            break
        damping = gradient_norm / radius
        for j in range(size):
            for k in range(j):
                system[j, k] = information[j, k] * is_free[j] * is_free[k]
            system[j, j] = information[j, j] * (1.0 + _RELATIVE_RIDGE) + damping + _ABSOLUTE_RIDGE
            step[j] = gradient[j] * is_free[j]
        invert_cholesky(system, size)
        multiply_lower(system, step, step, size)
        multiply_upper(system, step, step, size)


@inner
def _take_step(box: Floats, state: OptimizerWorkspace, point: Floats) -> tuple[Lanes, Lanes]:
    """Store the next `point`; return the gain that the full step predicts, and the length taken."""
    step = view(state.step)
    origin = view(state.best_point)
    predicted_gain = length = splat(0.0)
    fraction = splat(1.0)
    for j in range(len(box)):
        predicted_gain += step[j] * view(state.best_gradient)[j]
        length = maximum(length, abs(step[j]))
        slack = where(step[j] > 0.0, box[j, 1], box[j, 0]) - origin[j]
        # Truncating the whole step at the first bound preserves its direction along a ridge.
        crosses_bound = abs(step[j]) * fraction > abs(slack)
        fraction = where(crosses_bound, abs(slack / step[j]) + _BOUND_OVERSHOOT, fraction)
    for j in range(len(box)):
        x = maximum(origin[j] + fraction * step[j], splat(box[j, 0]))
        view(point)[j] = minimum(x, splat(box[j, 1]))
    return predicted_gain, length * fraction


@inner
def _find_duplicate_lanes(points: Floats, log_likelihoods: Lanes) -> Mask:
    """Return the lanes that are within _DUPLICATE_DISTANCE of a lane with a higher likelihood."""
    is_duplicate = log_likelihoods > np.inf
    for lane in range(LANES):
        is_close = log_likelihoods < extract_lane(log_likelihoods, lane)
        for j in range(len(points)):
            is_close = is_close & (abs(view(points)[j] - points[j, lane]) < _DUPLICATE_DISTANCE)
        is_duplicate = is_duplicate | is_close
    return is_duplicate
