"""Metropolis-within-Gibbs updates of the participants' effects and of the hyperparameters.

They cross between the modes of a participant's likelihood, which Hamiltonian trajectories rarely
do.
"""

from typing import NamedTuple

from riskkit.arrays import Floats
from riskkit.kernels.elementary import log
from riskkit.kernels.hierarchy import (
    Hierarchy,
    TargetDensity,
    evaluate_hyperprior,
    evaluate_participant,
    fill_population_mean,
)
from riskkit.kernels.jit import inline, inner, kernel
from riskkit.kernels.lanes import LaneArray, Lanes, splat, sqrt, view, where
from riskkit.kernels.layout import LikelihoodWorkspace
from riskkit.kernels.likelihood import VALUE


class SweepVariates(NamedTuple):
    """The random numbers of several sweeps. The last axis of each is the lanes."""

    step_sizes: Floats  # (sweeps, effects) from 0 (keep the effect) to 1 (redraw it)
    # (sweeps, state): standard normal; for an SD, chi-squared with a degree of freedom a
    # participant
    innovations: Floats
    log_uniforms: Floats  # (sweeps, hyperparameters + participants)


@kernel
def run_sweeps(
    target: TargetDensity,
    state: Floats,
    log_likelihoods: Floats,
    variates: SweepVariates,
    workspace: LikelihoodWorkspace,
    mean_buffer: Floats,
    proposal_buffer: Floats,
) -> None:
    """Update `state` and its `log_likelihoods`, once for each row of `variates`.

    A participant's proposal is preconditioned Crank-Nicolson (Cotter, Roberts, Stuart and White,
    2013). It leaves the population distribution invariant, so the likelihood ratio alone decides.
    """
    hierarchy = target.hierarchy
    hyperparameter_count = len(hierarchy.prior_families)
    term_count = len(hierarchy.term_coordinates)
    population_sds = view(state[hyperparameter_count - term_count :])
    current = view(log_likelihoods)
    mean = view(mean_buffer)
    proposal = view(proposal_buffer)
    for sweep in range(len(variates.innovations)):
        innovations = view(variates.innovations[sweep])
        log_uniforms = view(variates.log_uniforms[sweep])
        for participant in range(len(log_likelihoods)):
            offset = hyperparameter_count + participant * term_count
            effects = view(state[offset:])
            fill_population_mean(hierarchy, participant, view(state), mean)
            for term in range(term_count):
                step_size = view(variates.step_sizes)[sweep, participant * term_count + term]
                noise = step_size * population_sds[term] * innovations[offset + term]
                autocorrelation = sqrt(1.0 - step_size * step_size)
                proposal[term] = mean[term] + autocorrelation * (effects[term] - mean[term]) + noise
            proposed = evaluate_participant(
                target, participant, proposal, workspace, VALUE, mean, mean
            )
            log_uniform = log_uniforms[hyperparameter_count + participant]
            is_accepted = proposed - current[participant] > log_uniform
            current[participant] = where(is_accepted, proposed, current[participant])
            for term in range(term_count):
                effects[term] = where(is_accepted, proposal[term], effects[term])
        _update_hyperparameters(hierarchy, view(state), innovations, log_uniforms)


@inline
def _compute_residual(hierarchy: Hierarchy, state: LaneArray, participant: int, term: int) -> Lanes:
    offset = len(hierarchy.prior_families) + participant * len(hierarchy.term_coordinates)
    residual = state[offset + term]
    for k in range(len(hierarchy.coefficient_terms)):
        if hierarchy.coefficient_terms[k] == term:
            residual -= hierarchy.participant_design[participant, k] * state[k]
    return residual


@inner
def _update_hyperparameters(
    hierarchy: Hierarchy, state: LaneArray, innovations: LaneArray, log_uniforms: LaneArray
) -> None:
    """Propose each hyperparameter from its conditional under a flat prior; accept by its own prior.

    The conditional is normal for a coefficient. For an SD it is the root of a scaled inverse
    chi-squared, which is flat in log SD, hence the Jacobian term.
    """
    coefficient_count = len(hierarchy.coefficient_terms)
    participant_count = len(hierarchy.participant_design)
    for index in range(len(hierarchy.prior_families)):
        total = splat(0.0)
        if index < coefficient_count:
            term = hierarchy.coefficient_terms[index]
            sum_of_squares = 0.0
            for participant in range(participant_count):
                covariate = hierarchy.participant_design[participant, index]
                total += covariate * _compute_residual(hierarchy, state, participant, term)
                sum_of_squares += covariate * covariate
            noise = state[coefficient_count + term] * innovations[index] / sum_of_squares**0.5
            proposal = state[index] + total / sum_of_squares + noise
            log_ratio = splat(0.0)
        else:
            term = index - coefficient_count
            for participant in range(participant_count):
                residual = _compute_residual(hierarchy, state, participant, term)
                total += residual * residual
            proposal = sqrt(total / innovations[index])
            log_ratio = log(proposal / state[index])
        proposed_log_prior = evaluate_hyperprior(hierarchy, index, proposal)[0]
        current_log_prior = evaluate_hyperprior(hierarchy, index, state[index])[0]
        log_ratio += proposed_log_prior - current_log_prior
        state[index] = where(log_ratio > log_uniforms[index], proposal, state[index])
