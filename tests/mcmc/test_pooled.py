import emcee
import numpy as np
import pytest
from scipy.special import log_expit, softmax

import riskkit as rk
from riskkit.mcmc.ensemble import ENSEMBLE_COUNT
from riskkit.posterior.diagnostics import ConvergenceWarning
from riskkit.priors import Link, Prior, half_normal, uniform
from tests.generators import generate_close_pairs
from tests.posteriors import MODEL, PARAMS, fit_short_chains, get_pooled_posterior
from tests.transformations import convert_to_cents

GAIN_PAIRS = generate_close_pairs(40, 1, low=1)
DATA = rk.simulate(MODEL, GAIN_PAIRS, PARAMS, seed=1)


def compute_grid_moments(with_prior):
    """Return the posterior mean and SD of log alpha and log theta_at_stake, by quadrature."""
    grid = np.stack(np.meshgrid(np.linspace(-2, 1.5, 150), np.linspace(-2, 6, 150))).reshape(2, -1)
    alpha, theta = np.exp(grid)
    stake = np.median(GAIN_PAIRS.outcomes.max(axis=(1, 2)))
    utilities = (GAIN_PAIRS.outcomes / stake) ** alpha[:, None, None, None]
    values = (GAIN_PAIRS.probabilities * utilities).sum(axis=-1)
    linear_predictor = theta[:, None] * (values[..., 1] - values[..., 0])
    log_density = log_expit(np.where(DATA.chose_b, linear_predictor, -linear_predictor)).sum(axis=1)
    if with_prior:
        log_density -= 0.5 * ((grid[0] / 0.5) ** 2 + ((grid[1] - np.log(10)) / 1.5) ** 2)
    weights = softmax(log_density)
    mean = grid @ weights
    return mean, np.sqrt(grid**2 @ weights - mean**2)


@pytest.mark.parametrize("data", [DATA, convert_to_cents(DATA)], ids=["original", "cents"])
def test_posterior_matches_quadrature_in_any_unit(data):
    posterior = rk.fit_posterior(MODEL, data, seed=1, progress=False)
    table = posterior.diagnostics
    mean, sd = compute_grid_moments(with_prior=True)
    control_mean, _ = compute_grid_moments(with_prior=False)
    assert posterior.converged
    assert "lam is dropped" in repr(posterior)
    assert (abs(table["mean"] - mean) < 4 * table["mcse"]).all()
    assert (abs(table["mean"] - control_mean) > 4 * table["mcse"]).any()
    assert table["sd"].to_numpy() == pytest.approx(sd, rel=0.07)


def test_seed_determines_draws():
    draws = [
        fit_short_chains(rk.fit_posterior, MODEL, DATA, seed=seed).draws["alpha"]
        for seed in (1, 1, 2)
    ]
    assert np.array_equal(draws[0], draws[1])
    assert not np.array_equal(draws[0], draws[2])


def test_reaching_max_draws_is_reported():
    with pytest.warns(ConvergenceWarning, match="NOT CONVERGED"):
        posterior = rk.fit_posterior(MODEL, DATA, seed=1, max_draws=12, progress=False)
    check = posterior.predictive(40)
    assert not posterior.converged
    assert not check.converged
    assert "NOT CONVERGED" in repr(check)


def test_interrupted_fit_keeps_completed_draws(monkeypatch):
    sample = emcee.EnsembleSampler.sample
    step_count = 0
    interrupt_at = None

    def sample_or_interrupt(self, *arguments, **options):
        nonlocal step_count
        for state in sample(self, *arguments, **options):
            step_count += 1
            if step_count == interrupt_at:
                raise KeyboardInterrupt
            yield state

    monkeypatch.setattr(emcee.EnsembleSampler, "sample", sample_or_interrupt)
    uninterrupted = fit_short_chains(rk.fit_posterior, MODEL, DATA)
    interrupt_at = step_count - 2 * ENSEMBLE_COUNT  # the last ensemble, in step 10 of 12
    step_count = 0
    interrupted = fit_short_chains(rk.fit_posterior, MODEL, DATA)
    assert "interrupted after 9 draws" in repr(interrupted)
    assert np.array_equal(interrupted.draws["alpha"], uninterrupted.draws["alpha"][:, :9])


def test_pooling_is_reported_only_for_several_participants():
    assert "Pooling takes everyone to be the same" in repr(get_pooled_posterior())
    assert "Pooling" not in repr(fit_short_chains(rk.fit_posterior, MODEL, DATA))


def test_estimate_at_prior_bound_is_reported():
    priors = {"theta_at_stake": Prior(Link("log"), uniform(-9, 0), half_normal(1))}
    data = rk.simulate(MODEL, GAIN_PAIRS[np.arange(400) % 40], PARAMS, 1)
    posterior = fit_short_chains(rk.fit_posterior, MODEL, data, priors=priors)
    assert "mu_theta lies at a bound of its prior" in repr(posterior)
    assert posterior.group_draws["mu_theta"].max() < 0


def test_one_sided_responder_is_reported():
    data = rk.Choices.from_frame(DATA.to_frame().assign(choice="A"))
    assert "look one-sided" in repr(fit_short_chains(rk.fit_posterior, MODEL, data))
