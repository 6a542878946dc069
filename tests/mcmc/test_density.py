"""The compiled log density and its gradient, against a reference implementation in NumPy."""

from typing import NamedTuple

import numpy as np
import pytest
from scipy.special import expit

from riskkit.arrays import Floats
from riskkit.kernels.hamiltonian import run_trajectory
from riskkit.kernels.lanes import LANES
from riskkit.kernels.reparameterization import unconstrain_hyperparameters
from riskkit.mcmc.chains import ChainBatch
from tests import oracle


class Endpoint(NamedTuple):
    """The end of a trajectory. The first axis of each array is the chain."""

    positions: Floats
    momenta: Floats
    gradients: Floats
    log_acceptance_ratios: Floats


@pytest.fixture(scope="module")
def prior_draws(study):
    return study.draw_studies(LANES, np.random.default_rng(2))


@pytest.fixture(scope="module")
def initial_states(prior_draws):
    hyperparameters, effects, _ = prior_draws
    return np.hstack([hyperparameters, effects.reshape(LANES, -1)])


@pytest.fixture(scope="module")
def chose_b(prior_draws):
    _, _, choices_by_study = prior_draws
    return choices_by_study[0]


@pytest.fixture
def batch(create_target, initial_states, chose_b):
    batch = ChainBatch(create_target(chose_b))
    batch.load(initial_states)
    np.random.default_rng(3).standard_normal(out=batch.trajectory.momentum)
    return batch


def split_state(study, state):
    hyperparameters, effects = np.split(state, [len(study.hyperpriors)])
    return hyperparameters, effects.reshape(-1, study.term_count)


def compute_log_prior(study, hyperparameters, effects):
    means, sds = study.compute_population_moments(hyperparameters)
    log_density = np.sum(-0.5 * ((effects - means) / sds) ** 2 - np.log(sds))
    for prior, value in zip(study.hyperpriors, hyperparameters, strict=True):
        log_density += prior.compute_log_density(value)
    return log_density


def transform_position(study, reparameterization, position):
    """Return the hyperparameters and effects at a sampled position, and the log Jacobian."""
    unconstrained, z = split_state(study, position)
    hyperparameters = unconstrained.copy()
    log_jacobian = 0.0
    for index, (prior, x) in enumerate(zip(study.hyperpriors, unconstrained, strict=True)):
        if prior.family == "half_normal":
            hyperparameters[index] = np.exp(x)
            log_jacobian += x
        elif prior.family == "uniform":
            hyperparameters[index] = prior.a + (prior.b - prior.a) * expit(x)
            log_jacobian += np.log(expit(x) * expit(-x))
    means, sds = study.compute_population_moments(hyperparameters)
    precisions = reparameterization.precisions + np.diag(sds[0] ** -2)
    cholesky_factors = np.linalg.cholesky(precisions)
    natural_means = reparameterization.natural_means + means / sds**2
    intercepts, slopes = np.moveaxis(reparameterization.log_scale_coefficients, -1, 0)
    log_scales = intercepts + slopes * unconstrained[-study.term_count :]
    deviations = cholesky_factors @ (z * np.exp(log_scales))[..., None]
    effects = np.linalg.solve(precisions, natural_means[..., None] + deviations)[..., 0]
    log_jacobian += log_scales.sum() - np.linalg.slogdet(cholesky_factors).logabsdet.sum()
    return hyperparameters, effects, log_jacobian


def integrate_trajectory(batch, hamiltonian, step_count):
    """Run `step_count` leapfrog steps from the batch's state and momentum, and accept them."""
    trajectory = batch.trajectory
    unconstrained = unconstrain_hyperparameters(batch.target.hierarchy, batch.hyperparameters)
    trajectory.position[: batch.hyperparameter_count] = unconstrained
    trajectory.step_sizes[:] = 0.1
    trajectory.log_uniforms[:] = -np.inf
    run_trajectory(
        batch.target,
        hamiltonian.reparameterization,
        hamiltonian.inverse_mass_factor,
        step_count,
        batch.state,
        batch.log_likelihood_cache,
        trajectory,
        batch.workspace,
        batch.density_workspace,
    )
    return Endpoint(
        positions=trajectory.position.T.copy(),
        momenta=trajectory.momentum.T.copy(),
        gradients=trajectory.gradient.T.copy(),
        log_acceptance_ratios=trajectory.log_acceptance_ratios[0].copy(),
    )


def test_log_posterior_matches_oracle(study, batch, initial_states, chose_b):
    for state, actual in zip(initial_states, batch.compute_log_posterior(), strict=True):
        hyperparameters, effects = split_state(study, state)
        strata = study.tabulate_params(effects).to_dict("records")
        log_b, log_a = np.hstack(
            [oracle.compute_log_probabilities(study.model, study.pairs, row) for row in strata]
        )
        log_likelihood = np.where(chose_b, log_b, log_a).sum()
        expected = log_likelihood + compute_log_prior(study, hyperparameters, effects)
        assert actual == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("with_jacobian", [True, False])
def test_trajectory_matches_reference_density_only_with_jacobian(
    study, hamiltonian, batch, chose_b, with_jacobian
):
    reparameterization = hamiltonian.reparameterization

    def compute_log_density(positions):
        transformed = [transform_position(study, reparameterization, row) for row in positions]
        hyperparameters, effects, log_jacobians = map(np.array, zip(*transformed, strict=True))
        log_density = study.compute_log_likelihood(effects, chose_b)
        for index in range(len(positions)):
            log_density[index] += compute_log_prior(study, hyperparameters[index], effects[index])
        return log_density + log_jacobians if with_jacobian else log_density

    start = integrate_trajectory(batch, hamiltonian, 0)
    end = integrate_trajectory(batch, hamiltonian, 5)
    kinetic_change = 0.5 * (end.momenta**2 - start.momenta**2).sum(axis=1)
    actual_change = end.log_acceptance_ratios + kinetic_change
    expected_change = compute_log_density(end.positions) - compute_log_density(start.positions)
    assert np.allclose(actual_change, expected_change, rtol=0, atol=1e-8) == with_jacobian

    steps = 1e-5 * np.eye(end.positions.shape[1])
    central_differences = [
        (compute_log_density(position + steps) - compute_log_density(position - steps)) / 2e-5
        for position in end.positions
    ]
    assert np.allclose(end.gradients, central_differences, rtol=1e-6, atol=1e-6) == with_jacobian

    for position, state in zip(end.positions, batch.state.T, strict=True):
        hyperparameters, effects, _ = transform_position(study, reparameterization, position)
        assert state == pytest.approx(np.r_[hyperparameters, effects.ravel()], abs=1e-10)


def test_trajectory_is_reversible(hamiltonian, batch, initial_states):
    integrate_trajectory(batch, hamiltonian, 8)
    assert np.abs(batch.state.T - initial_states).max() > 0.1
    batch.trajectory.momentum[:] *= -1
    integrate_trajectory(batch, hamiltonian, 8)
    assert np.allclose(batch.state.T, initial_states, rtol=0, atol=1e-8)
