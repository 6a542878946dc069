"""`converged` covers every reported estimate, and counts dependent walkers as dependent."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import signal

import riskkit as rk
from riskkit.posterior.diagnostics import MAX_R_HAT, compute_diagnostics
from tests.posteriors import (
    MODEL,
    fit_short_chains,
    get_effects_posterior,
    get_hierarchical_posterior,
    simulate_study,
)

ENSEMBLE_COUNT = 4
WALKER_COUNT = 16


def test_every_table_carries_the_mark():
    converged = get_hierarchical_posterior()
    assert converged.group["converged"].all()
    assert converged.individual["converged"].all()
    short = get_effects_posterior()
    for table in (short.group, short.individual, short.effects):
        assert not table["converged"].any()


def test_stuck_participant_fails_convergence():
    posterior = get_hierarchical_posterior()
    draws = posterior.person_draws.copy()
    draws[0, :, 2, 1] = draws[..., 2, 1].max()
    stuck = replace(posterior, person_draws=draws)
    assert stuck.diagnostics["r_hat"].max() <= MAX_R_HAT
    assert not stuck.converged
    assert stuck.estimate_required_growth() > 1
    assert "of participant 'NA'" in stuck.message


def test_low_tail_ess_alone_fails_convergence():
    posterior = get_hierarchical_posterior()
    chain_count = len(posterior.group_draws["sigma_lam"])
    # Independent draws, except that each half-chain visits its lowest 5% in one run.
    halves = np.random.default_rng(1).uniform(1, 2, (2 * chain_count, 2000))
    for half in halves:
        is_low = half < np.quantile(half, 0.05)
        half[:] = np.r_[half[~is_low][:900], half[is_low], half[~is_low][900:]]
    table = compute_diagnostics({"x": halves.reshape(chain_count, -1)})
    row = table.iloc[0]
    assert row["r_hat"] <= MAX_R_HAT
    assert row["ess_tail"] < 400 < row["ess"]
    changed = replace(posterior)
    changed.__dict__["diagnostics"] = table  # the cache of the property
    assert not changed.converged


def generate_autoregressive_chains(rng, shape, correlation=0.8):
    noise = np.sqrt(1 - correlation**2) * rng.standard_normal(shape)
    return signal.lfilter([1], [1, -correlation], noise)


def test_copies_of_one_walker_add_no_effective_draws():
    chains = generate_autoregressive_chains(np.random.default_rng(1), (ENSEMBLE_COUNT, 4000))
    draws = {"x": np.repeat(chains, WALKER_COUNT, axis=0)}
    expected = compute_diagnostics({"x": chains}).iloc[0]
    actual = compute_diagnostics(draws, WALKER_COUNT).iloc[0]
    columns = ["ess", "ess_tail", "mcse", "r_hat"]
    assert actual[columns].tolist() == pytest.approx(expected[columns].tolist(), rel=0.02)
    assert compute_diagnostics(draws).loc["x", "ess"] > 10 * expected["ess"]


def test_independent_walkers_keep_their_effective_draws():
    shape = ENSEMBLE_COUNT * WALKER_COUNT, 4000
    chains = generate_autoregressive_chains(np.random.default_rng(1), shape)
    expected = chains.size * (1 - 0.8) / (1 + 0.8)
    ess = compute_diagnostics({"x": chains}, WALKER_COUNT).loc["x", "ess"]
    assert ess == pytest.approx(expected, rel=0.2)


def test_displaced_ensemble_raises_r_hat():
    shape = ENSEMBLE_COUNT * WALKER_COUNT, 4000
    chains = generate_autoregressive_chains(np.random.default_rng(1), shape)
    assert compute_diagnostics({"x": chains}, WALKER_COUNT).loc["x", "r_hat"] <= MAX_R_HAT
    chains[:WALKER_COUNT] += 0.2
    assert compute_diagnostics({"x": chains}, WALKER_COUNT).loc["x", "r_hat"] > MAX_R_HAT
    assert compute_diagnostics({"x": chains}).loc["x", "r_hat"] <= MAX_R_HAT


@pytest.mark.parametrize("walker_count", [1, WALKER_COUNT])
@pytest.mark.parametrize("threshold", [-9, -1, 1], ids=["always", "mostly", "sometimes"])
def test_infinite_draws_have_diagnostics(threshold, walker_count):
    chains = np.random.default_rng(1).standard_normal((ENSEMBLE_COUNT * walker_count, 2000))
    chains[chains > threshold] = np.inf
    row = compute_diagnostics({"x": chains}, walker_count).iloc[0]
    assert row["r_hat"] <= MAX_R_HAT
    assert row[["ess", "ess_tail"]].min() > chains.size / 2
    chains[:walker_count] = -2
    assert compute_diagnostics({"x": chains}, walker_count).loc["x", "r_hat"] > MAX_R_HAT


def test_ensemble_error_matches_spread_of_repeated_runs():
    data = simulate_study()
    posteriors = [fit_short_chains(rk.fit_posterior, MODEL, data, 125, seed) for seed in range(12)]
    means, errors, sds = (
        np.array([posterior.diagnostics[column] for posterior in posteriors])
        for column in ("mean", "mcse", "sd")
    )

    def compute_spread_ratio(errors):
        return np.sqrt(np.mean(means.var(axis=0, ddof=1) / np.mean(errors**2, axis=0)))

    # With 11 to 33 degrees of freedom, these limits are about three standard errors from 1.
    assert 0.55 < compute_spread_ratio(errors) < 1.5
    draw_count = posteriors[0].group_draws["mu_lam"].size
    assert compute_spread_ratio(sds / np.sqrt(draw_count)) > 1.5
