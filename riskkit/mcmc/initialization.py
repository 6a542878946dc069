"""Overdispersed initial states: random hyperparameters, and a Laplace draw of each participant."""

import numpy as np

from riskkit.kernels.hierarchy import UNIFORM
from riskkit.kernels.lanes import LANES
from riskkit.mcmc.chains import ChainBatch

_UNIFORM_PRIOR_FRACTIONS = (0.2, 0.8)
_NORMAL_PRIOR_Z_SCORES = (-0.7, 0.7)
_SD_FRACTIONS = (0.3, 0.95)  # of the prior's width, or of _MAX_SD_WIDTH if that is smaller
_MAX_SD_WIDTH = 1
_SCORING_STEPS = 12
_MAX_SCORING_STEP = 0.5


def initialize_chains(batch: ChainBatch, rng: np.random.Generator) -> None:
    _draw_hyperparameters(batch, rng)
    means, _ = batch.evaluate_population()
    batch.effects[:] = means
    prior_precision = np.eye(batch.term_count) / batch.population_sds.T[:, None] ** 2
    for _ in range(_SCORING_STEPS):  # Fisher scoring toward each conditional mode
        gradient, information = batch.compute_derivatives()
        gradient -= (batch.effects - means) / batch.population_sds**2
        precision = information.transpose(0, 3, 1, 2) + prior_precision
        step = np.linalg.solve(precision, gradient.transpose(0, 2, 1)[..., None])
        step = step[..., 0].transpose(0, 2, 1)
        length = np.abs(step).max(axis=1, keepdims=True)
        batch.effects += step / np.maximum(1, length / _MAX_SCORING_STEP)
    factor = np.linalg.cholesky(precision).swapaxes(-1, -2)
    z = rng.standard_normal((batch.participant_count, LANES, batch.term_count, 1))
    batch.effects += np.linalg.solve(factor, z)[..., 0].transpose(0, 2, 1)
    batch.is_cache_valid = False


def _draw_hyperparameters(batch: ChainBatch, rng: np.random.Generator) -> None:
    hierarchy = batch.target.hierarchy
    shape = batch.hyperparameters.shape
    is_uniform = hierarchy.prior_families[:, None] == UNIFORM
    a, b = hierarchy.prior_arguments.T[..., None]
    from_uniform = a + (b - a) * rng.uniform(*_UNIFORM_PRIOR_FRACTIONS, shape)
    from_normal = a + b * rng.uniform(*_NORMAL_PRIOR_Z_SCORES, shape)
    batch.hyperparameters[:] = np.where(is_uniform, from_uniform, from_normal)
    width = np.minimum(np.where(is_uniform, b - a, b), _MAX_SD_WIDTH)
    batch.population_sds[:] = (a + width * rng.uniform(*_SD_FRACTIONS, shape))[-batch.term_count :]
