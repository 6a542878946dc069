"""Without trials, the sampler must return the prior. This covers initialization and warm-up too."""

import numba
import numpy as np
import pytest
from scipy import stats

from benchmarks.small_studies import inject_fault
from riskkit.mcmc.moves import GibbsUpdate
from riskkit.mcmc.sampler import sample_hierarchical
from riskkit.mcmc.settings import SamplerSettings
from riskkit.posterior.diagnostics import compute_diagnostics

MAX_Z_SCORE = 4.2  # in Monte Carlo standard errors, over about 50 statistics
CDFS = {
    "normal": stats.norm.cdf,
    "half_normal": stats.halfnorm.cdf,
    "uniform": lambda x, lower, upper: stats.uniform.cdf(x, lower, upper - lower),
}


@pytest.fixture(autouse=True)
def use_single_thread(monkeypatch):
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 1)  # faster for so small a target


class UnconvergedPosterior:
    """A stub that makes the sampler run until `max_draws`."""

    def __init__(self, draws):
        self.draws = draws
        self.diagnostics = compute_diagnostics({"first": draws.hyperparameters[0]})

    def estimate_required_growth(self):
        return np.inf


def compare_with_prior(study, target):
    """Return the largest z-score and MCSE of the draws' probability integral transforms."""
    settings = SamplerSettings(seed=1, min_ess=np.inf, max_draws=250)
    draws = sample_hierarchical(target, settings, UnconvergedPosterior).draws
    uniforms = [
        CDFS[prior.family](chains, prior.a, prior.b)
        for prior, chains in zip(study.hyperpriors, draws.hyperparameters, strict=True)
    ]
    hyperparameters = draws.hyperparameters.transpose(1, 2, 0)[:, :: draws.thinning]
    means, sds = study.compute_population_moments(hyperparameters)
    first_participant = stats.norm.cdf(draws.effects, means, sds)[:, :, 0]
    uniforms += list(first_participant.transpose(2, 0, 1))
    # If u is uniform, so is |2u - 1|: u detects an error in location, and |2u - 1| one in scale.
    uniforms += [np.abs(2 * u - 1) for u in uniforms]
    table = compute_diagnostics({str(index): u for index, u in enumerate(uniforms)})
    z_scores = (table["mean"] - 0.5).abs() / table["mcse"]
    return z_scores.max(), table["mcse"].max()


def test_sampler_without_trials_returns_prior(study, prior_target):
    max_z_score, max_mcse = compare_with_prior(study, prior_target)
    assert max_z_score < MAX_Z_SCORE
    assert max_mcse < 0.02


def test_prior_check_rejects_faulty_sampler(study, prior_target):
    with inject_fault(GibbsUpdate, "degrees of freedom minus 1"):
        max_z_score, _ = compare_with_prior(study, prior_target)
    assert max_z_score > MAX_Z_SCORE
