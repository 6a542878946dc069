"""The hierarchical posterior and its gradient in partially non-centred coordinates.

Each participant's likelihood has a Gaussian approximation with precision H and natural mean h.
Given the population's means m and precisions t, the effects are then approximately normal with
precision P = H + diag(t) = L L'. The sampler moves a rescaled z, where effects = L'^-1 (L^-1 (h + t
m) + z). H = 0 gives the non-centred form; see Papaspiliopoulos, Roberts and Sköld (2007) for
partial non-centring. The approximation affects the efficiency, never the stationary distribution.
"""

from typing import NamedTuple

import numpy as np

from riskkit.arrays import Floats
from riskkit.kernels.algebra import invert_cholesky, multiply_lower, multiply_upper
from riskkit.kernels.elementary import exp, log
from riskkit.kernels.hierarchy import (
    HALF_NORMAL,
    NORMAL,
    UNIFORM,
    Hierarchy,
    TargetDensity,
    evaluate_hyperprior,
    evaluate_participant,
    fill_population_mean,
)
from riskkit.kernels.jit import inline, inline_before_typing, inner
from riskkit.kernels.lanes import LaneArray, Lanes, splat, view
from riskkit.kernels.layout import LikelihoodWorkspace, allocate_buffers
from riskkit.kernels.likelihood import GRADIENT


class Reparameterization(NamedTuple):
    precisions: Floats  # (participants, terms, terms) H
    natural_means: Floats  # (participants, terms) h
    # (participants, terms, 2): the sampled coordinate is z / exp(a + b * the unconstrained SD).
    # This follows effects that spread over a plateau of their likelihood, which a Gaussian cannot.
    log_scale_coefficients: Floats


class DensityWorkspace(NamedTuple):
    """Buffers of `evaluate_density`. The last axis of each is the lanes."""

    # By hyperparameter:
    constrained_gradient: Floats  # by the constrained value
    unconstrained_gradient: Floats  # the terms that depend on the unconstrained value directly
    transform_slopes: Floats  # of the constrained value by the unconstrained one
    # By term, for the current participant:
    population_mean: Floats  # m
    population_precision: Floats  # t
    conditional_mean: Floats  # L^-1 (h + t m), then P^-1 (h + t m)
    inverse_factor: Floats  # (terms, terms) L^-1
    scales: Floats  # z over the sampled coordinate
    z: Floats
    negative_prior_gradient: Floats  # t (effects - m)
    newton_step: Floats  # P^-1 times the gradient by the effects


def allocate_density_workspace(hierarchy: Hierarchy) -> DensityWorkspace:
    hyperparameter_count = len(hierarchy.prior_families)
    term_count = len(hierarchy.term_coordinates)
    buffers = allocate_buffers(
        constrained_gradient=(hyperparameter_count,),
        unconstrained_gradient=(hyperparameter_count,),
        transform_slopes=(hyperparameter_count,),
        population_mean=(term_count,),
        population_precision=(term_count,),
        conditional_mean=(term_count,),
        inverse_factor=(term_count, term_count),
        scales=(term_count,),
        z=(term_count,),
        negative_prior_gradient=(term_count,),
        newton_step=(term_count,),
    )
    return DensityWorkspace(**buffers)


def unconstrain_hyperparameters(hierarchy: Hierarchy, values: Floats) -> Floats:
    """Map hyperparameters of shape (hyperparameters, lanes) to the real line, by log or logit."""
    unconstrained = values.copy()
    is_positive = hierarchy.prior_families == HALF_NORMAL
    unconstrained[is_positive] = np.log(values[is_positive])
    is_bounded = hierarchy.prior_families == UNIFORM
    lower, upper = hierarchy.prior_arguments[is_bounded].T[..., None]
    unconstrained[is_bounded] = np.log((values[is_bounded] - lower) / (upper - values[is_bounded]))
    return unconstrained


