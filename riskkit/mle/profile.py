"""The extent of a likelihood region along each parameter and each ratio."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from riskkit.arrays import Bools, Floats, Ints
from riskkit.kernels.optimizer import Maxima
from riskkit.mle.cohorts import Cohort
from riskkit.mle.optimizer import maximize_in_parallel
from riskkit.mle.search import SearchSpace

_SCAN_STEPS = 8
_BISECTION_STEPS = 9
_SEPARATION_BISECTION_STEPS = 18
# With the points that bracket a limit, these fill whole batches of lanes.
_SCAN_START_COUNT = 6
_BISECTION_START_COUNT = 2
_RATIO_START_COUNT = 3
_TOLERANCE = 1e-5
_BOUND_TOLERANCE = 1e-9
# The search for a ratio's limit, whose steps are in its logarithm.
_MAX_RATIO_STEPS = 40
_FIRST_STEP = 0.1
_MIN_STEP = 5e-4
_STEP_GROWTH = 2.0
_STEP_SHRINKAGE = 0.35
_CONSTRAINT_SD = 0.05  # of the quadratic penalty, relative to the step
_DIFFERENCE_STEP = 1e-6
_MAX_LOG_RATIO = np.log(1e6)
_OPEN_MARGIN = 0.25  # this far above the cutoff, a bound and not the likelihood sets the limit


@dataclass(frozen=True)
class Region:
    """The points at which some of a cohort's participants have a high enough log-likelihood."""

    cohort: Cohort
    participants: Ints
    centres: Floats  # (participants, coordinates) a point inside
    cutoffs: Floats  # (participants,)
    requires_separation: bool = False

    def contains(self, rows: Ints, maxima: Maxima) -> Bools:
        """Return whether each point is inside, for the participants at the positions `rows`."""
        is_inside = maxima.log_likelihoods >= self.cutoffs[rows]
        return is_inside & maxima.is_separated if self.requires_separation else is_inside


class Limits(NamedTuple):
    """Arrays whose first axes are (participants, quantities, 2), for the lower and upper limit."""

    values: Floats
    is_open: Bools
    points: Floats  # the outermost points that are inside


def find_coordinate_limits(region: Region) -> Limits:
    """Scan each coordinate's profile likelihood from the bounds inward, and then bisect.

    An interval spans every scanned value that is inside, even if some between them are not.
    """
    space = region.cohort.space
    shape = len(region.participants), len(space.box), 2
    participant, coordinate, side = np.indices(shape).reshape(3, -1)  # a row for each limit
    all_rows = np.arange(len(participant))
    bound = space.box[coordinate, side]
    centre = region.centres[participant, coordinate]
    inner_point = region.centres[participant]  # the outermost point that passed
    outer_value = bound.copy()  # the innermost value that failed
    outer_point = inner_point.copy()  # the best point there, which may lie in another mode

    def test_values(rows: Ints, values: Floats, extra_starts: Floats) -> Bools:
        """Maximize with each row's coordinate fixed at its value, and narrow its bracket."""
        box = np.tile(space.box, (len(rows), 1, 1))
        box[np.arange(len(rows)), coordinate[rows]] = values[:, None]
        starts = _stack_starts([inner_point[rows], outer_point[rows]], extra_starts)
        strata = region.participants[participant[rows]]
        profile = maximize_in_parallel(region.cohort.likelihood, strata, starts, box, _TOLERANCE)
        passed = region.contains(participant[rows], profile)
        inner_point[rows[passed]] = profile.points[passed]
        outer_value[rows[~passed]] = values[~passed]
        outer_point[rows[~passed]] = profile.points[~passed]
        return passed

    rows = all_rows
    for step, starts in enumerate(_generate_extra_starts(space, _SCAN_STEPS, _SCAN_START_COUNT)):
        if rows.size:
            fraction = 1 - (1 - step / _SCAN_STEPS) ** 2  # finer near the estimate
            values = bound[rows] + fraction * (centre - bound)[rows]
            rows = rows[~test_values(rows, values, starts)]
    rows = np.flatnonzero(inner_point[all_rows, coordinate] != bound)
    step_count = _SEPARATION_BISECTION_STEPS if region.requires_separation else _BISECTION_STEPS
    if rows.size:
        for starts in _generate_extra_starts(space, step_count, _BISECTION_START_COUNT):
            test_values(rows, (inner_point[rows, coordinate[rows]] + outer_value[rows]) / 2, starts)
    limits = inner_point[all_rows, coordinate]
    if not region.requires_separation:
        limits = (limits + outer_value) / 2
    is_open = np.abs(limits - bound) < _BOUND_TOLERANCE
    is_open &= space.is_artificial_bound[coordinate, side]
    return Limits(limits.reshape(shape), is_open.reshape(shape), inner_point.reshape(*shape, -1))


