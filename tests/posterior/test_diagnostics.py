"""`converged` is checked against estimators of R-hat and ESS that do not use ArviZ."""

import warnings
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import riskkit as rk
from riskkit.posterior.diagnostics import ConvergenceWarning
from tests.posteriors import MODEL, get_hierarchical_posterior, simulate_study


def split_chains(chains):
    half_length = chains.shape[1] // 2
    return np.vstack([chains[:, :half_length], chains[:, -half_length:]])


def normalize_ranks(chains):
    ranks = stats.rankdata(chains).reshape(chains.shape)
    return stats.norm.ppf((ranks - 3 / 8) / (chains.size + 1 / 4))


def compute_variances(chains):
    """Return the within-chain variance, and the estimate of the marginal variance."""
    draw_count = chains.shape[1]
    within = chains.var(axis=1, ddof=1).mean()
    return within, within * (draw_count - 1) / draw_count + chains.mean(axis=1).var(ddof=1)


def compute_r_hat(chains):
    """Return the larger of the bulk and folded split R-hat (Vehtari et al., 2021)."""
    halves = split_chains(chains)
    ratios = []
    for values in (halves, np.abs(halves - np.median(halves))):
        within, marginal = compute_variances(normalize_ranks(values))
        ratios.append(marginal / within)
    return np.sqrt(max(ratios))


def compute_bulk_ess(chains):
    """Return the ESS by Geyer's (1992) initial monotone sequence, on rank-normalized chains."""
    scores = normalize_ranks(split_chains(chains))
    draw_count = scores.shape[1]
    within, marginal = compute_variances(scores)
    centred = scores - scores.mean(axis=1, keepdims=True)
    products = [np.correlate(chain, chain, "full")[draw_count - 1 :] for chain in centred]
    autocorrelations = 1 - (within - np.mean(products, axis=0) / draw_count) / marginal
    autocorrelations[0] = 1
    pair_sums = autocorrelations[: draw_count // 2 * 2].reshape(-1, 2).sum(axis=1)
    monotone_sums = np.maximum(np.minimum.accumulate(pair_sums), 0)
    return scores.size / (2 * monotone_sums.sum() - 1)


def test_converged_draws_meet_thresholds_by_independent_estimators():
    posterior = get_hierarchical_posterior()
    r_hat = [compute_r_hat(chains) for chains in posterior.group_draws.values()]
    ess = [compute_bulk_ess(chains) for chains in posterior.group_draws.values()]
    assert posterior.converged
    assert max(r_hat) <= 1.01
    assert min(ess) >= 400
    assert posterior.diagnostics["r_hat"].tolist() == pytest.approx(r_hat, abs=1e-4)
    # ArviZ truncates the sum of autocorrelations slightly differently.
    assert posterior.diagnostics["ess"].tolist() == pytest.approx(ess, rel=0.05)


def replace_lam_draws(chains):
    posterior = get_hierarchical_posterior()
    return replace(posterior, group_draws=posterior.group_draws | {"mu_lam": chains})


def test_high_r_hat_alone_fails_convergence():
    chains = get_hierarchical_posterior().group_draws["mu_lam"].copy()
    chains[0] += 3 * (chains[0] - chains.mean())  # a fourfold scale affects only the folded R-hat
    posterior = replace_lam_draws(chains)
    assert compute_r_hat(chains) > 1.01
    assert compute_bulk_ess(chains) >= 400
    assert not posterior.converged
    assert f"R-hat is {compute_r_hat(chains):.3f} (mu_lam)" in posterior.message


def test_low_ess_alone_fails_convergence():
    # Every half-chain is the same sorted sample: no between-chain variance, high autocorrelation.
    chains = get_hierarchical_posterior().group_draws["mu_lam"]
    chain_count, draw_count = chains.shape
    half_length = draw_count // 2
    half_chain = np.sort(chains[0, :half_length])
    chain = np.r_[half_chain, chains[0, half_length:-half_length], half_chain]
    chains = np.tile(chain, (chain_count, 1))
    assert compute_r_hat(chains) <= 1.01
    assert compute_bulk_ess(chains) < 400
    assert not replace_lam_draws(chains).converged


@pytest.mark.parametrize("fit", [rk.fit_hierarchical, rk.fit_posterior])
def test_only_unconverged_fit_emits_convergence_warning(fit):
    with pytest.warns(RuntimeWarning, match="NOT CONVERGED") as records:
        unconverged = fit(MODEL, simulate_study(), seed=1, max_draws=12, progress=False)
    (record,) = records
    assert record.category is ConvergenceWarning
    assert str(record.message) == unconverged.message
    assert record.filename == __file__
    with warnings.catch_warnings(action="error", category=ConvergenceWarning):
        assert fit(MODEL, simulate_study(), seed=1, progress=False).converged
