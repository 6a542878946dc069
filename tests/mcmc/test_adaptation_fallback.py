"""At stakes near a million, choices are deterministic and the posterior is stiff."""

import numpy as np
import pytest

import riskkit as rk
from riskkit.mcmc import adaptation

pytestmark = pytest.mark.filterwarnings("ignore::riskkit.posterior.diagnostics.ConvergenceWarning")


def compute_min_ess():
    model = rk.cpt(fix={"gamma": 1, "delta": 1})
    pairs = rk.designs.no_dominance(60, "mixed", seed=1)
    scales = np.resize([1, 1e4], len(pairs))
    pairs = rk.ChoiceSet(pairs.outcomes * scales[:, None, None], pairs.probabilities)
    data = rk.simulate(model, pairs, rk.plausible_people(model, stake=80, n=8), seed=1)
    posterior = rk.fit_hierarchical(model, data, seed=1, stake=80, max_draws=125, progress=False)
    return posterior.all_diagnostics["ess"].min()


def test_metropolis_sweeps_mix_in_stiff_posterior(monkeypatch):
    with_fallback = compute_min_ess()
    monkeypatch.setattr(adaptation, "_MIN_STIFF_STEP_COUNT", np.inf)
    assert with_fallback > 3 * compute_min_ess()