def find_ratio_limits(region: Region, inner_points: Floats) -> Limits:
    """Move outward from the most extreme of `inner_points`, of shape (participants, points, ...).

    Each step maximizes the likelihood on a level set of the linearized ratio, which a quadratic
    penalty enforces (Nocedal and Wright, 2006, chapter 17), and is kept if it stays inside.
    """
    cohort = region.cohort
    space = cohort.space
    shape = len(region.participants), len(cohort.ratios.names), 2
    participant, ratio, side = np.indices(shape).reshape(3, -1)  # a row for each limit
    strata = region.participants[participant]
    direction = np.where(side, 1.0, -1.0)

    def compute_extents(rows: Ints, points: Floats) -> Floats:
        """Return the log ratio, signed so that outward is up, at points (rows, points, ...)."""
        ratios = np.stack(list(cohort.ratios.compute(space.coordinates.decode(points)).values()))
        with np.errstate(divide="ignore"):
            logs = np.log(ratios[ratio[rows], np.arange(len(rows))])
        return direction[rows, None] * np.clip(logs, -_MAX_LOG_RATIO, _MAX_LOG_RATIO)

    rows = np.arange(len(participant))
    extents = compute_extents(rows, inner_points[participant])
    point = inner_points[participant, extents.argmax(axis=1)]
    extent = extents.max(axis=1)
    step = np.full(len(rows), _FIRST_STEP)
    has_failed = np.zeros(len(rows), bool)
    offsets = _DIFFERENCE_STEP * np.eye(len(space.box))
    for extra_starts in _generate_extra_starts(space, _MAX_RATIO_STEPS, _RATIO_START_COUNT):
        rows = np.flatnonzero((step > _MIN_STEP) & (extent < _MAX_LOG_RATIO))
        if not rows.size:
            break
        differences = compute_extents(rows, point[rows, None] + offsets) - extent[rows, None]
        gradient = differences / _DIFFERENCE_STEP
        target = (gradient * point[rows]).sum(axis=1) + step[rows]
        penalties = np.column_stack([gradient, target]) / (_CONSTRAINT_SD * step[rows, None])
        starts = _stack_starts([point[rows]], extra_starts)
        maxima = maximize_in_parallel(
            cohort.likelihood, strata[rows], starts, space.box, _TOLERANCE, penalties
        )
        log_likelihoods = cohort.likelihood.create_evaluator(strata[rows])(maxima.points)
        maxima = maxima._replace(log_likelihoods=log_likelihoods)
        gain = compute_extents(rows, maxima.points[:, None])[:, 0] - extent[rows]
        is_kept = region.contains(participant[rows], maxima) & (gain > 0)
        point[rows[is_kept]] = maxima.points[is_kept]
        extent[rows[is_kept]] += gain[is_kept]
        is_success = is_kept & (gain > _CONSTRAINT_SD * step[rows])
        has_failed[rows[~is_success]] = True
        growth = np.where(has_failed[rows], 1, _STEP_GROWTH)
        step[rows] *= np.where(is_success, growth, _STEP_SHRINKAGE)
    is_open = _is_preference_on_bound(space, point)
    if not region.requires_separation:
        log_likelihoods = cohort.likelihood.create_evaluator(strata)(point)
        is_open &= log_likelihoods > region.cutoffs[participant] + _OPEN_MARGIN
    is_unlimited = extent >= _MAX_LOG_RATIO - _BOUND_TOLERANCE
    values = np.exp(direction * np.where(is_unlimited, np.inf, extent))
    is_open |= is_unlimited
    return Limits(values.reshape(shape), is_open.reshape(shape), point.reshape(*shape, -1))


def _is_preference_on_bound(space: SearchSpace, points: Floats) -> Bools:
    is_preference = [space.model.get_spec(name).is_preference for name in space.coordinates.names]
    return space.is_on_bound(points)[:, is_preference].any(axis=1)


def _stack_starts(row_starts: list[Floats], shared_starts: Floats) -> Floats:
    shared = np.broadcast_to(shared_starts, (len(row_starts[0]), *shared_starts.shape))
    return np.hstack([np.stack(row_starts, axis=1), shared])


def _generate_extra_starts(space: SearchSpace, step_count: int, start_count: int) -> Floats:
    """Return different starts for each step; shape (steps, starts, coordinates)."""
    starts = space.generate_starts(step_count * start_count)
    return starts.reshape(start_count, step_count, -1).swapaxes(0, 1)
