"""A batch of four chains of the hierarchical posterior, one in each SIMD lane."""

import numpy as np

from riskkit.arrays import Floats
from riskkit.kernels.hamiltonian import allocate_trajectory
from riskkit.kernels.hierarchy import TargetDensity, evaluate_participants, evaluate_population
from riskkit.kernels.lanes import LANES
from riskkit.kernels.layout import allocate_lanes, allocate_workspace
from riskkit.kernels.likelihood import INFORMATION, VALUE
from riskkit.kernels.reparameterization import allocate_density_workspace


class ChainBatch:
    """The chains' states, and the buffers of one thread. Each array's last axis is the chain."""

    def __init__(self, target: TargetDensity) -> None:
        self.target = target
        self.hyperparameter_count = len(target.hierarchy.prior_families)
        self.participant_count = len(target.hierarchy.participant_design)
        self.term_count = len(target.hierarchy.term_coordinates)
        self.workspace = allocate_workspace(target.model, target.tables)
        self.density_workspace = allocate_density_workspace(target.hierarchy)
        self.trajectory = allocate_trajectory(target.hierarchy)
        self.trajectory_count = 0
        self.state = allocate_lanes(len(self.trajectory.position))
        # Views of the state.
        self.hyperparameters = self.state[: self.hyperparameter_count]
        self.population_sds = self.hyperparameters[-self.term_count :]
        self.effects = self.state[self.hyperparameter_count :].reshape(-1, self.term_count, LANES)
        # Each participant's log-likelihood, which the updates pass on to each other.
        self.log_likelihood_cache = allocate_lanes(self.participant_count)
        self.is_cache_valid = False

    def load(self, coords: Floats) -> None:
        """Set the state from four rows of emcee's coordinates."""
        self.state[:] = coords.T
        self.is_cache_valid = False

    def compute_log_likelihoods(self) -> Floats:
        if not self.is_cache_valid:
            self._evaluate_participants(VALUE, 0)
        return self.log_likelihood_cache

    def compute_derivatives(self) -> tuple[Floats, Floats]:
        """Return each participant's log-likelihood gradient and Fisher information."""
        return self._evaluate_participants(INFORMATION, self.term_count)

    def _evaluate_participants(self, order: np.integer, size: int) -> tuple[Floats, Floats]:
        gradients = allocate_lanes(self.participant_count, size)
        informations = allocate_lanes(self.participant_count, size, size)
        evaluate_participants(
            self.target,
            self.effects,
            self.workspace,
            order,
            self.log_likelihood_cache,
            gradients,
            informations,
        )
        self.is_cache_valid = True
        return gradients, informations

    def evaluate_population(self) -> tuple[Floats, Floats]:
        """Return the population mean of each effect, and the log prior density of the state."""
        means = np.empty(self.effects.shape)
        log_density = np.empty((1, LANES))
        evaluate_population(self.target.hierarchy, self.state, means, log_density)
        return means, log_density[0]

    def compute_log_posterior(self) -> Floats:
        _, log_prior = self.evaluate_population()
        return self.compute_log_likelihoods().sum(axis=0) + log_prior