@inline
def _constrain_hyperparameter(
    hierarchy: Hierarchy, index: int, x: Lanes
) -> tuple[Lanes, Lanes, Lanes]:
    """Return the constrained value, its derivative by `x`, and the derivative of that one's log."""
    family = hierarchy.prior_families[index]
    if family == NORMAL:
        return x, splat(1.0), splat(0.0)
    exp_x = exp(x)
    if family == HALF_NORMAL:
        return exp_x, exp_x, splat(1.0)
    if family == UNIFORM:
        lower = hierarchy.prior_arguments[index, 0]
        width = hierarchy.prior_arguments[index, 1] - lower
        complement = 1.0 / (1.0 + exp_x)
        distance = width * exp_x * complement
        return lower + distance, distance * complement, 2.0 * complement - 1.0
    return splat(np.nan), splat(np.nan), splat(np.nan)


@inline
def _fill_population_precision(population_sds: LaneArray, precision: Floats) -> None:
    for term in range(len(precision)):
        view(precision)[term] = 1.0 / (population_sds[term] * population_sds[term])


@inner
def _condition_participant(
    hierarchy: Hierarchy,
    transform: Reparameterization,
    participant: int,
    state: LaneArray,
    unconstrained_sds: LaneArray,
    buffers: DensityWorkspace,
) -> None:
    """Fill population_mean, inverse_factor, scales, and conditional_mean with L^-1 (h + t m)."""
    size = len(buffers.population_mean)
    mean = view(buffers.population_mean)
    precision = view(buffers.population_precision)
    matrix = view(buffers.inverse_factor)
    conditional_mean = view(buffers.conditional_mean)
    fill_population_mean(hierarchy, participant, state, mean)
    for row in range(size):
        for column in range(row):
            matrix[row, column] = transform.precisions[participant, row, column]
        matrix[row, row] = transform.precisions[participant, row, row] + precision[row]
        conditional_mean[row] = (
            transform.natural_means[participant, row] + precision[row] * mean[row]
        )
        intercept = transform.log_scale_coefficients[participant, row, 0]
        slope = transform.log_scale_coefficients[participant, row, 1]
        view(buffers.scales)[row] = exp(intercept + slope * unconstrained_sds[row])
    invert_cholesky(matrix, size)
    multiply_lower(matrix, conditional_mean, conditional_mean, size)


@inline_before_typing
def transform_effects(
    hierarchy: Hierarchy,
    transform: Reparameterization,
    state: Floats,
    position: Floats,
    buffers: DensityWorkspace,
) -> None:
    """Solve for the participants' part of `position`. Its hyperparameters must be set."""
    hyperparameter_count = len(hierarchy.prior_families)
    size = len(hierarchy.term_coordinates)
    first_sd = hyperparameter_count - size
    inverse = view(buffers.inverse_factor)
    _fill_population_precision(view(state[first_sd:]), buffers.population_precision)
    for participant in range(len(hierarchy.participant_design)):
        offset = hyperparameter_count + participant * size
        solution = view(position[offset:])
        _condition_participant(
            hierarchy, transform, participant, view(state), view(position[first_sd:]), buffers
        )
        for row in range(size - 1, -1, -1):  # back substitution
            remainder = view(state)[offset + row]
            for column in range(row + 1, size):
                remainder -= inverse[column, row] * solution[column]
            solution[row] = remainder / inverse[row, row]
        for term in range(size):
            z = solution[term] - view(buffers.conditional_mean)[term]
            solution[term] = z / view(buffers.scales)[term]


