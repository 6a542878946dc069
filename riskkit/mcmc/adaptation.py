"""The warm-up: adaptation of both updates in growing windows, as in Stan."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
from emcee import State

from riskkit.arrays import Floats
from riskkit.mcmc import preconditioning
from riskkit.mcmc.chains import ChainBatch
from riskkit.mcmc.moves import MAX_LEAPFROG_STEPS, BatchMove, GibbsUpdate, HamiltonianUpdate

WINDOW_LENGTHS = (10, 20, 40, 100)  # the last is run only if a hyperparameter mixes slowly
FINAL_WINDOW_LENGTH = 20  # adapts the step size alone
TARGET_ACCEPTANCE = 0.8
_SLOW_MIXING_SCALE_PRODUCT = 1.8
_INITIAL_STEP_SIZE = 0.2
_STEP_SIZE_LEARNING_RATE = 2
_STEP_SIZE_BURN_IN_DIVISOR = 3  # the first third of a window's step sizes is not averaged
_STATE_BURN_IN_DIVISOR = 5  # the first fifth of a window's states is discarded
_TRAJECTORY_LENGTH_PER_SD = 1.8
_MIN_EXCESS_SCALE = 0.1
_SWEEPS_PER_EXCESS_SCALE = 4
_MIN_SWEEPS = 2
_MAX_SWEEPS = 16
# The fallback for a stiff posterior, whose density is nearly discontinuous.
_MIN_STIFF_STEP_COUNT = 2 * MAX_LEAPFROG_STEPS
_STIFF_LEAPFROG_STEPS = 16
_STIFF_SWEEPS = 100
_STIFF_STEP_SCALE = 0.8


def create_hamiltonian_update(batches: Sequence[ChainBatch]) -> HamiltonianUpdate:
    """Return an update that is preconditioned by the Fisher information at the initial states."""
    by_batch = [(batch.effects, *batch.compute_derivatives()) for batch in batches]
    effects, gradient, information = (
        np.concatenate(arrays, axis=-1).mean(axis=-1) for arrays in zip(*by_batch, strict=True)
    )
    batch = batches[0]
    factor = np.eye(len(batch.state), batch.hyperparameter_count) / np.sqrt(batch.participant_count)
    reparameterization = preconditioning.create_reparameterization(effects, gradient, information)
    return HamiltonianUpdate(reparameterization, factor, _INITIAL_STEP_SIZE)


def adapt_updates(
    move: BatchMove, hamiltonian: HamiltonianUpdate, gibbs: GibbsUpdate, chain: Iterator[State]
) -> None:
    """Take the warm-up's steps from `chain`, and adapt the updates of `move` in place."""
    batch = move.batches[0]
    scale_products = np.ones(1)
    for length in WINDOW_LENGTHS:
        is_last = length == WINDOW_LENGTHS[-1]
        if (
            is_last
            and hamiltonian.trajectory_length > _MIN_STIFF_STEP_COUNT * hamiltonian.step_size
        ):
            _prefer_gibbs_sweeps(hamiltonian, gibbs)
            break
        if is_last and scale_products.max() < _SLOW_MIXING_SCALE_PRODUCT:
            break
        states = _adapt_step_size(move, hamiltonian, islice(chain, length))
        _adapt_reparameterization(hamiltonian, batch, states)
        positions, gradients = _evaluate_positions(hamiltonian, batch, states)
        mass = preconditioning.estimate_mass_matrix(
            positions, gradients, batch.hyperparameter_count
        )
        hamiltonian.inverse_mass_factor = mass.inverse_factor
        hamiltonian.trajectory_length = _TRAJECTORY_LENGTH_PER_SD * mass.max_sd
        scale_products = mass.scale_products
        _adapt_sweeps(gibbs, scale_products[-batch.term_count :])
    _adapt_step_size(move, hamiltonian, islice(chain, FINAL_WINDOW_LENGTH))


def _prefer_gibbs_sweeps(hamiltonian: HamiltonianUpdate, gibbs: GibbsUpdate) -> None:
    """Shift the effort to Metropolis updates, whose step size does not depend on the curvature.

    Choices that are practically deterministic, as at very high stakes, make the posterior stiff.
    """
    hamiltonian.max_step_count = _STIFF_LEAPFROG_STEPS
    gibbs.sweep_count = _STIFF_SWEEPS
    gibbs.step_scale = _STIFF_STEP_SCALE
    gibbs.term_probabilities = None


def _adapt_step_size(
    move: BatchMove, hamiltonian: HamiltonianUpdate, window: Iterator[State]
) -> list[Floats]:
    """Robbins-Monro iteration with Polyak averaging. Return the batches' states in the window."""
    states = []
    log_step_sizes = []
    update_index = move.updates.index(hamiltonian)
    for iteration, state in enumerate(window, 1):
        acceptance = np.mean([results[update_index] for results in move.last_results])
        error = acceptance - TARGET_ACCEPTANCE
        hamiltonian.step_size *= np.exp(_STEP_SIZE_LEARNING_RATE * error / np.sqrt(iteration))
        log_step_sizes.append(np.log(hamiltonian.step_size))
        states += np.split(state.coords, len(move.batches))
    averaged = log_step_sizes[len(log_step_sizes) // _STEP_SIZE_BURN_IN_DIVISOR :]
    hamiltonian.step_size = float(np.exp(np.mean(averaged)))
    return states[len(states) // _STATE_BURN_IN_DIVISOR :]


def _adapt_reparameterization(
    hamiltonian: HamiltonianUpdate, batch: ChainBatch, states: Sequence[Floats]
) -> None:
    effects = []
    gradients = []
    for coords in states:
        batch.load(coords)
        effects.append(batch.effects.copy())
        gradients.append(batch.compute_derivatives()[0])
    hamiltonian.reparameterization = preconditioning.estimate_reparameterization(
        np.concatenate(effects, axis=-1), np.concatenate(gradients, axis=-1)
    )
    positions, _ = _evaluate_positions(hamiltonian, batch, states)
    hyperparameters, z = np.split(positions, [batch.hyperparameter_count])
    coefficients = preconditioning.estimate_log_scales(
        hyperparameters[-batch.term_count :],
        z.reshape(batch.participant_count, batch.term_count, -1),
    )
    hamiltonian.reparameterization = hamiltonian.reparameterization._replace(
        log_scale_coefficients=coefficients
    )


def _evaluate_positions(
    hamiltonian: HamiltonianUpdate, batch: ChainBatch, states: Sequence[Floats]
) -> Floats:
    """Return positions and gradients, of shape (2, state, draws)."""
    results = []
    for coords in states:
        batch.load(coords)
        results.append(hamiltonian.evaluate_position(batch))
    return np.concatenate(results, axis=-1)


def _adapt_sweeps(gibbs: GibbsUpdate, sd_scale_products: Floats) -> None:
    """A heuristic: update most often the terms whose population SD mixes slowly."""
    weights = np.maximum(sd_scale_products**2 - 1, _MIN_EXCESS_SCALE) ** 2
    gibbs.term_probabilities = weights / weights.sum()
    sweep_count = _SWEEPS_PER_EXCESS_SCALE * np.sqrt(weights.sum())
    gibbs.sweep_count = int(np.clip(sweep_count, _MIN_SWEEPS, _MAX_SWEEPS))
