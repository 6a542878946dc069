import numpy as np
import pytest

import riskkit as rk
from riskkit.simulation.trial_counts import estimate_precision
from tests.simulation.studies import (
    EU,
    PAIRS,
    POPULATION,
    sample_participants,
    simulate_alpha_estimates,
)


def test_planned_precision_matches_independent_simulation():
    plan = rk.plan_trials(EU, PAIRS, POPULATION, {"alpha": 0.1}, seed=1)
    planned_error, mc_error = plan.precision.loc["alpha", ["simulated", "mc_error"]]
    participants = sample_participants(1500, 2)

    def compute_z_score(pairs):
        errors = np.abs(simulate_alpha_estimates(pairs, participants, 3) - participants["alpha"])
        return abs(errors.mean() - planned_error) / np.hypot(errors.sem(), mc_error)

    assert len(plan.pairs) == plan.n_trials
    assert 0.09 < planned_error < 0.1 + 2 * mc_error
    assert compute_z_score(plan.pairs) < 3
    assert compute_z_score(plan.pairs[: plan.n_trials // 2]) > 3  # negative control


def test_halving_the_error_quadruples_the_trial_count():
    def plan_trial_count(error):
        precision = {"theta_at_stake": error}
        return rk.plan_trials(EU, PAIRS, POPULATION, precision, n_sims=1000, seed=1).n_trials

    assert plan_trial_count(0.05) / plan_trial_count(0.1) == pytest.approx(4, rel=0.2)


@pytest.mark.parametrize(
    ("model", "pairs", "population", "precision", "message"),
    [
        (rk.cpt(), PAIRS, None, {"lam": 0.1}, "No number of trials measures lam.*no pair depends"),
        (EU, PAIRS[[0]], POPULATION, {"alpha": 0.1}, "predict the same choices"),
        (EU, PAIRS, POPULATION, {"alpha": 1e-4}, "the median participant needs about"),
        (EU, PAIRS, {"alpha": 3.5, "theta": 1e-6}, {"alpha": 0.3}, "beyond the fit's bounds"),
        (EU, PAIRS, POPULATION, {"alpha": 0}, "above 0"),
        (EU, PAIRS, POPULATION, 0.1, "precision must be like"),
    ],
)
def test_invalid_or_unattainable_precision_is_refused(model, pairs, population, precision, message):
    with pytest.raises(ValueError, match=message):
        rk.plan_trials(model, pairs, population, precision, n_sims=100, seed=1)


@pytest.mark.parametrize("seed", range(6))
def test_plan_is_finite_where_separation_limits_the_trial_count(seed):
    """The search and its confirmation can fall on either side of the separation limit."""
    plan = rk.plan_trials(EU, PAIRS, POPULATION, {"alpha": 5}, n_sims=100, seed=seed)
    assert np.isfinite(plan.precision[["simulated", "mc_error"]]).all(axis=None)
    assert np.isfinite(plan.curve).all(axis=None)
    assert plan.left_out <= 0.05


def test_precision_of_a_design_leaves_out_perfectly_predicted_participants():
    pairs = PAIRS[:12]
    plan = estimate_precision(EU, pairs, POPULATION, seed=1)
    participants = sample_participants(1500, 2)
    errors = np.abs(simulate_alpha_estimates(pairs, participants, 3) - participants["alpha"])
    planned_error, mc_error = plan.precision.loc["alpha", ["simulated", "mc_error"]]
    assert plan.pairs == pairs
    assert plan.left_out == pytest.approx(errors.isna().mean(), abs=0.05)
    assert planned_error == pytest.approx(errors.mean(), abs=3 * np.hypot(errors.sem(), mc_error))
    with pytest.raises(ValueError, match="perfectly predicted"):
        estimate_precision(EU, pairs, {"alpha": 0.8, "theta": 1e6}, n_sims=100, seed=1)


def test_precision_of_a_design_without_mixed_pairs_omits_lam():
    pairs = rk.ChoiceSet.concat([PAIRS, rk.ChoiceSet(-PAIRS.outcomes, PAIRS.probabilities)])
    model = rk.cpt(fix={"gamma": 1, "delta": 1})
    participant = {"alpha": 0.8, "lam": 1.5, "theta": 0.4}
    plan = estimate_precision(model, pairs, participant, n_sims=100, seed=1)
    assert list(plan.precision.index) == ["alpha", "theta_at_stake"]
