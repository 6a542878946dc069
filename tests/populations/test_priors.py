import numpy as np
import pytest

import riskkit as rk
from riskkit.priors import Link, Prior, half_normal
from tests.posteriors import PAIRS

MODEL = rk.cpt(tie={})
PAIRS_IN_CENTS = rk.ChoiceSet(100 * PAIRS.outcomes, PAIRS.probabilities)


def test_half_normal_prior_on_population_mean_is_rejected():
    with pytest.raises(ValueError, match="normal or uniform"):
        Prior(Link("log"), half_normal(1), half_normal(1))


def test_prior_predictive_follows_default_priors_in_any_unit():
    draws = rk.priors.predictive(MODEL, PAIRS, seed=1, n_draws=4000)
    in_cents = rk.priors.predictive(MODEL, PAIRS_IN_CENTS, seed=1, n_draws=4000)
    assert np.log(draws.medians["alpha"]).std() == pytest.approx(0.5, rel=0.05)
    assert np.log(draws.people["alpha"]).std() == pytest.approx(np.hypot(0.5, 0.5), rel=0.05)
    assert draws.prob_b == pytest.approx(in_cents.prob_b, abs=1e-8)
    assert draws.prob_b[:9] == pytest.approx(draws.model.prob_b(PAIRS, draws.people[:9]))


def test_nilsson_prior_predictive_depends_on_unit():
    draws = rk.priors.predictive(MODEL, PAIRS, "nilsson2011", seed=1)
    in_cents = rk.priors.predictive(MODEL, PAIRS_IN_CENTS, "nilsson2011", seed=1)
    assert np.isfinite(draws.prob_b).all()
    assert in_cents.consistency.mean() > draws.consistency.mean() + 0.05