@inline_before_typing
def evaluate_density(
    target: TargetDensity,
    transform: Reparameterization,
    position: Floats,
    workspace: LikelihoodWorkspace,
    buffers: DensityWorkspace,
    gradient: Floats,
    state: Floats,
    log_likelihoods: Floats,
) -> Lanes:
    """Return the log density at `position`, with the Jacobian of the transformation.

    Store its `gradient`, the corresponding `state`, and the participants' `log_likelihoods`.
    """
    hierarchy = target.hierarchy
    hyperparameter_count = len(hierarchy.prior_families)
    size = len(hierarchy.term_coordinates)
    first_sd = hyperparameter_count - size
    total = splat(0.0)
    for index in range(hyperparameter_count):
        value, slope, log_slope_gradient = _constrain_hyperparameter(
            hierarchy, index, view(position)[index]
        )
        log_prior, prior_gradient = evaluate_hyperprior(hierarchy, index, value)
        view(state)[index] = value
        view(buffers.transform_slopes)[index] = slope
        view(buffers.unconstrained_gradient)[index] = log_slope_gradient
        view(buffers.constrained_gradient)[index] = prior_gradient
        total += log_prior + log(slope)
    population_sds = view(state[first_sd:])
    _fill_population_precision(population_sds, buffers.population_precision)
    inverse = view(buffers.inverse_factor)
    conditional_mean = view(buffers.conditional_mean)
    scales = view(buffers.scales)
    negative_prior_gradient = view(buffers.negative_prior_gradient)
    for participant in range(len(log_likelihoods)):
        offset = hyperparameter_count + participant * size
        effects = view(state[offset:])
        effect_gradient = view(gradient[offset:])
        _condition_participant(
            hierarchy, transform, participant, view(state), view(position[first_sd:]), buffers
        )
        for term in range(size):
            view(buffers.z)[term] = view(position)[offset + term] * scales[term]
            effects[term] = conditional_mean[term] + view(buffers.z)[term]
        multiply_upper(inverse, effects, effects, size)
        multiply_upper(inverse, conditional_mean, conditional_mean, size)
        log_likelihood = evaluate_participant(
            target, participant, effects, workspace, GRADIENT, effect_gradient, inverse
        )
        view(log_likelihoods)[participant] = log_likelihood
        determinant = splat(1.0)  # of the Jacobian, times the normal density's normalizer
        for term in range(size):
            residual = effects[term] - view(buffers.population_mean)[term]
            negative_prior_gradient[term] = view(buffers.population_precision)[term] * residual
            total -= 0.5 * negative_prior_gradient[term] * residual
            effect_gradient[term] -= negative_prior_gradient[term]
            determinant *= scales[term] * inverse[term, term] / population_sds[term]
        total += log_likelihood + log(determinant)
        _backpropagate(
            hierarchy, transform, participant, effects, population_sds, effect_gradient, buffers
        )
    for index in range(hyperparameter_count):
        view(gradient)[index] = (
            view(buffers.constrained_gradient)[index] * view(buffers.transform_slopes)[index]
            + view(buffers.unconstrained_gradient)[index]
        )
    return total


@inner
def _backpropagate(
    hierarchy: Hierarchy,
    transform: Reparameterization,
    participant: int,
    effects: LaneArray,
    population_sds: LaneArray,
    gradient: LaneArray,
    buffers: DensityWorkspace,
) -> None:
    """Apply the chain rule to a participant's `gradient` by the effects.

    It becomes the gradient by the sampled coordinates; the hyperparameters' gradients accumulate.
    """
    size = len(hierarchy.term_coordinates)
    first_sd = len(hierarchy.coefficient_terms)
    inverse = view(buffers.inverse_factor)
    mean = view(buffers.population_mean)
    precision = view(buffers.population_precision)
    newton_step = view(buffers.newton_step)
    z = view(buffers.z)
    hyperparameter_gradient = view(buffers.constrained_gradient)
    multiply_lower(inverse, gradient, gradient, size)
    multiply_upper(inverse, gradient, newton_step, size)
    for term in range(size):
        # The derivative by t: directly, through the conditional mean, and through L and det L.
        residual = effects[term] - mean[term]
        shrinkage = mean[term] - view(buffers.conditional_mean)[term]
        precision_gradient = newton_step[term] * shrinkage - 0.5 * residual * residual
        partial_sum = splat(0.0)
        for row in range(term, size):
            entry = inverse[row, term]
            factor_term = z[row] * (partial_sum + 0.5 * entry * gradient[row])
            precision_gradient -= entry * (factor_term + 0.5 * entry)
            partial_sum += entry * gradient[row]
        log_sd_gradient = -2.0 * precision[term] * precision_gradient - 1.0
        hyperparameter_gradient[first_sd + term] += log_sd_gradient / population_sds[term]
    for term in range(size):
        scale_slope = transform.log_scale_coefficients[participant, term, 1]
        log_scale_gradient = z[term] * gradient[term] + 1.0
        view(buffers.unconstrained_gradient)[first_sd + term] += scale_slope * log_scale_gradient
        gradient[term] *= view(buffers.scales)[term]
    for k in range(first_sd):
        term = hierarchy.coefficient_terms[k]
        mean_gradient = (
            view(buffers.negative_prior_gradient)[term] + precision[term] * newton_step[term]
        )
        hyperparameter_gradient[k] += hierarchy.participant_design[participant, k] * mean_gradient
