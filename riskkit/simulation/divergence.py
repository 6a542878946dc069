"""`discrimination`: the Kullback-Leibler measures of Broomell and Bhatia (2014)."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from riskkit.arrays import Floats
from riskkit.display import Displayable, DisplayParts
from riskkit.intervals import estimate_mean
from riskkit.models.coordinates import Coordinates
from riskkit.models.model import Model
from riskkit.models.parameters import METADATA_COLUMNS
from riskkit.models.predictor import Predictor
from riskkit.models.preparation import validate_model
from riskkit.simulation.chunks import MAX_SIMULATED_PAIRS, MAX_SIMULATIONS, Chunk, run_chunks
from riskkit.simulation.sources import Pairs, PairSource
from riskkit.validation import validate_integer, validate_product

_CHUNK_PREDICTIONS = 120_000
_COLUMNS = ["mpd", "mpd_error", "upd", "upd_error", "prd", "prd_error"]


@dataclass(frozen=True, repr=False, eq=False)
class Discrimination(Displayable):
    """The result of `discrimination`. Divergences are in nats.

    Attributes
    ----------
    mpd, mpd_error : float
        Multivariate parameter discrimination, and its Monte Carlo error: the mean Kullback-Leibler
        divergence between the choices of two participants from the prior.
    parameters : pandas.DataFrame
        For each parameter that varies: `mpd`, when the two participants differ in it alone; `upd`,
        the mean of that and of what it adds when all the others differ too; and `prd`, which is
        1 - upd / mpd and can be negative. Each has a Monte Carlo error, `*_error`.

    Examples
    --------
    >>> prior = {"alpha": (0.5, 1.5), "theta": (1, 10)}
    >>> model, pairs = rk.expected_utility("variance"), rk.designs.holt_laury()
    >>> result = rk.discrimination(model, pairs, prior, n_draws=1000, seed=1)
    >>> np.isclose(result.parameters["upd"].sum(), result.mpd)  # so with two parameters
    np.True_
    """

    mpd: float
    mpd_error: float
    parameters: pd.DataFrame

    def _get_display_parts(self) -> DisplayParts:
        return [f"MPD {self.mpd:.4g} (Monte Carlo error {self.mpd_error:.2g}).", self.parameters]


def discrimination(
    model: Model,
    pairs: Pairs,
    prior: Mapping[str, Any] | pd.DataFrame,
    n_draws: int = 100_000,
    seed: int | None = None,
) -> Discrimination:
    """How differently two participants from a prior choose, in all and through each parameter.

    Parameters
    ----------
    pairs : ChoiceSet or generator
        A generator, such as `designs.random`, makes a new set for each draw. A set has at most
        100,000 distinct pairs.
    prior : mapping, or table with a row for each participant
        A mapping gives each parameter a uniform range, (lower, upper), or one value. From a table,
        participants are drawn at random. The measures depend strongly on the prior, and on the unit
        in which it gives theta: `theta_at_stake` does not change its meaning with alpha.
    n_draws : int
        Pairs of participants; at most 10,000,000. Multiplied by a set's distinct pairs, at most
        10,000,000,000.

    Examples
    --------
    >>> model, prior = rk.expected_utility("variance"), {"alpha": (0.5, 1.5), "theta": (1, 10)}
    >>> sets = rk.designs.random(60, seed=1), rk.designs.switching(60, seed=1)
    >>> poor, good = (rk.discrimination(model, s, prior, 2000, seed=1).parameters for s in sets)
    >>> print(good.loc["alpha", "upd"] > poor.loc["alpha", "upd"])
    True
    """
    n_draws = validate_integer("n_draws", n_draws, 2, MAX_SIMULATIONS)
    source = PairSource.from_argument(pairs)
    validate_product(
        {"n_draws": n_draws, "distinct pairs": len(source.trials)}, MAX_SIMULATED_PAIRS
    )
    is_table = isinstance(prior, pd.DataFrame)
    params = prior if isinstance(prior, pd.DataFrame) else _resolve_ranges(model, prior)
    prepared = source.prepare_model(model, params)
    coordinates, support = prepared.encode_values()  # the table's rows, or the ranges' two bounds
    varies = np.ptp(support, axis=0) > 0
    if not varies.any():
        raise ValueError("The prior must let some parameter vary; here all are constant.")
    # The parameters in which the second point differs: all, each alone, and all but each.
    singles = np.eye(len(varies), dtype=bool)[varies]
    all_masks = np.vstack([varies, singles, varies & ~singles])
    masks, mask_indices = np.unique(all_masks, axis=0, return_inverse=True)

    def simulate_chunk(chunk: Chunk) -> Floats:
        rng = np.random.default_rng(chunk.seed)
        shape = 2, len(chunk.points), 1
        if is_table:
            first, second = support[rng.integers(len(support), size=shape)]
        else:
            first, second = rng.uniform(support[0], support[1], (*shape, len(varies)))
        points = np.concatenate([first, np.where(masks, second, first)], axis=1)
        return _compute_divergences(prepared.model, coordinates, source, points, rng)

    chunk_size = 1 + _CHUNK_PREDICTIONS // (len(source.trials) * (1 + len(masks)))
    divergences = np.concatenate(
        run_chunks(simulate_chunk, np.empty((n_draws, 0)), chunk_size, seed)
    )
    joint, *partial = (divergences[:, index] for index in mask_indices.ravel())
    rows = [
        _summarize_parameter(joint, alone, without)
        for alone, without in zip(partial[: len(singles)], partial[len(singles) :], strict=True)
    ]
    index = pd.Index(np.array(coordinates.names)[varies], name="parameter")
    return Discrimination(*estimate_mean(joint), pd.DataFrame(rows, index, _COLUMNS))


def _resolve_ranges(model: Model, prior: Mapping[str, Any]) -> dict[str, Any]:
    """Return each parameter's (lower, upper); a single value gives both."""
    validate_model(model)
    ranges = dict(prior.items())
    for name in ranges.keys() - set(METADATA_COLUMNS):
        model.validate_name(name)
        interval = ranges[name] if np.ndim(ranges[name]) else [ranges[name]] * 2
        ranges[name] = model.get_spec(name).validate_range(interval, "prior", name)
    return ranges


def _compute_divergences(
    model: Model,
    coordinates: Coordinates,
    source: PairSource,
    points: Floats,
    rng: np.random.Generator,
) -> Floats:
    """Return the divergence from each draw's first point to each of its others.

    `points` has shape (draws, points, coordinates).
    """
    draw_count, point_count, coordinate_count = points.shape
    blocks, block_indices = source.draw_blocks(draw_count, rng)
    predictor = Predictor(model, coordinates, blocks)
    rows = points.reshape(-1, coordinate_count)
    prediction = predictor.predict(rows, block_indices.repeat(point_count))
    total = np.zeros((draw_count, point_count - 1))
    for by_row in (prediction.log_a, prediction.log_b):
        logs = by_row.reshape(draw_count, point_count, -1)
        expected_counts = source.trials * np.exp(logs[:, 0])
        total += np.einsum("dp,dkp->dk", expected_counts, logs[:, :1] - logs[:, 1:])
    return total


def _summarize_parameter(joint: Floats, alone: Floats, without: Floats) -> list[float]:
    upd = (joint - without + alone) / 2
    prd = prd_error = np.nan
    if (mpd := alone.mean()) > 0:
        ratio = upd.mean() / mpd
        prd = 1 - ratio
        _, prd_error = estimate_mean((upd - ratio * alone) / mpd)  # by the delta method
    return [*estimate_mean(alone), *estimate_mean(upd), prd, prd_error]
