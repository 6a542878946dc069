import numpy as np
import pandas as pd
import pytest

import riskkit as rk
from riskkit.reporting import analysis, planning

SWITCHING = rk.designs.switching(60, seed=1)
DIVERSE = rk.ChoiceSet.concat(
    rk.designs.no_dominance(60, domain, seed=1) for domain in ("gains", "losses", "mixed")
)


def create_price_lists(probabilities):
    rows = [(sure, p) for p in probabilities for sure in range(5, 100, 10)]
    outcomes = [[[sure, 0], [100, 0]] for sure, _ in rows]
    return rk.ChoiceSet(outcomes, [[[1, 0], [p, 1 - p]] for _, p in rows])


def create_plan(pairs, choice="A", participant_count=1, **options):
    frame = pd.concat(
        pairs.to_frame().assign(participant=index, choice=choice)
        for index in range(participant_count)
    )
    return analysis.create_plan(rk.Choices.from_frame(frame), **options)


def create_study(name="cpt", **options):
    population = rk.plausible_people(planning.create_model(name, options), 80, n=10)
    return planning.Study(name, options, planning.TrialList.from_pairs(DIVERSE), population)


@pytest.mark.parametrize(
    ("pairs", "weighting", "has_lapse"),
    [
        (DIVERSE, "log_odds", True),
        (SWITCHING[:20], "tk", False),
        (rk.designs.holt_laury(), "linear", False),
    ],
)
@pytest.mark.parametrize("choice", ["A", "B"])
def test_default_model_follows_the_pairs_and_not_the_choices(pairs, weighting, has_lapse, choice):
    options = create_plan(pairs, choice).model_options
    assert (options["weighting"], options["lapse"]) == (weighting, has_lapse)


@pytest.mark.parametrize(
    ("pairs", "participant_count", "weighting"),
    [
        (DIVERSE[::4], 1, "tk"),
        (DIVERSE[::4], 20, "log_odds"),
        (create_price_lists([0.1, 0.25, 0.5, 0.75, 0.9]), 20, "log_odds"),
        (create_price_lists([0.25, 0.75]), 5, "tk"),
        (rk.designs.holt_laury(), 200, "linear"),
    ],
)
def test_default_weighting_follows_the_precision_of_the_population(
    pairs, participant_count, weighting
):
    assert create_plan(pairs, "A", participant_count).model_options["weighting"] == weighting


@pytest.mark.parametrize(
    ("value", "expected"), [("true", True), (True, True), ("False", False), ("no", False)]
)
def test_explicit_lapse_overrides_the_design(value, expected):
    for pairs in (DIVERSE, SWITCHING[:20]):
        assert ("lapse" in create_plan(pairs, lapse=value).model.parameters) == expected


def test_invalid_lapse_is_refused():
    with pytest.raises(ValueError, match="lapse must be true, false or auto"):
        create_plan(DIVERSE, lapse="0.1")


def test_fixed_weighting_parameters_select_their_form():
    assert create_plan(DIVERSE, fix={"gamma": 1, "delta": 1}).model.is_linear
    assert create_plan(SWITCHING, fix={"eta_gain": 1}).model.weighting == "log_odds"


def test_one_error_on_an_easy_pair_does_not_move_alpha():
    population = pd.DataFrame({"alpha": [0.8] * 6, "theta": 1.0})
    frame = rk.simulate(rk.expected_utility(), SWITCHING, population, seed=1).to_frame()
    frame = frame[frame["participant"] == 0]
    error = {"participant": 0, "a_x1": 1, "a_p1": 1, "b_x1": 801, "b_p1": 1, "choice": "A"}
    with_error = pd.concat([frame, pd.DataFrame([error])], ignore_index=True)

    def estimate_alpha(trials, **options):
        plan = analysis.create_plan(rk.Choices.from_frame(trials), **options)
        return analysis.fit_individuals(plan).fit.estimates["alpha"].item()

    expected = estimate_alpha(frame)
    assert estimate_alpha(with_error) == pytest.approx(expected, abs=0.1)
    assert estimate_alpha(with_error, lapse=False) < expected - 0.3  # negative control


def test_default_model_shows_an_effect_on_elevation():
    model = rk.cpt(weighting="log_odds")
    baseline = rk.plausible_people(model, 80, n=12)
    treated = baseline.assign(eta_gain=0.5 * baseline["eta_gain"])
    frames = [
        rk.simulate(model, DIVERSE, parameters, seed=index).to_frame().assign(condition=index)
        for index, parameters in enumerate([baseline, treated])
    ]
    choices = rk.Choices.from_frame(pd.concat(frames))
    plan = analysis.create_plan(choices, effects_on=["eta_gain", "eta_loss"])
    effects = analysis.sample_posterior(plan, progress=False).effects.droplevel(1)
    assert effects.loc["eta_gain", "upper"] < 1
    assert effects.loc["eta_loss", "lower"] < 1 < effects.loc["eta_loss", "upper"]  # no effect


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("expected_utility", {"rule": "probit"}),
        ("cpt", {"weighting": "prelec", "tie": {}, "bias": True}),
        ("cpt", {"fix": {"alpha": 0.9}}),
    ],
)
def test_study_model_is_the_analysis_model(name, options):
    study = create_study(name, lapse=False, **options)
    plan = create_plan(DIVERSE, study=study)
    assert plan.model_deviations == ()
    expected = study.model.prob_b(DIVERSE, study.population)
    np.testing.assert_allclose(plan.model.prob_b(DIVERSE, study.population), expected)


@pytest.mark.parametrize(
    "override",
    [
        {"rule": "logit"},
        {"bias": "false"},
        {"lapse": "true"},
        {"weighting": "tk"},
        {"tie": {"beta": "alpha"}},
        {"fix": {"lam": 1}},
    ],
)
def test_override_of_the_study_model_is_applied_and_reported(override):
    study = create_study(weighting="prelec", tie={}, rule="probit", bias=True, lapse=False)
    plan = create_plan(DIVERSE, study=study, **override)
    assert plan.model != create_plan(DIVERSE, study=study).model
    (deviation,) = plan.model_deviations
    assert deviation.startswith(*override)
