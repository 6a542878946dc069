import numpy as np
import pytest

import riskkit as rk
from benchmarks.small_studies import SmallStudy
from riskkit.kernels.reparameterization import Reparameterization
from riskkit.likelihood.trials import AggregatedTrials
from riskkit.mcmc.hierarchical import create_target_density
from riskkit.mcmc.moves import HamiltonianUpdate
from riskkit.priors import Link, Prior, half_normal, normal, uniform

# Every prior family, and every link except the identity.
PRIORS = {
    "alpha": Prior(Link("probit"), normal(0.8, 0.4), uniform(0, 0.8), effect=0.3),
    "gamma": Prior(Link("log", 0.3), normal(-0.9, 0.3), uniform(0.1, 0.5)),
    "lam": Prior(Link("log"), normal(0.5, 0.4), half_normal(0.4)),
    "theta": Prior(Link("log"), uniform(-2, 0), half_normal(0.5)),
}


@pytest.fixture(scope="session")
def study():
    model = rk.cpt({"beta": "alpha", "delta": "gamma"})
    return SmallStudy(model, PRIORS, participant_count=4, pair_count=8)


@pytest.fixture(scope="session")
def create_target(study):
    """`create_target(chose_b)` replaces the counts of one target density, which is fast."""
    data = study.placeholder_data
    template = create_target_density(study.model, data, study.priors, study.design)
    trials = AggregatedTrials.from_choices(data, study.design.trial_strata)
    trial_cells = template.counts.offsets[trials.trial_strata] + trials.trial_positions

    def replace_choices(chose_b):
        b_counts = np.bincount(trial_cells, chose_b).astype(float)
        return template._replace(counts=template.counts._replace(chose_b=b_counts))

    return replace_choices


@pytest.fixture(scope="session")
def prior_target(study, create_target):
    """The target density without any trials, which is the prior."""
    target = create_target(study.placeholder_data.chose_b)
    zeros = np.zeros_like(target.counts.trials)
    return target._replace(counts=target.counts._replace(trials=zeros, chose_b=zeros))


@pytest.fixture(scope="session")
def hamiltonian(study):
    """An update with dense, random preconditioning, which may affect only its efficiency."""
    rng = np.random.default_rng(1)
    effect_shape = len(study.placeholder_data.participants), study.term_count
    hyperparameter_count = len(study.hyperpriors)
    mass_shape = hyperparameter_count + np.prod(effect_shape), hyperparameter_count
    precision_factors = rng.normal(0, 0.6, (*effect_shape, study.term_count))
    inverse_mass_factor = 0.3 * np.eye(*mass_shape) + rng.normal(0, 0.04, mass_shape)
    reparameterization = Reparameterization(
        precisions=precision_factors @ precision_factors.swapaxes(1, 2),
        log_scale_coefficients=rng.uniform(0, 0.3, (*effect_shape, 2)),
        natural_means=rng.normal(0, 1, effect_shape),
    )
    return HamiltonianUpdate(
        reparameterization, inverse_mass_factor, step_size=0.3, trajectory_length=1.5
    )
