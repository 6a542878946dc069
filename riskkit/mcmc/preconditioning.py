"""Estimates of the reparameterization and the mass matrix from warm-up draws.

Both use the geometric mean of the draws' covariance and the gradients' inverse covariance, which
minimizes the Fisher divergence from a standard normal, as in nutpie. The last axis is the draws.
"""

from typing import NamedTuple

import numpy as np

from riskkit.arrays import Floats
from riskkit.kernels.jit import as_kernel_array
from riskkit.kernels.reparameterization import Reparameterization

_EPSILON = 1e-100  # avoids a division by zero
_MIN_EIGENVALUE_RATIO = 1e-14
_DIMENSIONS_PER_SHRINKAGE_DRAW = 4
_LOG_OFFSET = 0.02  # keeps the log of a squared residual finite
_ATTENUATION_CORRECTION = 1.2  # undoes the flattening of a slope by _LOG_OFFSET


class MassMatrixEstimate(NamedTuple):
    inverse_factor: Floats
    # By hyperparameter, sqrt(SD of its position * SD of its gradient): 1 for an independent
    # Gaussian, and larger where it mixes slowly.
    scale_products: Floats
    max_sd: float  # of the hyperparameters, in the direction that is widest under the metric


def create_reparameterization(
    effects: Floats, gradient: Floats, precisions: Floats
) -> Reparameterization:
    """Return the Gaussian approximations that have this `gradient` at `effects`."""
    natural_means = gradient + np.einsum("irs,is->ir", precisions, effects)
    no_scaling = np.zeros((*natural_means.shape, 2))
    return Reparameterization(
        as_kernel_array(precisions), as_kernel_array(natural_means), no_scaling
    )


def estimate_reparameterization(effects: Floats, gradients: Floats) -> Reparameterization:
    """Approximate each participant's likelihood, from arrays (participants, terms, draws).

    A Gaussian likelihood gives its own precision. Where a probit link flattens one side, the result
    lies between the two sides' curvatures, and mixes about twice as fast as the Fisher information.
    """
    precisions = _solve_riccati(_estimate_covariance(gradients), _estimate_covariance(effects))
    return create_reparameterization(effects.mean(axis=-1), gradients.mean(axis=-1), precisions)


def estimate_log_scales(unconstrained_sds: Floats, z: Floats) -> Floats:
    """A heuristic: regress the log scale of each z (participants, terms, draws) on its SD.

    The slopes are partially pooled over participants. Uncorrected, this change of volume is an
    energy barrier that trajectories cross slowly.
    """
    centre = unconstrained_sds.mean(axis=1)
    x = unconstrained_sds - centre[:, None]
    precision = (x * x).sum(axis=-1) + 1  # with a standard normal prior on the slope

    def compute_slopes(y: Floats) -> Floats:
        return (x * y).sum(axis=-1) / precision

    z = z - z.mean(axis=2, keepdims=True)
    residuals = z - compute_slopes(z)[..., None] * x
    squares = residuals**2 / (residuals.var(axis=2, keepdims=True) + _EPSILON)
    slopes = compute_slopes(np.log(squares + _LOG_OFFSET) / 2)
    mean_slope = slopes.mean(axis=0)
    reliability = np.maximum(0, 1 - 1 / precision / (slopes.var(axis=0) + _EPSILON))
    pooled = mean_slope + reliability * (slopes - mean_slope)
    slopes = np.clip(_ATTENUATION_CORRECTION * pooled, 0, 1)
    return as_kernel_array(np.stack([-slopes * centre, slopes], axis=-1))


def estimate_mass_matrix(
    positions: Floats, gradients: Floats, hyperparameter_count: int
) -> MassMatrixEstimate:
    """Estimate the hyperparameters' columns of the inverse mass matrix's factor."""
    centred = positions - positions.mean(axis=1, keepdims=True)
    hyperparameters, participants = np.split(centred, [hyperparameter_count])
    scale_products = np.sqrt(
        hyperparameters.std(axis=1) * gradients[:hyperparameter_count].std(axis=1)
    )
    slopes = _regress_on_hyperparameters(hyperparameters, participants)
    directions = np.vstack([np.eye(hyperparameter_count), slopes])
    covariance = _estimate_covariance(hyperparameters)
    metric = _solve_riccati(covariance, _estimate_covariance(directions.T @ gradients))
    max_variance = np.linalg.eigvals(np.linalg.solve(metric, covariance)).real.max()
    inverse_factor = directions @ _compute_matrix_power(metric, 0.5)
    return MassMatrixEstimate(inverse_factor, scale_products, float(np.sqrt(max_variance)))


def _regress_on_hyperparameters(hyperparameters: Floats, participants: Floats) -> Floats:
    """Principal-component regression, shrunk by the agreement of two halves of the chains."""
    sds = hyperparameters.std(axis=1, keepdims=True) + _EPSILON
    axes = np.linalg.eigh(_estimate_covariance(hyperparameters / sds)).eigenvectors.T / sds.T
    scores = axes @ hyperparameters

    def regress_half(half: int) -> Floats:
        x = scores[:, half::2]
        return participants[:, half::2] @ x.T / ((x**2).sum(axis=1) + _EPSILON)

    first = regress_half(0)
    second = regress_half(1)
    slopes = (first + second) / 2
    reliability = (first * second).sum(axis=0) / ((slopes**2).sum(axis=0) + _EPSILON)
    return slopes * np.maximum(reliability, 0) ** 2 @ axes


def _estimate_covariance(draws: Floats) -> Floats:
    """Return the sample covariance, shrunk toward its diagonal where the draws are few."""
    size, draw_count = draws.shape[-2:]
    centred = draws - draws.mean(axis=-1, keepdims=True)
    weight = draw_count / (draw_count + size / _DIMENSIONS_PER_SHRINKAGE_DRAW)
    return centred @ centred.swapaxes(-1, -2) / draw_count * (weight + (1 - weight) * np.eye(size))


def _solve_riccati(a: Floats, b: Floats) -> Floats:
    """Return M such that M b M = a: the geometric mean of `a` and the inverse of `b`."""
    root = _compute_matrix_power(b, 0.5)
    inverse_root = _compute_matrix_power(b, -0.5)
    return inverse_root @ _compute_matrix_power(root @ a @ root, 0.5) @ inverse_root


def _compute_matrix_power(matrix: Floats, exponent: float) -> Floats:
    values, vectors = np.linalg.eigh(matrix)
    values = np.maximum(values, _MIN_EIGENVALUE_RATIO * values[..., -1:] + _EPSILON)
    return (vectors * values[..., None, :] ** exponent) @ vectors.swapaxes(-1, -2)
