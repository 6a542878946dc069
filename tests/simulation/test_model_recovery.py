import numpy as np
import pytest
from scipy import stats

import riskkit as rk

MODELS = {"EU": rk.expected_utility(), "CPT": rk.cpt()}
PARAMS = {"alpha": 0.8, "theta": 0.3}


@pytest.mark.parametrize(("criterion", "penalty"), [("aic", 2), ("bic", np.log(300))])
def test_false_selection_rate_of_nesting_model_matches_chi_square(criterion, penalty):
    pairs = rk.designs.repeat(rk.designs.switching(30, seed=1), 10)
    populations = {"EU": PARAMS, "CPT": PARAMS | {"gamma": 0.6}}
    result = rk.recover_models(MODELS, pairs, populations, criterion=criterion, n_sims=600, seed=1)
    false_selection_rate = result.confusion.loc["EU", "CPT"]
    error = result.mc_error.loc["EU", "CPT"]
    assert abs(false_selection_rate - stats.chi2.sf(penalty, 1)) < 3 * error < 0.05
    assert result.confusion.loc["CPT", "CPT"] > 0.95


def test_models_tie_when_pairs_do_not_identify_weighting():
    outcomes = [[[sure_amount, 0], [100, 0]] for sure_amount in range(20, 70)]
    pairs = rk.ChoiceSet(outcomes, [[[1, 0], [0.5, 0.5]]] * len(outcomes))
    result = rk.recover_models(MODELS, pairs, n_sims=50, seed=1)
    assert (result.confusion == 0.5).all(axis=None)
    assert "In CPT, gamma is fixed at 1" in result.analysis
