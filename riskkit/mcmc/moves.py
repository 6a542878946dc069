"""Hamiltonian and Metropolis-within-Gibbs updates, and the emcee move that applies them.

Unlike in emcee's ensemble moves, each walker is an independent chain.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from emcee import State
from emcee.moves import Move

from riskkit.arrays import Bools, Floats
from riskkit.kernels.gibbs import SweepVariates, run_sweeps
from riskkit.kernels.hamiltonian import run_trajectory
from riskkit.kernels.lanes import LANES
from riskkit.kernels.layout import allocate_lanes
from riskkit.kernels.reparameterization import Reparameterization, unconstrain_hyperparameters
from riskkit.mcmc.chains import ChainBatch

MAX_LEAPFROG_STEPS = 128
_GOLDEN_FRACTION = (5**0.5 - 1) / 2
# The step size is multiplied by min(_MAX_STEP_JITTER, _STEP_JITTER_SCALE * sqrt(uniform)). The
# occasional small step lets a chain leave a region of high curvature.
_MAX_STEP_JITTER = 1.25
_STEP_JITTER_SCALE = 2
_MIN_LOG_ACCEPTANCE = -700  # also replaces NaN, from a divergent trajectory
_TERMS_PER_PROPOSAL = 2  # at most; a proposal that redraws more is nearly always rejected
_SEED_WORDS = 4


@dataclass(eq=False)
class HamiltonianUpdate:
    """Hamiltonian Monte Carlo with jittered step size and length (Neal, 2011)."""

    reparameterization: Reparameterization
    inverse_mass_factor: Floats  # (state, hyperparameters); see riskkit.kernels.hamiltonian
    step_size: float
    trajectory_length: float = 2.0
    max_step_count: int = MAX_LEAPFROG_STEPS

    def __call__(self, batch: ChainBatch, rng: np.random.Generator) -> Floats:
        """Update the chains; return their acceptance probabilities."""
        # A low-discrepancy sequence gives all batches the same length, so no thread waits.
        batch.trajectory_count += 1
        length_jitter = 0.5 + batch.trajectory_count * _GOLDEN_FRACTION % 1
        mean_step_count = min(self.trajectory_length / self.step_size, self.max_step_count)
        step_jitter = np.minimum(_MAX_STEP_JITTER, _STEP_JITTER_SCALE * np.sqrt(rng.random(LANES)))
        trajectory = batch.trajectory
        trajectory.step_sizes[0] = self.step_size * step_jitter
        trajectory.log_uniforms[0] = -rng.standard_exponential(LANES)
        rng.standard_normal(out=trajectory.momentum)
        self._integrate(batch, int(np.ceil(mean_step_count * length_jitter)))
        return np.exp(np.fmin(np.fmax(trajectory.log_acceptance_ratios[0], _MIN_LOG_ACCEPTANCE), 0))

    def evaluate_position(self, batch: ChainBatch) -> tuple[Floats, Floats]:
        """Return the state in the sampled coordinates, and the log density's gradient there."""
        batch.trajectory.log_uniforms[0] = np.inf  # rejects, so that the state is unchanged
        self._integrate(batch, 0)
        return batch.trajectory.position.copy(), batch.trajectory.gradient.copy()

    def _integrate(self, batch: ChainBatch, step_count: int) -> None:
        unconstrained = unconstrain_hyperparameters(batch.target.hierarchy, batch.hyperparameters)
        batch.trajectory.position[: batch.hyperparameter_count] = unconstrained
        run_trajectory(
            batch.target,
            self.reparameterization,
            self.inverse_mass_factor,
            step_count,
            batch.state,
            batch.log_likelihood_cache,
            batch.trajectory,
            batch.workspace,
            batch.density_workspace,
        )
        batch.is_cache_valid = True


@dataclass(eq=False)
class GibbsUpdate:
    """Metropolis-within-Gibbs: each participant given the population, then the hyperparameters."""

    sweep_count: int = 2
    term_probabilities: Floats | None = None  # of being redrawn; by default equal
    step_scale: float = 2.5  # a proposal's step size is min(1, this * uniform)

    def __call__(self, batch: ChainBatch, rng: np.random.Generator) -> None:
        shape = self.sweep_count, batch.participant_count, 1, LANES
        terms = rng.choice(
            batch.term_count, (_TERMS_PER_PROPOSAL, *shape), p=self.term_probabilities
        )
        is_redrawn = (terms == np.arange(batch.term_count)[:, None]).any(axis=0)
        step_sizes = is_redrawn * np.minimum(1, self.step_scale * rng.random(shape))
        innovations = rng.standard_normal((self.sweep_count, *batch.state.shape))
        sd_rows = slice(batch.hyperparameter_count - batch.term_count, batch.hyperparameter_count)
        innovations[:, sd_rows] = rng.chisquare(
            batch.participant_count, innovations[:, sd_rows].shape
        )
        test_count = batch.hyperparameter_count + batch.participant_count
        log_uniforms = -rng.standard_exponential((self.sweep_count, test_count, LANES))
        run_sweeps(
            batch.target,
            batch.state,
            batch.compute_log_likelihoods(),
            SweepVariates(
                step_sizes.reshape(self.sweep_count, -1, LANES), innovations, log_uniforms
            ),
            batch.workspace,
            allocate_lanes(batch.term_count),
            allocate_lanes(batch.term_count),
        )


type Update = Callable[[ChainBatch, np.random.Generator], Any]


class BatchMove(Move):
    """An emcee move that applies `updates` in turn to each batch of chains.

    Each batch gets its own random stream, so `map_function` may run them on any threads.
    """

    def __init__(
        self,
        batches: Sequence[ChainBatch],
        updates: Sequence[Update],
        map_function: Callable[..., Iterable] = map,
    ) -> None:
        self.batches = batches
        self.updates = updates
        self.map_function = map_function
        self.last_results: list[list[Any]] = []  # by batch, what each update returned

    def get_coords(self) -> Floats:
        return np.concatenate([batch.state.T for batch in self.batches])

    def compute_log_posterior(self, coords: Floats) -> Floats:
        for batch, rows in zip(self.batches, np.split(coords, len(self.batches)), strict=True):
            batch.load(rows)
        return np.concatenate([batch.compute_log_posterior() for batch in self.batches])

    def propose(self, model: Any, state: State) -> tuple[State, Bools]:
        seeds = model.random.randint(2**32, size=(len(self.batches), _SEED_WORDS), dtype=np.uint32)
        rows = state.coords.reshape(len(self.batches), LANES, -1)
        self.last_results = list(self.map_function(self._update_batch, self.batches, rows, seeds))
        coords = self.get_coords()
        log_prob = np.concatenate([batch.compute_log_posterior() for batch in self.batches])
        return State(coords, log_prob=log_prob), (coords != state.coords).any(axis=1)

    def _update_batch(self, batch: ChainBatch, coords: Floats, seed: Any) -> list[Any]:
        batch.load(coords)
        rng = np.random.default_rng(seed)
        return [update(batch, rng) for update in self.updates]
