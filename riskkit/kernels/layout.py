"""The kernels' arguments: a model as integer codes and slots, choices as counts, and workspace."""

import math
from typing import NamedTuple

import numpy as np

from riskkit.arrays import Floats, Ints
from riskkit.kernels.lanes import LANES
from riskkit.kernels.tables import FIRST_AMOUNT_ROW, FIRST_PROBABILITY_ROW, Tables
from riskkit.kernels.tape import BATCH_SIZE, Tapes

# A slot is a row of the parameter vector and of the Jacobian. The first four hold scalar roles.
LOSS_SCALE, SENSITIVITY, LAPSE_RATE, INTERCEPT, FIRST_SHAPE_SLOT = range(5)
# One pass over the pairs differentiates by one utility and two weighting parameters, each for gains
# and losses. Functions with more parameters take more passes. These are offsets in a pass's slots.
UTILITY_OFFSET, FIRST_WEIGHTING_OFFSET, SECOND_WEIGHTING_OFFSET, SLOTS_PER_PASS = range(0, 8, 2)
NO_COORDINATE = -1

TAPE = -2  # the code of a utility or weighting function that `tape.run_tape` evaluates
LINEAR_WEIGHTS = -1
POWER_UTILITY = 0

UNSTANDARDIZED, UTILITY_RANGE, CERTAINTY_EQUIVALENT, UTILITY_VARIANCE = range(4)
LOGIT, PROBIT = range(2)

LINKS = ("identity", "affine", "log", "probit")  # see riskkit.models.coordinates.Link
IDENTITY_LINK, AFFINE_LINK, LOG_LINK, PROBIT_LINK = range(len(LINKS))


class KernelModel(NamedTuple):
    """A model, and the coordinates in which it is optimized or sampled."""

    utility: int
    weighting: int
    standardization: int
    choice_rule: int
    has_losses: bool
    pass_count: int
    log_references: Floats  # (blocks, signs) power utility is normalized to 1 at these amounts
    free_slots: Ints  # the slots that have a coordinate
    slot_coordinates: Ints  # (slots,) the coordinate of each slot, or NO_COORDINATE
    slot_values: Floats  # (slots,) the value of each slot that has no coordinate
    links: Ints  # (coordinates,)
    link_bounds: Floats  # (coordinates, 2)
    tapes: Tapes


class ChoiceCounts(NamedTuple):
    """Binomial counts by stratum and pair. A stratum is the trials that share parameter values."""

    blocks: Ints  # (strata,) the block of pairs that each stratum saw
    offsets: Ints  # (strata,) the index of each stratum's first count
    trials: Floats
    chose_b: Floats


class LikelihoodWorkspace(NamedTuple):
    """Buffers of one thread. The last axis of each is the lanes."""

    point: Floats  # (coordinates,) the input
    gradient: Floats  # (coordinates,)
    information: Floats  # (coordinates, coordinates)
    parameters: Floats  # (slots,)
    link_slopes: Floats  # (slots,) the derivative of each parameter by its coordinate
    utilities: Floats  # (amounts, 1 + passes) values, then derivatives
    weights: Floats  # (probabilities, 1 + 2 * passes) values, then derivatives
    linear_predictor: Floats  # (pairs,) the argument of the choice rule
    jacobian: Floats  # (slots, pairs) of the linear predictor
    scores: Floats  # (pairs,) the log-likelihood's derivative by the linear predictor
    fisher_weights: Floats  # (pairs,) the expected information about the linear predictor
    pair_buffer: Floats  # (pairs,)
    registers: Floats  # (tape instructions, BATCH_SIZE)


def get_utility_slot(parameter_index: int, sign: int) -> int:
    return FIRST_SHAPE_SLOT + SLOTS_PER_PASS * parameter_index + UTILITY_OFFSET + sign


def get_weighting_slot(parameter_index: int, sign: int) -> int:
    pass_index, is_second = divmod(parameter_index, 2)
    offset = SECOND_WEIGHTING_OFFSET if is_second else FIRST_WEIGHTING_OFFSET
    return FIRST_SHAPE_SLOT + SLOTS_PER_PASS * pass_index + offset + sign


def allocate_lanes(*shape: int) -> Floats:
    """Return zeros with a last axis of lanes, aligned so that no vector straddles a cache line."""
    size = math.prod(shape) * LANES
    buffer = np.zeros(size + LANES)
    start = -(buffer.ctypes.data // buffer.itemsize) % LANES
    return buffer[start : start + size].reshape(*shape, LANES)


def allocate_buffers(**shapes: tuple[int, ...]) -> dict[str, Floats]:
    """Return `allocate_lanes` of each shape, from one allocation."""
    remaining = allocate_lanes(sum(map(math.prod, shapes.values())))
    buffers = {}
    for name, shape in shapes.items():
        size = math.prod(shape)
        buffers[name] = remaining[:size].reshape(*shape, LANES)
        remaining = remaining[size:]
    return buffers


def allocate_workspace(model: KernelModel, tables: Tables) -> LikelihoodWorkspace:
    coordinate_count = len(model.links)
    slot_count = len(model.slot_values)
    pair_count = _find_max_length(tables.pair_offsets)
    amount_rows = FIRST_AMOUNT_ROW + _find_max_length(tables.amount_offsets[::2])
    probability_rows = FIRST_PROBABILITY_ROW + 2 * _find_max_length(tables.probability_offsets[::2])
    buffers = allocate_buffers(
        point=(coordinate_count,),
        gradient=(coordinate_count,),
        information=(coordinate_count, coordinate_count),
        parameters=(slot_count,),
        link_slopes=(slot_count,),
        utilities=(amount_rows, 1 + model.pass_count),
        weights=(probability_rows, 1 + 2 * model.pass_count),
        linear_predictor=(pair_count,),
        jacobian=(slot_count, pair_count),
        scores=(pair_count,),
        fisher_weights=(pair_count,),
        pair_buffer=(pair_count,),
        registers=(len(model.tapes.instructions), BATCH_SIZE),
    )
    return LikelihoodWorkspace(**buffers)


def _find_max_length(offsets: Ints) -> int:
    return int((offsets[1:] - offsets[:-1]).max())
