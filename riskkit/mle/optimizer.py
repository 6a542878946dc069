"""The interface of the compiled optimizer."""

import numpy as np

from riskkit.arrays import Floats, Ints
from riskkit.kernels.jit import as_kernel_array
from riskkit.kernels.optimizer import (
    Maxima,
    StoppingRule,
    allocate_optimizer_workspace,
    maximize_rows,
)
from riskkit.likelihood.binary import Likelihood
from riskkit.models.predictor import broadcast_indices
from riskkit.parallel import map_threads, split_range

MAX_STEPS = 300
_MAX_BATCH_SIZE = 64
_MIN_BATCH_COUNT = 16


def maximize(
    likelihood: Likelihood,
    strata: Ints,
    starts: Floats,
    box: Floats,
    tolerance: float,
    penalties: Floats | None = None,
) -> Maxima:
    """Return each stratum's best local maximum. This is serial, and releases the GIL.

    `starts` has shape (starts, coordinates) and `box` (coordinates, 2); either may have a first
    axis of strata. A start stops when its next step predicts a gain below `tolerance`. A row (a, b)
    of `penalties` subtracts (a'x - b)**2 / 2 from its stratum's log-likelihood.
    """
    predictor = likelihood.predictor
    workspace = predictor.allocate_workspace()
    maxima = Maxima(
        points=np.full((len(strata), starts.shape[-1]), np.nan),
        log_likelihoods=np.full(len(strata), -np.inf),
        is_separated=np.zeros(len(strata), bool),
        reached_step_limit=np.zeros(len(strata), bool),
    )
    maximize_rows(
        predictor.kernel_model,
        predictor.tables,
        likelihood.counts,
        broadcast_indices(strata, len(strata)),
        as_kernel_array(np.array(starts, copy=None, ndmin=3)),
        as_kernel_array(np.array(box, copy=None, ndmin=3)),
        np.empty((1, 0)) if penalties is None else as_kernel_array(penalties),
        StoppingRule(float(tolerance), MAX_STEPS),
        workspace,
        allocate_optimizer_workspace(workspace),
        maxima,
    )
    return maxima


def maximize_in_parallel(
    likelihood: Likelihood,
    strata: Ints,
    starts: Floats,
    box: Floats,
    tolerance: float,
    penalties: Floats | None = None,
) -> Maxima:
    """`maximize` on all threads."""
    starts = np.broadcast_to(starts, (len(strata), *starts.shape[-2:]))
    box = np.broadcast_to(box, (len(strata), *box.shape[-2:]))

    def maximize_batch(rows: slice) -> Maxima:
        batch_penalties = None if penalties is None else penalties[rows]
        return maximize(
            likelihood, strata[rows], starts[rows], box[rows], tolerance, batch_penalties
        )

    batch_size = min(_MAX_BATCH_SIZE, 1 + len(strata) // _MIN_BATCH_COUNT)
    return concatenate_maxima(
        list(map_threads(maximize_batch, split_range(len(strata), batch_size)))
    )


def concatenate_maxima(batches: list[Maxima]) -> Maxima:
    return Maxima._make(map(np.concatenate, zip(*batches, strict=True)))
