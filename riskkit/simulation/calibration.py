"""`calibrate`: the sensitivity that gives a target consistency."""

from typing import Any

import numpy as np
from scipy.optimize import brentq

from riskkit.arrays import Floats
from riskkit.models.model import Model
from riskkit.models.predictor import Predictor
from riskkit.models.preparation import prepare_model
from riskkit.models.responses import SENSITIVITY
from riskkit.models.values import Params
from riskkit.simulation.sources import Pairs, PairSource

_GENERATED_PAIR_COUNT = 30_000
_LOG_BRACKET = (-20.0, 20.0)  # of theta at the typical stake; higher would magnify rounding errors
_TOLERANCE = 1e-10


def calibrate(
    model: Model, pairs: Pairs, params: Params, consistency: float = 0.8, *, seed: int | None = 0
) -> Any:
    """The theta at which a participant takes the likelier gamble with a given average probability.

    Parameters
    ----------
    pairs : ChoiceSet or generator
        For a generator such as `designs.random`, the average runs over 30,000 of its pairs too.
        A set has at most 100,000 distinct pairs.
    params : mapping, or table with a row for each participant
        The parameters other than theta. A table gives an array.
    consistency : float
        Above 0.5 and below 1.

    Returns
    -------
    float or array
        Theta in the unit of the amounts.

    Examples
    --------
    >>> pairs = rk.designs.holt_laury()
    >>> round(rk.calibrate(rk.expected_utility(), pairs, {"alpha": 0.8}, consistency=0.8), 2)
    0.2
    """
    if not 0.5 < consistency < 1:
        raise ValueError(
            "consistency must lie above 0.5, which is guessing, and below 1, which would take an "
            f"infinite theta; got {consistency!r}."
        )
    source = PairSource.from_argument(pairs)
    prepared = prepare_model(
        model, source.pool, params, default_stake=source.stake, ignored=[SENSITIVITY.name]
    )
    model = prepared.model
    if SENSITIVITY.name not in model.parameters:
        raise ValueError(f"There is nothing to calibrate: {model.restriction(SENSITIVITY.name)}.")
    coordinates, points = prepared.encode_values()
    column = model.parameters.index(SENSITIVITY.name)
    set_count = 1 if source.is_fixed else 1 + _GENERATED_PAIR_COUNT // len(source.trials)
    blocks, block_indices = source.draw_blocks(set_count, np.random.default_rng(seed))
    predictor = Predictor(model, coordinates, blocks)
    weights = source.trials / source.trials.sum()

    def compute_excess(log_theta: float, point: Floats) -> float:
        rows = np.tile(point, (set_count, 1))
        rows[:, column] = np.exp(log_theta)
        prediction = predictor.predict(rows, block_indices)
        modal_probabilities = np.exp(np.maximum(prediction.log_a, prediction.log_b))
        return (modal_probabilities * weights).sum() / set_count - consistency

    for point in points:
        lowest, highest = (compute_excess(bound, point) + consistency for bound in _LOG_BRACKET)
        if not lowest < consistency < highest:
            raise ValueError(
                f"No theta gives a consistency of {consistency:g}: with these pairs and parameters "
                f"it runs from {lowest:.4g} to {highest:.4g}. Equally good gambles and lapses "
                "lower the maximum, and a bias raises the minimum."
            )
        point[column] = np.exp(
            brentq(compute_excess, *_LOG_BRACKET, args=(point,), xtol=_TOLERANCE)
        )
    theta = model.in_both_units(coordinates.decode(points))[SENSITIVITY.name]
    return theta if any(map(np.ndim, prepared.values.values())) else float(theta[0])
