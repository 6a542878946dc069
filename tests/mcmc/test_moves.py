"""Updates must leave the joint distribution of parameters and choices invariant (Geweke, 2004)."""

from typing import NamedTuple

import numpy as np
import pytest

from benchmarks.small_studies import FAULTS, FaultyGenerator
from riskkit.kernels.lanes import LANES
from riskkit.mcmc.chains import ChainBatch
from riskkit.mcmc.moves import GibbsUpdate

STUDY_COUNT = 500
MAX_Z_SCORE = 4.2  # a family-wise false-positive rate of 0.001 over about 50 statistics
DIVERGENCE_THRESHOLD = 30  # a coordinate of this magnitude is far outside the prior


class InvarianceResult(NamedTuple):
    max_z_score: float  # of the mean change in a test statistic
    min_displacement: float  # of a coordinate, in prior SDs


@pytest.fixture(scope="module")
def updates(hamiltonian):
    gibbs = GibbsUpdate(sweep_count=8, term_probabilities=np.arange(1, 7) / 21)
    return {
        "hamiltonian": [hamiltonian] * 2,
        "gibbs": [gibbs],
        "alternating": [gibbs, hamiltonian, gibbs],  # these share the log-likelihood cache
    }


def compute_statistics(study, states, chose_b):
    """Return test statistics (studies, chains, statistics) for `states` (studies, chains, size)."""
    hyperparameters, effects = np.split(states, [len(study.hyperpriors)], axis=-1)
    effects = effects.reshape(STUDY_COUNT, LANES, -1, study.term_count)
    means, sds = study.compute_population_moments(hyperparameters)
    z = (effects - means) / sds
    statistics = [
        hyperparameters,
        (hyperparameters - hyperparameters.mean(axis=0)) ** 2,
        z.mean(axis=-2),
        (z**2).mean(axis=-2),
        study.compute_log_likelihood(effects, chose_b[:, None])[..., None],
    ]
    return np.concatenate(statistics, axis=-1)


def check_invariance(study, create_target, updates, fault=None):
    """Apply `updates` to exact posterior draws, and compare statistics before and after."""
    rng = np.random.default_rng(1)
    hyperparameters, effects, chose_b = study.draw_studies(STUDY_COUNT, rng)
    states = np.hstack([hyperparameters, effects.reshape(STUDY_COUNT, -1)])
    initial_states = states[:, None].repeat(LANES, axis=1)
    final_states = np.empty_like(initial_states)
    batch = ChainBatch(create_target(chose_b[0]))
    update_rng = FaultyGenerator(rng, fault) if fault else rng
    for index in range(STUDY_COUNT):
        batch.target = create_target(chose_b[index])
        batch.load(initial_states[index])
        for update in updates:
            update(batch, update_rng)
        final_states[index] = batch.state.T
    if not np.abs(final_states).max() < DIVERGENCE_THRESHOLD:
        return InvarianceResult(np.inf, np.inf)

    before = compute_statistics(study, initial_states, chose_b)
    after = compute_statistics(study, final_states, chose_b)
    # tanh bounds the statistics, so that outliers cannot mask a shift.
    location = before.mean(axis=(0, 1))
    scale = 2 * before.std(axis=(0, 1))
    changes = np.tanh((after - location) / scale) - np.tanh((before - location) / scale)
    changes = changes.mean(axis=1)  # the chains of one study are not independent
    z_scores = changes.mean(axis=0) / changes.std(axis=0) * np.sqrt(STUDY_COUNT)
    displacements = (final_states - initial_states).std(axis=(0, 1))
    prior_sds = initial_states.std(axis=(0, 1))
    return InvarianceResult(np.abs(z_scores).max(), (displacements / prior_sds).min())


@pytest.mark.parametrize("name", ["hamiltonian", "gibbs", "alternating"])
def test_move_leaves_posterior_invariant(study, create_target, updates, name):
    result = check_invariance(study, create_target, updates[name])
    assert result.max_z_score < MAX_Z_SCORE
    assert result.min_displacement > 0.2, "the identity transition is trivially invariant"


@pytest.mark.parametrize(
    ("name", "fault"),
    [
        ("hamiltonian", "always accept"),
        ("hamiltonian", "normal SD times 1.1"),
        *(("gibbs", fault) for fault in FAULTS),
    ],
)
def test_invariance_check_rejects_faulty_move(study, create_target, updates, name, fault):
    assert check_invariance(study, create_target, updates[name], fault).max_z_score > MAX_Z_SCORE


def test_invariance_check_rejects_move_without_likelihood(study, prior_target, updates):
    result = check_invariance(study, lambda chose_b: prior_target, updates["alternating"])
    assert result.max_z_score > MAX_Z_SCORE
