"""The start points of a recovery study's fits. They do not depend on the true values."""

from dataclasses import dataclass

import numpy as np

from riskkit.arrays import Floats, Ints
from riskkit.data.blocks import PairBlocks
from riskkit.kernels.grid import ROW_COUNT, profile_grid
from riskkit.kernels.jit import as_kernel_array
from riskkit.kernels.lanes import LANES
from riskkit.kernels.layout import allocate_lanes
from riskkit.kernels.tables import GAINS
from riskkit.mle.search import SearchSpace
from riskkit.models.predictor import Predictor
from riskkit.models.responses import BIAS, SENSITIVITY
from riskkit.simulation.sources import PairSource

_START_COUNT = 12
# Fractions of the utility parameter's range. A second mode tends to lie near the lower bound.
_START_FRACTIONS = np.array([0.008, 0.22, 0.42, 0.73])
_GRID_FRACTIONS = np.linspace(0, 1, 6 * LANES) ** 2
# The median absolute linear predictor: at a start, and in the first and last rows of the grid.
_START_PREDICTOR = 1.3
_GRID_PREDICTORS = (0.1, 8.0)
_PEAK_MARGIN = 1.5  # in log-likelihood: a local maximum further below the best is not refined
_MIN_LOG_PROBABILITY = -1e9


def choose_starts(space: SearchSpace, source: PairSource) -> tuple[Floats, StartGrid | None]:
    """Return starts for every simulation, and a grid where that finds better ones.

    The grid applies to a fixed set, and a model with one utility parameter and the sensitivity.
    """
    model = space.model
    utility_names = [spec.name for spec in model.components.utility.get_specs(GAINS)]
    if model.parameters[0] not in utility_names or model.parameters[1:] != (SENSITIVITY.name,):
        return space.generate_starts(_START_COUNT), None
    blocks = PairBlocks.from_arrays(source.pool.outcomes, source.pool.probabilities)
    predictor = Predictor(model, space.coordinates, blocks)
    starts = _create_points(space, predictor, _START_FRACTIONS, _START_PREDICTOR)
    return starts, StartGrid.from_pairs(
        space, predictor, source.trials
    ) if source.is_fixed else None


def _create_points(
    space: SearchSpace, predictor: Predictor, fractions: Floats, median_predictor: float
) -> Floats:
    """Return points at `fractions` of the first coordinate, with theta scaled to the pairs."""
    first = np.interp(fractions, [0, 1], space.box[0])
    at_unit_sensitivity = predictor.predict(np.column_stack([first, np.zeros(len(first))]))
    differences = at_unit_sensitivity.linear_predictor - space.model.setting(BIAS.name, {})
    medians = np.median(np.abs(differences), axis=1)
    log_sensitivity = np.log(median_predictor / np.where(medians > 0, medians, 1.0))
    return np.clip(np.column_stack([first, log_sensitivity]), *space.box.T)


@dataclass(frozen=True)
class StartGrid:
    """A column for each value of the utility parameter, with rows evenly spaced in log theta."""

    first_row: Floats  # (columns, 2)
    row_step: Floats
    intercepts: Floats  # as in `profile_grid`
    log_odds: Floats

    @classmethod
    def from_pairs(cls, space: SearchSpace, predictor: Predictor, trials: Ints) -> StartGrid:
        first_row, last_row = (
            _create_points(space, predictor, _GRID_FRACTIONS, median) for median in _GRID_PREDICTORS
        )
        points = np.linspace(first_row, last_row, ROW_COUNT, axis=1)
        prediction = predictor.predict(points.reshape(-1, 2))

        def arrange(logs: Floats) -> Floats:
            """Return an array of shape (batches, pairs, rows, lanes)."""
            finite = np.fmax(logs, _MIN_LOG_PROBABILITY)
            return finite.reshape(-1, LANES, ROW_COUNT, len(trials)).transpose(0, 3, 2, 1)

        log_a = arrange(prediction.log_a)
        intercepts = np.ascontiguousarray(np.einsum("bprl,p->brl", log_a, trials))
        log_odds = allocate_lanes(len(intercepts), len(trials) * ROW_COUNT)
        log_odds[:] = (arrange(prediction.log_b) - log_a).reshape(log_odds.shape)
        return cls(first_row, (last_row - first_row) / (ROW_COUNT - 1), intercepts, log_odds)

    def find_peaks(self, chose_b: Floats) -> tuple[Ints, Floats]:
        """Return the simulation and a start of each high local maximum; each has at least one."""
        maxima, best_rows = np.empty((2, len(chose_b), len(self.intercepts), LANES))
        # An executor may deliver read-only arrays, for which numba would compile again.
        intercepts = as_kernel_array(self.intercepts)
        profile_grid(chose_b, intercepts, as_kernel_array(self.log_odds), maxima, best_rows)
        maxima = maxima.reshape(len(chose_b), -1)
        best_rows = best_rows.reshape(len(chose_b), -1)
        is_peak = maxima >= maxima.max(axis=1, keepdims=True) - _PEAK_MARGIN
        is_peak[:, 1:] &= maxima[:, 1:] > maxima[:, :-1]
        is_peak[:, :-1] &= maxima[:, :-1] >= maxima[:, 1:]
        simulations, columns = np.nonzero(is_peak)
        offsets = best_rows[simulations, columns, None] * self.row_step[columns]
        return simulations, (self.first_row[columns] + offsets)[:, None]
