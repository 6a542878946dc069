from dataclasses import replace

import arviz_stats
import numpy as np
import pytest
import xarray as xr

from riskkit.evaluation.loo import compute_loo
from tests.posteriors import MODEL, PARAMS, get_hierarchical_posterior, get_pooled_posterior

pytestmark = pytest.mark.filterwarnings("ignore:Estimated shape parameter")


@pytest.mark.parametrize("get_posterior", [get_hierarchical_posterior, get_pooled_posterior])
def test_arviz_reproduces_diagnostics_from_export(get_posterior):
    posterior = get_posterior()
    names = list(posterior.group_draws)
    # ArviZ takes each walker of an ensemble as a chain.
    expected = replace(posterior, walker_count=1).diagnostics[["r_hat", "ess"]].to_numpy()

    def diagnose_with_arviz(tree):
        r_hat = arviz_stats.rhat(tree, var_names=names)
        ess = arviz_stats.ess(tree, var_names=names)
        return np.array([(float(r_hat[name]), float(ess[name])) for name in names])

    tree = posterior.to_arviz(log_likelihood=False)
    assert isinstance(tree, xr.DataTree)
    assert diagnose_with_arviz(tree) == pytest.approx(expected)

    # Negative control: the chain and draw dimensions are exchanged.
    tree["posterior"] = tree["posterior"].to_dataset().rename(chain="draw", draw="chain")
    assert not np.isclose(diagnose_with_arviz(tree), expected, rtol=1e-6).any()


def test_arviz_reproduces_loo_from_export():
    posterior = get_hierarchical_posterior()
    expected = pytest.approx(compute_loo(posterior)["elpd"].sum(), abs=0.3)
    assert arviz_stats.loo(posterior.to_arviz()).elpd == expected

    # Negative control: each participant has another participant's draws.
    misaligned = replace(posterior, person_draws=np.roll(posterior.person_draws, 1, axis=2))
    assert arviz_stats.loo(misaligned.to_arviz()).elpd != expected


def test_thinned_log_likelihoods_align_with_thinned_draws():
    unthinned = get_hierarchical_posterior()
    posterior = replace(unthinned, person_draws=unthinned.person_draws[:, ::2], thinning=2)
    tree = posterior.to_arviz(n_draws=40).isel(chain=1, draw=3)
    draw_index = int(tree["posterior"]["draw"])
    assert draw_index > 3
    assert tree["posterior"]["mu_lam"] == unthinned.group_draws["mu_lam"][1, draw_index]

    params = {name: unthinned.individual_draws[name][1, draw_index, 3] for name in PARAMS}
    assert tree["posterior"]["lam"].sel(participant="$a$") == params["lam"]

    data = posterior.data
    trials = data.person_index == 3
    prob_b = MODEL.prob_b(data.pairs, params)[data.pair_index[trials]]
    expected = np.where(data.chose_b[trials], prob_b, 1 - prob_b)
    assert np.exp(tree["log_likelihood"]["chose_b"].to_numpy()[trials]) == pytest.approx(expected)
