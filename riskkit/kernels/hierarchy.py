"""The density of the hierarchical model.

Each participant has one random effect for each term: a parameter's intercept, or its slope on a
within-participant contrast. The effects are independent normals, whose means are a design matrix
times coefficients. A chain's state is the hyperparameters (the coefficients, then each term's
population SD), followed by the participants' effects.
"""

from typing import NamedTuple

import numpy as np

from riskkit.arrays import Floats, Ints
from riskkit.kernels.elementary import log
from riskkit.kernels.jit import inline, inner, kernel
from riskkit.kernels.lanes import LaneArray, Lanes, splat, view, where
from riskkit.kernels.layout import ChoiceCounts, KernelModel, LikelihoodWorkspace
from riskkit.kernels.likelihood import INFORMATION, VALUE, evaluate_stratum
from riskkit.kernels.tables import Tables

PRIOR_FAMILIES = ("normal", "half_normal", "uniform")
NORMAL, HALF_NORMAL, UNIFORM = range(len(PRIOR_FAMILIES))


class Hierarchy(NamedTuple):
    stratum_offsets: Ints  # (participants + 1,) the index of each participant's first stratum
    stratum_design: Floats  # (strata, terms) the within-participant design matrix
    term_coordinates: Ints  # (terms,) the coordinate to which each term contributes
    participant_design: Floats  # (participants, coefficients) the between-participant one
    coefficient_terms: Ints  # (coefficients,) the term to whose mean each contributes
    prior_families: Ints  # (hyperparameters,)
    prior_arguments: Floats  # (hyperparameters, 2) location and scale, or lower and upper bound


class TargetDensity(NamedTuple):
    """Everything that defines the posterior."""

    model: KernelModel
    tables: Tables
    counts: ChoiceCounts
    hierarchy: Hierarchy


@inner
def evaluate_hyperprior(hierarchy: Hierarchy, index: int, value: Lanes) -> tuple[Lanes, Lanes]:
    """Return hyperparameter `index`'s unnormalized log prior density, and its derivative."""
    family = hierarchy.prior_families[index]
    if family == UNIFORM:
        lower = hierarchy.prior_arguments[index, 0]
        upper = hierarchy.prior_arguments[index, 1]
        return where((value > lower) & (value < upper), 0.0, -np.inf), splat(0.0)
    if family in (NORMAL, HALF_NORMAL):
        scale = hierarchy.prior_arguments[index, 1]
        z = (value - hierarchy.prior_arguments[index, 0]) / scale
        return -0.5 * z * z, -z / scale
    return splat(np.nan), splat(np.nan)


@inline
def fill_population_mean(
    hierarchy: Hierarchy, participant: int, state: LaneArray, mean: LaneArray
) -> None:
    """Store the mean of each of the participant's effects, given the coefficients in `state`."""
    for term in range(len(hierarchy.term_coordinates)):
        mean[term] = 0.0
    for k in range(len(hierarchy.coefficient_terms)):
        term = hierarchy.coefficient_terms[k]
        mean[term] += hierarchy.participant_design[participant, k] * state[k]


@inner
def evaluate_participant(
    target: TargetDensity,
    participant: int,
    effects: LaneArray,
    workspace: LikelihoodWorkspace,
    order: int,
    gradient: LaneArray,
    information: LaneArray,
) -> Lanes:
    """Return a participant's log-likelihood, and store its derivatives by `effects` up to `order`.

    An output of a higher order than `order` is not accessed.
    """
    hierarchy = target.hierarchy
    design = hierarchy.stratum_design
    coordinates = hierarchy.term_coordinates
    point = view(workspace.point)
    gradient_size = len(coordinates) if order > VALUE else 0
    information_size = len(coordinates) if order == INFORMATION else 0
    for row in range(gradient_size):
        gradient[row] = 0.0
        for column in range(information_size):
            information[row, column] = 0.0
    total = splat(0.0)
    first_stratum = hierarchy.stratum_offsets[participant]
    for stratum in range(first_stratum, hierarchy.stratum_offsets[participant + 1]):
        for coordinate in range(len(workspace.point)):
            point[coordinate] = 0.0
        for term in range(len(coordinates)):
            point[coordinates[term]] += design[stratum, term] * effects[term]
        total += evaluate_stratum(
            target.model, target.tables, target.counts, stratum, workspace, order
        )
        for row in range(gradient_size):
            gradient[row] += design[stratum, row] * view(workspace.gradient)[coordinates[row]]
            for column in range(information_size):
                entry = view(workspace.information)[coordinates[row], coordinates[column]]
                information[row, column] += design[stratum, row] * design[stratum, column] * entry
    return total


@kernel
def evaluate_population(
    hierarchy: Hierarchy, state: Floats, means: Floats, log_density: Floats
) -> None:
    """Store the effects' `means` (participants, terms), and the log prior density of `state`."""
    values = view(state)
    hyperparameter_count = len(hierarchy.prior_families)
    term_count = len(hierarchy.term_coordinates)
    population_sds = view(state[hyperparameter_count - term_count :])
    total = splat(0.0)
    for index in range(hyperparameter_count):
        total += evaluate_hyperprior(hierarchy, index, values[index])[0]
    for term in range(term_count):
        total -= len(means) * log(population_sds[term])
    for participant in range(len(means)):
        mean = view(means[participant])
        effects = view(state[hyperparameter_count + participant * term_count :])
        fill_population_mean(hierarchy, participant, values, mean)
        for term in range(term_count):
            z = (effects[term] - mean[term]) / population_sds[term]
            total -= 0.5 * z * z
    view(log_density)[0] = total


@kernel
def evaluate_participants(
    target: TargetDensity,
    effects: Floats,
    workspace: LikelihoodWorkspace,
    order: int,
    log_likelihoods: Floats,
    gradients: Floats,
    informations: Floats,
) -> None:
    """Store each participant's log-likelihood at `effects`, and its derivatives up to `order`."""
    for participant in range(len(effects)):
        view(log_likelihoods)[participant] = evaluate_participant(
            target,
            participant,
            view(effects[participant]),
            workspace,
            order,
            view(gradients[participant]),
            view(informations[participant]),
        )
