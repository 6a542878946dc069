from pathlib import Path

import numba
import numpy as np
import pandas as pd
import pytest

import riskkit as rk
from riskkit.mcmc.moves import GibbsUpdate
from riskkit.mcmc.sampler import BATCH_COUNT
from riskkit.posterior.diagnostics import ConvergenceWarning
from riskkit.priors import Link, Prior, half_normal, normal, uniform
from tests.generators import generate_close_pairs
from tests.posteriors import MODEL, PAIRS, draw_population, fit_short_chains, simulate_study
from tests.transformations import TRANSFORMATIONS, convert_to_cents

REFERENCE = pd.read_csv(
    Path(__file__).parents[1] / "reference" / "rieskamp_posterior.csv", index_col=[0, 1]
)


def sample_posterior(model, data, priors=None, seed=1, **options):
    return rk.fit_hierarchical(model, data, priors, seed, progress=False, **options)


def sample_unconverged(data, **options):
    with pytest.warns(ConvergenceWarning, match="NOT CONVERGED"):
        return sample_posterior(MODEL, data, max_draws=12, **options)


def compute_max_z_score(diagnostics, means, mcses):
    """Return the largest difference of posterior means, in combined Monte Carlo standard errors."""
    return ((diagnostics["mean"] - means).abs() / np.hypot(diagnostics["mcse"], mcses)).max()


@pytest.mark.parametrize(
    ("name", "tie", "control_name"), [("tied", None, "free_beta"), ("free_beta", {}, "tied")]
)
def test_rieskamp_posterior_matches_independent_sampler(dataset, name, tie, control_name):
    """The six-parameter fit reaches max_draws; benchmarks/hierarchical.py runs to convergence."""
    data = dataset("rieskamp2008")
    posterior = fit_short_chains(rk.fit_hierarchical, rk.cpt(tie), data, 700, priors="nilsson2011")
    diagnostics = posterior.diagnostics
    expected = REFERENCE.loc[name]
    control = REFERENCE.loc[control_name]
    assert diagnostics["r_hat"].max() < 1.03
    assert set(posterior.group_draws) == set(expected.index)
    assert compute_max_z_score(diagnostics, expected["mean"], expected["mcse_of_mean"]) < 4
    assert compute_max_z_score(diagnostics, control["mean"], control["mcse_of_mean"]) > 4


@pytest.fixture(scope="module")
def untied_posterior():
    return sample_posterior(rk.cpt(tie={}), simulate_study())


@pytest.mark.parametrize("transform", TRANSFORMATIONS)
def test_default_posterior_is_invariant_to_units_and_order(untied_posterior, transform):
    other = sample_posterior(rk.cpt(tie={}), transform(simulate_study()), seed=2).diagnostics
    assert compute_max_z_score(untied_posterior.diagnostics, other["mean"], other["mcse"]) < 4.5


def test_posterior_with_prior_on_theta_depends_on_unit():
    priors = {"theta": Prior(Link("log"), normal(-1, 0.3), half_normal(1))}
    original = sample_posterior(MODEL, simulate_study(), priors)
    in_cents = sample_posterior(MODEL, convert_to_cents(simulate_study()), priors)
    other = in_cents.diagnostics.loc[["mu_alpha"]]
    assert compute_max_z_score(original.diagnostics, other["mean"], other["mcse"]) > 4.5


def test_tables_hold_labelled_medians(untied_posterior):
    posterior = untied_posterior
    assert posterior.converged
    ratios = ["indifference_ratio", "certainty_equivalent_ratio"]
    assert list(posterior.group.index[-5:]) == ["lam_at_stake", "theta", "theta_at_stake", *ratios]
    median = np.exp(np.median(posterior.group_draws["mu_alpha"]))
    assert posterior.group.loc["alpha", "estimate"] == pytest.approx(median)
    assert "population median" in repr(posterior)
    assert "shrunken" in repr(posterior.individual)
    assert posterior.model.prob_b(PAIRS, posterior.individual).shape == (8, 40)


def test_seed_determines_draws_for_any_thread_count(monkeypatch):
    draws = []
    for thread_count, seed in ((1, 1), (2, 1), (2, 2)):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", thread_count)
        draws.append(sample_unconverged(simulate_study(), seed=seed).person_draws)
    assert np.array_equal(draws[0], draws[1])
    assert not np.array_equal(draws[0], draws[2])


def test_reaching_max_draws_is_reported():
    posterior = sample_unconverged(simulate_study())
    assert not posterior.converged
    assert posterior.group_draws["mu_lam"].shape == (8, 12)
    assert "NOT CONVERGED" in repr(posterior)
    assert "max_draws" in posterior.message


def test_interrupted_fit_keeps_completed_draws(monkeypatch):
    uninterrupted = sample_unconverged(simulate_study())
    apply_update = GibbsUpdate.__call__
    calls = []
    interrupt_at = None

    def apply_or_interrupt(self, batch, rng):
        calls.append(None)
        if len(calls) == interrupt_at:
            raise KeyboardInterrupt
        apply_update(self, batch, rng)

    monkeypatch.setattr(GibbsUpdate, "__call__", apply_or_interrupt)
    sample_unconverged(simulate_study())
    interrupt_at = len(calls) - 3 * BATCH_COUNT + 1  # the first batch of step 10 of 12
    calls.clear()
    interrupted = sample_unconverged(simulate_study())
    assert "interrupted after 9 draws" in repr(interrupted)
    assert np.array_equal(interrupted.person_draws, uninterrupted.person_draws[:, :9])


def test_thinned_participant_draws_align_with_hyperparameter_draws(monkeypatch):
    unthinned = sample_unconverged(simulate_study())
    monkeypatch.setattr("riskkit.mcmc.sampler._MAX_PARTICIPANT_DRAWS", 4)
    thinned = sample_unconverged(simulate_study())
    assert thinned.thinning == 4
    assert np.array_equal(thinned.person_draws, unthinned.person_draws[:, ::4])


def test_estimate_at_prior_bound_is_reported():
    priors = {"lam": Prior(Link("log"), uniform(-5, -1), uniform(0, 0.3))}
    posterior = sample_unconverged(simulate_study(), priors=priors)
    assert "mu_lam lies at a bound of its prior" in repr(posterior)


def test_unidentified_parameter_is_dropped():
    data = rk.simulate(MODEL, generate_close_pairs(30, 1, low=1), draw_population(5, 1), seed=1)
    assert "lam is dropped" in repr(sample_unconverged(data))


@pytest.mark.parametrize(
    ("columns", "priors", "message"),
    [
        ({"participant": "x"}, None, "at least two participants"),
        ({}, "flat", "preset of priors 'flat'; choose from 'nilsson2011'"),
        ({}, {"lam": Prior(Link(), normal(0, 1), half_normal(1))}, "leaves the parameter's range"),
    ],
)
def test_invalid_arguments_are_rejected(columns, priors, message):
    data = rk.Choices.from_frame(simulate_study().to_frame().assign(**columns))
    with pytest.raises(ValueError, match=message):
        sample_posterior(MODEL, data, priors)
