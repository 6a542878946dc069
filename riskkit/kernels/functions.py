"""From coordinates to parameters, and from those to one block's utility and weight tables."""

import numpy as np

from riskkit.arrays import Floats
from riskkit.kernels import layout, tape
from riskkit.kernels.elementary import exp, maximum, normal_cdf, normal_logpdf
from riskkit.kernels.jit import inline, inline_before_typing
from riskkit.kernels.lanes import LaneArray, Lanes, splat, view
from riskkit.kernels.layout import KernelModel, LikelihoodWorkspace
from riskkit.kernels.tables import (
    CERTAIN_ROW,
    FIRST_AMOUNT_ROW,
    FIRST_PROBABILITY_ROW,
    GAINS,
    LOSS_UNIT_ROW,
    LOSSES,
    Tables,
)
from riskkit.kernels.tape import run_tape
from riskkit.kernels.weighting import fill_weights

_MIN_PROBIT_FRACTION = 1e-100  # keeps an exponent above a lower bound of 0
_UTILITY_SLOT = layout.get_utility_slot(0, GAINS)
_CURVATURE_SLOT = layout.get_weighting_slot(0, GAINS)
_ELEVATION_SLOT = layout.get_weighting_slot(1, GAINS)
# NumPy integers, since numba would compile run_tape again for literals.
_LOSS_UNIT_ARGUMENTS = tuple(np.array([tape.LOSS_UNIT_PROGRAM, 1, LOSS_UNIT_ROW]))


@inline_before_typing
def apply_links(model: KernelModel, workspace: LikelihoodWorkspace) -> None:
    """Fill workspace.parameters and workspace.link_slopes from workspace.point."""
    parameters = view(workspace.parameters)
    slopes = view(workspace.link_slopes)
    for slot in range(len(model.slot_values)):
        coordinate = model.slot_coordinates[slot]
        if coordinate == layout.NO_COORDINATE:
            parameters[slot] = model.slot_values[slot]
            continue
        x = view(workspace.point)[coordinate]
        link = model.links[coordinate]
        lower = model.link_bounds[coordinate, 0]
        width = model.link_bounds[coordinate, 1] - lower
        if link == layout.IDENTITY_LINK:
            parameters[slot] = x
            slopes[slot] = 1.0
        elif link == layout.AFFINE_LINK:
            parameters[slot] = lower + width * x
            slopes[slot] = width
        elif link == layout.LOG_LINK:
            slopes[slot] = exp(x)
            parameters[slot] = lower + slopes[slot]
        elif link == layout.PROBIT_LINK:
            parameters[slot] = lower + width * maximum(normal_cdf(x), splat(_MIN_PROBIT_FRACTION))
            slopes[slot] = width * exp(normal_logpdf(x))
        else:
            parameters[slot] = np.nan


@inline_before_typing
def fill_utility_table(
    model: KernelModel, tables: Tables, block: int, workspace: LikelihoodWorkspace
) -> None:
    parameters = view(workspace.parameters)
    registers = view(workspace.registers)
    table = view(workspace.utilities)
    offsets = tables.amount_offsets[2 * block :]
    for sign in range(2):
        start = offsets[sign]
        end = offsets[sign + 1]
        row = FIRST_AMOUNT_ROW + start - offsets[0]
        if model.utility == layout.POWER_UTILITY:
            log_reference = model.log_references[block, sign]
            exponent = parameters[_UTILITY_SLOT + sign]
            _fill_powers(tables.log_amounts[start:end], log_reference, exponent, table, row)
        elif model.utility == layout.TAPE:
            program = tape.UTILITY_PROGRAM + sign
            run_tape(model.tapes, program, start, end - start, parameters, registers, table, row)
    if model.has_losses and model.utility == layout.POWER_UTILITY:
        log_ratio = model.log_references[block, LOSSES] - model.log_references[block, GAINS]
        _store_power(log_ratio, parameters[_UTILITY_SLOT], table, LOSS_UNIT_ROW)
    elif model.has_losses and model.utility == layout.TAPE:
        program, count, row = _LOSS_UNIT_ARGUMENTS
        run_tape(model.tapes, program, block, count, parameters, registers, table, row)


@inline
def _fill_powers(
    log_amounts: Floats, log_reference: float, exponent: Lanes, table: LaneArray, first_row: int
) -> None:
    for i in range(len(log_amounts)):
        _store_power(log_amounts[i] - log_reference, exponent, table, first_row + i)


@inline
def _store_power(log_base: float, exponent: Lanes, table: LaneArray, row: int) -> None:
    power = exp(exponent * log_base)
    table[row, 0] = power
    table[row, 1] = power * log_base


@inline_before_typing
def fill_weight_table(
    model: KernelModel, tables: Tables, block: int, workspace: LikelihoodWorkspace
) -> None:
    parameters = view(workspace.parameters)
    registers = view(workspace.registers)
    table = view(workspace.weights)
    table[CERTAIN_ROW, 0] = 1.0
    offsets = tables.probability_offsets[2 * block :]
    for sign in range(2):
        start = offsets[sign]
        end = offsets[sign + 1]
        row = FIRST_PROBABILITY_ROW + 2 * (start - offsets[0])
        if model.weighting == layout.TAPE:
            program = tape.WEIGHTING_PROGRAM + sign
            count = 2 * (end - start)
            run_tape(model.tapes, program, 2 * start, count, parameters, registers, table, row)
        else:
            logs = tables.log_probabilities[start:end]
            curvature = parameters[_CURVATURE_SLOT + sign]
            elevation = parameters[_ELEVATION_SLOT + sign]
            fill_weights(model.weighting, logs, curvature, elevation, table, row)
