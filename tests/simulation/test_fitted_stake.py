"""Every entry point reads a fit's `lam_at_stake` at the fit's stake, or refuses it."""

import numpy as np
import pandas as pd
import pytest

import riskkit as rk
from riskkit.designs import exchange
from riskkit.models.preparation import compute_typical_stake

MODEL = rk.cpt(tie={}, fix={"gamma": 1, "delta": 1})
FITTED_PAIRS = rk.ChoiceSet.concat(
    [rk.designs.no_dominance(30, domain, seed=1) for domain in ("gains", "losses", "mixed")]
)
NEW_PAIRS = rk.ChoiceSet(FITTED_PAIRS.outcomes / 4, FITTED_PAIRS.probabilities)
SIMULATION_OPTIONS = {"n_sims": 100, "seed": 1}
# Rounding errors in a unit conversion change where the optimizer stops.
RELATIVE_TOLERANCE = 1e-3

# Each maps a model and its parameters to a numeric result on pairs at the new stake.
ENTRY_POINTS = {
    "prob_b": lambda model, params: model.prob_b(NEW_PAIRS, params),
    "simulate": lambda model, params: rk.simulate(model, NEW_PAIRS, params, seed=1).chose_b,
    "calibrate": lambda model, params: rk.calibrate(model, NEW_PAIRS, params),
    "discrimination": lambda model, params: rk.discrimination(model, NEW_PAIRS, params, 200, 1).mpd,
    "recover": lambda model, params: rk.recover(
        model, NEW_PAIRS, params, **SIMULATION_OPTIONS
    ).estimates["log_likelihood"],
    "audit": lambda model, params: rk.audit(model, NEW_PAIRS, params).precision["standard_error"],
    "optimize_design": lambda model, params: (
        rk.optimize_design(model, params, 12, amounts=(-25, 25), seed=1).outcomes
    ),
    "plan_trials": lambda model, params: rk.plan_trials(
        model, NEW_PAIRS, params, {"alpha": 0.1}, **SIMULATION_OPTIONS
    ).precision["simulated"],
    "power": lambda model, params: rk.power(
        model, NEW_PAIRS, params, {"alpha": 0.1}, 10, **SIMULATION_OPTIONS
    ).curve["power"],
    "recover_models": lambda model, params: (
        rk.recover_models(
            {"fitted": model, "EU": rk.expected_utility()},
            NEW_PAIRS,
            {"fitted": params},
            **SIMULATION_OPTIONS,
        ).confusion
    ),
}


@pytest.fixture(autouse=True)
def limit_exchange_rounds(monkeypatch):
    monkeypatch.setattr(exchange, "_ROUND_COUNT", 2)


@pytest.fixture(scope="module")
def fit():
    """Participants whose exponents differ, so that `lam_at_stake` depends on the stake."""
    truth = pd.DataFrame(
        {"alpha": [0.6, 0.7, 0.8], "beta": [1.0, 1.0, 1.1], "lam": [0.3, 0.5, 0.4], "theta": 0.8}
    )
    return rk.fit(MODEL, rk.simulate(MODEL, rk.designs.repeat(FITTED_PAIRS, 20), truth, seed=1))


def convert_to_plain_units(estimates, stake):
    """Return a table without `*_at_stake` columns, given that `lam_at_stake` holds at `stake`."""
    lam = estimates["lam_at_stake"] * stake ** (estimates["alpha"] - estimates["beta"])
    return estimates[["alpha", "beta", "theta"]].assign(lam=lam)


@pytest.mark.parametrize("dropped_columns", [[], ["flags"]], ids=["with flags", "without flags"])
@pytest.mark.parametrize("name", ENTRY_POINTS)
def test_estimates_are_refused_with_model_without_stake(name, dropped_columns, fit):
    with pytest.raises(ValueError, match="lam_at_stake needs a typical stake"):
        ENTRY_POINTS[name](MODEL, fit.estimates.drop(columns=dropped_columns))


@pytest.mark.parametrize("name", ENTRY_POINTS)
def test_estimates_are_read_at_stake_of_fitted_model(name, fit):
    def compute_result(params):
        return np.asarray(ENTRY_POINTS[name](fit.model, params), float)

    assert "lam" not in fit.estimates
    actual = compute_result(fit.estimates)
    expected = compute_result(convert_to_plain_units(fit.estimates, fit.stake))
    np.testing.assert_allclose(actual, expected, rtol=RELATIVE_TOLERANCE)
    # Negative control: lam_at_stake read at the stake of the new pairs.
    misread = convert_to_plain_units(fit.estimates, compute_typical_stake(NEW_PAIRS))
    assert not np.allclose(actual, compute_result(misread), rtol=RELATIVE_TOLERANCE)
