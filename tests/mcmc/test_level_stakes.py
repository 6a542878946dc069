"""Levels of a factor whose amounts differ in scale."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

import riskkit as rk
from tests import oracle
from tests.generators import EXPO_POWER
from tests.posteriors import MODEL, PAIRS, draw_population, fit_short_chains

SCALE = 20
LINEAR_WEIGHTS = {"gamma": 1, "delta": 1}
MODELS = {
    "tied": MODEL,
    "free": rk.cpt(tie={}, fix=LINEAR_WEIGHTS),
    "user-defined": rk.cpt(tie={}, utility=EXPO_POWER, fix=LINEAR_WEIGHTS),
}
DESIGNS = ["between", "within"]


@cache
def get_choices(design):
    """Return the same choices twice, the second time with all amounts multiplied by SCALE."""
    low = rk.simulate(MODEL, PAIRS, draw_population(8, 1), seed=1).to_frame().assign(level="a")
    high = low.assign(level="b", participant=low["participant"] + 8 * (design == "between"))
    high[["a_x1", "a_x2", "b_x1", "b_x2"]] *= SCALE
    return rk.Choices.from_frame(pd.concat([low, high], ignore_index=True))


@cache
def get_posterior(model_name, design, stake=None):
    options = {"effects": {"lam": "level"}, "stake": stake}
    return fit_short_chains(
        rk.fit_hierarchical, MODELS[model_name], get_choices(design), 60, **options
    )


def get_stake(level):
    return np.median(np.abs(PAIRS.outcomes).max(axis=(1, 2))) * (SCALE if level == "b" else 1)


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("model_name", ["tied", "free"])
def test_scale_of_amounts_has_no_effect(model_name, design):
    effects = get_posterior(model_name, design).effects
    assert len(effects) == 3
    assert (effects["lower"] < 1).all()
    assert (effects["upper"] > 1).all()


@pytest.mark.parametrize("design", DESIGNS)
def test_given_stake_applies_to_all_levels(design):
    effects = get_posterior("tied", design, 100).effects
    assert (effects.loc["theta_at_stake", "upper"] < 0.5).all()


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("model_name", MODELS)
def test_predictions_match_oracle_at_each_level_stake(model_name, design):
    posterior = get_posterior(model_name, design)
    data = posterior.data
    points = posterior.design.compute_stratum_points(posterior.person_draws[0, 0])
    levels = data.to_frame()["level"]
    log_b = posterior.predict_trials(slice(1)).log_b[0]
    for trial in range(0, len(data), 37):
        stake = get_stake(levels.iloc[trial])
        values = posterior.coordinates.decode(points[posterior.get_trial_strata()[trial]])
        params = oracle.convert_from_stake(posterior.model, values, stake)
        pair = data.pairs[data.pair_index[[trial]]]
        expected, _ = oracle.compute_log_probabilities(posterior.model, pair, params)
        assert log_b[trial] == pytest.approx(expected[0], rel=1e-6)


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("model_name", MODELS)
def test_export_and_model_checks_use_the_level_stakes(model_name, design):
    posterior = get_posterior(model_name, design)
    prediction = posterior.predict_trials()
    expected = np.where(posterior.data.chose_b, prediction.log_b, prediction.log_a)
    exported = posterior.to_arviz()["log_likelihood"]["chose_b"].to_numpy()
    np.testing.assert_allclose(exported.reshape(expected.shape), expected)
    row = rk.compare([posterior, posterior]).table.iloc[0]
    log_density = np.log(np.exp(expected).mean(axis=0)).sum()
    assert row["elpd_loo"] + row["p_loo"] == pytest.approx(log_density)


@pytest.mark.parametrize("model_name", MODELS)
def test_individual_values_are_at_the_stake_of_their_level(model_name):
    posterior = get_posterior(model_name, "between")
    for participant, level in ((0, "a"), (8, "b")):
        row = posterior.individual.loc[participant]
        expected = oracle.compute_ratios(posterior.model, row, get_stake(level))
        assert row[list(expected)].to_dict() == pytest.approx(expected, rel=1e-6)
        params = oracle.convert_from_stake(posterior.model, row, get_stake(level))
        assert row["theta"] == pytest.approx(params["theta"])


def test_effects_on_ratios_are_at_the_stake_of_the_group_table():
    posterior = get_posterior("user-defined", "between")
    draws = {
        name: np.zeros_like(x) if name.startswith("b_") else x
        for name, x in posterior.group_draws.items()
    }
    without_effects = replace(posterior, group_draws=draws)
    baseline = without_effects.effects.loc["indifference_ratio", "baseline"].item()
    assert baseline == pytest.approx(posterior.group.loc["indifference_ratio", "estimate"])


def test_individual_table_predicts_with_plain_theta_only():
    posterior = get_posterior("tied", "between")
    with pytest.raises(ValueError, match="theta and theta_at_stake disagree"):
        posterior.model.prob_b(PAIRS, posterior.individual)
    table = posterior.individual.drop(columns="theta_at_stake")
    low = posterior.model.prob_b(PAIRS, table.iloc[:8])
    high_pairs = rk.ChoiceSet(SCALE * PAIRS.outcomes, PAIRS.probabilities)
    high = posterior.model.prob_b(high_pairs, table.iloc[8:])
    assert np.abs(high - low).mean() < 0.03


@pytest.mark.parametrize("design", DESIGNS)
def test_saved_posterior_keeps_level_stakes_and_decomposed_columns(design, tmp_path):
    frame = get_choices(design).to_frame()
    data = rk.Choices.from_frame(frame.assign(mood=frame["participant"] + frame.index % 3))
    effects = {"lam": ["level", "mood"]}
    posterior = fit_short_chains(rk.fit_hierarchical, MODEL, data, effects=effects)
    posterior.save(tmp_path / "fit.nc")
    loaded = rk.load_posterior(tmp_path / "fit.nc")
    assert loaded.effect_coding.decomposed_columns == ("mood",)
    assert loaded.effect_coding.stake_factors == ("level",)
    for name in ("group", "effects", "individual", "all_diagnostics"):
        pd.testing.assert_frame_equal(getattr(loaded, name), getattr(posterior, name))
    pd.testing.assert_frame_equal(
        loaded.predictive(40).by_person, posterior.predictive(40).by_person
    )
