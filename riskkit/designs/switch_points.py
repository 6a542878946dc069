"""The parameter values at which the preferred gamble of a pair changes."""

from dataclasses import replace

import numpy as np

from riskkit.arrays import Floats
from riskkit.data.blocks import PairBlocks
from riskkit.data.gambles import ChoiceSet
from riskkit.models.responses import BIAS
from riskkit.parallel import map_threads, split_range
from riskkit.populations.planning import Population

_GRID_SIZE = 48
_BISECTION_STEPS = 20
_BATCH_SIZE = 5000  # pairs
_INDIFFERENCE_TOLERANCE = 1e-10


def find_switch_points(population: Population, pairs: ChoiceSet, name: str) -> Floats:
    """For each pair, return the value of `name` at which the median participant is indifferent.

    A grid over the default bounds brackets the root nearest to the median, and bisection refines
    it. A pair without a root gets NaN.
    """
    model = population.model
    spec = model.get_spec(name)
    (index,) = population.get_indices([name])
    median = np.median(population.points, axis=0)
    bias = model.setting(BIAS.name, population.decode(median))
    grid = spec.create_grid(_GRID_SIZE)
    if not model.components.standardization.rescales_outcomes:  # the others preserve preferences
        population = replace(population, model=replace(model, standardization=None, context=None))

    def create_points(coordinates: Floats) -> Floats:
        points = np.tile(median, (len(coordinates), 1))
        points[:, index] = coordinates
        return points

    def find_roots(rows: slice) -> Floats:
        x = pairs.outcomes[rows]
        p = pairs.probabilities[rows]
        predictor = population.create_predictor(PairBlocks.from_arrays(x, p))
        advantage = predictor.predict(create_points(grid)).linear_predictor - bias
        is_decided = np.abs(advantage) > _INDIFFERENCE_TOLERANCE
        changes_sign = (advantage[1:] > 0) != (advantage[:-1] > 0)
        is_bracket = changes_sign & (is_decided[1:] | is_decided[:-1])
        bracketed = np.flatnonzero(is_bracket.any(axis=0))
        roots = np.full(len(x), np.nan)
        if not bracketed.size:
            return roots
        distance = np.abs((grid[1:] + grid[:-1]) / 2 - median[index])[:, None]
        interval = np.where(is_bracket, distance, np.inf).argmin(axis=0)[bracketed]
        lower = grid[interval]
        upper = grid[interval + 1]
        prefers_b_at_lower = advantage[interval, bracketed] > 0
        blocks = PairBlocks.from_arrays(x[bracketed], p[bracketed], block_size=1)
        predictor = population.create_predictor(blocks)
        for _ in range(_BISECTION_STEPS):
            middle = (lower + upper) / 2
            prediction = predictor.predict(create_points(middle), np.arange(bracketed.size))
            is_below_root = (prediction.linear_predictor[:, 0] > bias) == prefers_b_at_lower
            lower = np.where(is_below_root, middle, lower)
            upper = np.where(is_below_root, upper, middle)
        roots[bracketed] = (lower + upper) / 2
        return roots

    batches = map_threads(find_roots, split_range(len(pairs), _BATCH_SIZE))
    return spec.link.to_parameter(np.concatenate(list(batches)))
