import numpy as np
import pandas as pd
import pytest

import riskkit as rk
from riskkit.posterior.diagnostics import ConvergenceWarning
from riskkit.reporting import analysis
from riskkit.reporting.examples.studies import simulate_example_study

STUDY = simulate_example_study(1).query("participant < 'p07'")
FREE_PARAMETERS = ["alpha", "gamma", "delta", "eta_gain", "eta_loss", "lam", "theta", "lapse"]


def create_plan(frame=STUDY, **options):
    return analysis.create_plan(rk.Choices.from_frame(frame), **options)


def test_default_factor_affects_every_parameter():
    assert create_plan().effects == {name: ["condition"] for name in FREE_PARAMETERS}
    assert create_plan(STUDY.rename(columns={"condition": "Condition"})).factors == ("Condition",)
    assert create_plan(STUDY.assign(condition="calm")).effects == {}
    assert create_plan(factors=[]).effects == {}


def test_effects_on_always_includes_theta():
    assert list(create_plan(effects_on=["lam"]).effects) == ["lam", "theta"]


def test_numeric_factor_contrasts_are_independent_of_row_order():
    frame = STUDY.assign(group=STUDY["participant"].str[1:].astype(int) % 3 + 1)[::-1]
    plan = create_plan(frame, effects_on=["lam"], max_draws=4)
    with pytest.warns(ConvergenceWarning):
        effects = analysis.sample_posterior(plan, progress=False).effects
    contrasts = ["condition: stress vs calm", "group: 2 vs 1", "group: 3 vs 1"]
    assert list(effects.loc["lam"].index) == contrasts


def test_factor_has_no_effect_on_parameters_unidentified_at_one_level():
    has_loss = (STUDY.filter(like="_x") < 0).any(axis=1)
    plan = create_plan(STUDY.assign(condition=np.where(has_loss, "with losses", "gains")))
    assert list(plan.effects) == ["alpha", "theta", "lapse"]
    assert (
        "No effect of condition on gamma, delta, eta_gain, eta_loss, lam" in plan.notes[-1].decision
    )


def test_collinear_factor_gives_note_by_default_and_raises_if_requested():
    frame = STUDY.assign(group=STUDY["condition"])
    assert "No effect of group" in create_plan(frame).notes[-1].decision
    with pytest.raises(ValueError, match="are collinear"):
        create_plan(frame, factors=["group", "condition"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"factors": ["condtion"]}, "no column 'condtion'"),
        ({"covariates": ["condition"]}, "must hold numbers"),
        ({"effects_on": ["lambda"]}, "Unknown parameter 'lambda'"),
        ({"effects_on": ["alpha"], "fix": {"alpha": 1}}, "not fitted"),
        ({"weighting": "prelek"}, "auto, linear, tk"),
        ({"max_draws": -1}, "max_draws"),
    ],
)
def test_invalid_options_raise(options, message):
    with pytest.raises(ValueError, match=message):
        create_plan(**options)


def test_price_list_defaults_to_linear_weighting():
    trials = rk.designs.holt_laury().to_frame().assign(participant="x", choice="A")
    for frame in (trials, pd.concat([trials] * 10)):
        assert create_plan(frame).prepared_model.is_linear
    assert "gamma" in create_plan(trials, weighting="tk").prepared_model.parameters
    assert list(create_plan().prepared_model.parameters) == FREE_PARAMETERS


@pytest.mark.parametrize("value", [np.nan, "unknown"])
def test_invalid_covariate_names_every_affected_participant(value):
    frame = simulate_example_study(1)
    age = frame["participant"].str[1:].astype(int)
    with pytest.raises(ValueError, match="'age'") as caught:
        create_plan(frame.assign(age=age.where(age > 12, value)), covariates=["age"])
    assert [f"'p{i:02}'" in str(caught.value) for i in range(1, 21)] == [True] * 12 + [False] * 8
