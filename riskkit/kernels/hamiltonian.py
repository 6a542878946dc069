"""One Hamiltonian Monte Carlo transition, by the leapfrog integrator (Neal, 2011).

The inverse mass matrix is F F'. The first columns of F, one for each hyperparameter, are dense
(`inverse_mass_factor`), which captures their correlation with the effects. The others are the
identity's.
"""

from typing import NamedTuple

from riskkit.arrays import Floats
from riskkit.kernels.algebra import compute_dot_product
from riskkit.kernels.hierarchy import Hierarchy, TargetDensity
from riskkit.kernels.jit import inline, inner, kernel
from riskkit.kernels.lanes import Lanes, splat, view, where
from riskkit.kernels.layout import LikelihoodWorkspace, allocate_buffers
from riskkit.kernels.reparameterization import (
    DensityWorkspace,
    Reparameterization,
    evaluate_density,
    transform_effects,
)


class Trajectory(NamedTuple):
    """The inputs, buffers and outputs of a transition. The last axis of each is the lanes."""

    step_sizes: Floats  # (1,) input
    log_uniforms: Floats  # (1,) input of the Metropolis test
    momentum: Floats  # (state,) input: standard normal
    position: Floats  # (state,) input: the unconstrained hyperparameters, at its start
    gradient: Floats  # (state,) of the log density by the position
    proposal: Floats  # (state,) the state that corresponds to the position
    proposal_log_likelihoods: Floats  # (participants,)
    log_acceptance_ratios: Floats  # (1,) output


def allocate_trajectory(hierarchy: Hierarchy) -> Trajectory:
    participant_count = len(hierarchy.participant_design)
    state_size = len(hierarchy.prior_families) + participant_count * len(hierarchy.term_coordinates)
    buffers = allocate_buffers(
        step_sizes=(1,),
        log_uniforms=(1,),
        momentum=(state_size,),
        position=(state_size,),
        gradient=(state_size,),
        proposal=(state_size,),
        proposal_log_likelihoods=(participant_count,),
        log_acceptance_ratios=(1,),
    )
    return Trajectory(**buffers)


@inner
def _kick(
    inverse_mass_factor: Floats, gradient: Floats, momentum: Floats, step_size: Lanes
) -> None:
    """Add `step_size` * F' `gradient` to `momentum`."""
    state_size, hyperparameter_count = inverse_mass_factor.shape
    for j in range(state_size):
        increment = step_size * view(gradient)[j]
        for k in range(hyperparameter_count):
            view(momentum)[k] += inverse_mass_factor[j, k] * increment
        if j >= hyperparameter_count:
            view(momentum)[j] += increment


@inner
def _drift(
    inverse_mass_factor: Floats, momentum: Floats, position: Floats, step_size: Lanes
) -> None:
    """Add `step_size` * F `momentum` to `position`."""
    state_size, hyperparameter_count = inverse_mass_factor.shape
    for j in range(state_size):
        velocity = view(momentum)[j] if j >= hyperparameter_count else splat(0.0)
        for k in range(hyperparameter_count):
            velocity += inverse_mass_factor[j, k] * view(momentum)[k]
        view(position)[j] += step_size * velocity


@inline
def _compute_kinetic_energy(momentum: Floats) -> Lanes:
    return 0.5 * compute_dot_product(view(momentum), view(momentum), len(momentum))


@kernel
def run_trajectory(
    target: TargetDensity,
    transform: Reparameterization,
    inverse_mass_factor: Floats,
    step_count: int,
    state: Floats,
    log_likelihoods: Floats,
    trajectory: Trajectory,
    workspace: LikelihoodWorkspace,
    buffers: DensityWorkspace,
) -> None:
    """Integrate `step_count` leapfrog steps from `state`, and replace it where they are accepted.

    On return, `log_likelihoods` holds each participant's at `state`.
    """
    step_size = view(trajectory.step_sizes)[0]
    current = view(log_likelihoods)
    proposed = view(trajectory.proposal_log_likelihoods)
    transform_effects(target.hierarchy, transform, state, trajectory.position, buffers)
    log_density = initial_log_joint = splat(0.0)
    for step in range(step_count + 1):  # step 0 only evaluates the initial position
        if step:
            kick_size = 0.5 * step_size if step == 1 else step_size
            _kick(inverse_mass_factor, trajectory.gradient, trajectory.momentum, kick_size)
            _drift(inverse_mass_factor, trajectory.momentum, trajectory.position, step_size)
        log_density = evaluate_density(
            target,
            transform,
            trajectory.position,
            workspace,
            buffers,
            trajectory.gradient,
            trajectory.proposal,
            trajectory.proposal_log_likelihoods,
        )
        if step == 0:
            initial_log_joint = log_density - _compute_kinetic_energy(trajectory.momentum)
            for participant in range(len(log_likelihoods)):
                current[participant] = proposed[participant]
    if step_count:
        _kick(inverse_mass_factor, trajectory.gradient, trajectory.momentum, 0.5 * step_size)
    log_ratio = log_density - _compute_kinetic_energy(trajectory.momentum) - initial_log_joint
    view(trajectory.log_acceptance_ratios)[0] = log_ratio
    is_accepted = log_ratio > view(trajectory.log_uniforms)[0]  # false for NaN
    for j in range(len(state)):
        view(state)[j] = where(is_accepted, view(trajectory.proposal)[j], view(state)[j])
    for participant in range(len(log_likelihoods)):
        current[participant] = where(is_accepted, proposed[participant], current[participant])
