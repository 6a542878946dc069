"""Short price lists often give complete separation, which simulations must detect as `fit` does."""

import numpy as np
import pandas as pd
import pytest

import riskkit as rk
from tests.simulation.replay import replay_simulations

EU = rk.expected_utility()
PARAMS = {"alpha": 0.7, "theta": 1}
PRICE_LIST = rk.designs.holt_laury()
EQUAL_GAMBLES = rk.ChoiceSet([[[5, 9], [9, 5]]], [[[0.3, 0.7], [0.7, 0.3]]])


def extend_price_list(equal_pair_count):
    return rk.ChoiceSet.concat([PRICE_LIST, *[EQUAL_GAMBLES] * equal_pair_count])


def simulate_missing_proportion(pairs):
    """Return the proportion of simulated participants for whom `fit` gives no point estimate."""
    data = rk.simulate(EU, pairs, pd.DataFrame([PARAMS] * 400), seed=1)
    return rk.fit(EU, data).estimates["alpha"].isna().mean()


def expand_counts(pairs, b_counts):
    """Return Choices with a participant for each row of `b_counts` (rows, distinct pairs)."""
    _, pair_index = pairs.distinct()
    presentation_index = pd.Series(pair_index).groupby(pair_index).cumcount().to_numpy()
    chose_b = presentation_index < b_counts[:, pair_index]
    frame = rk.designs.repeat(pairs, len(b_counts)).to_frame()
    frame["participant"] = np.arange(len(b_counts)).repeat(len(pairs))
    frame["choice"] = np.where(chose_b.ravel(), "B", "A")
    return rk.Choices.from_frame(frame)


@pytest.mark.parametrize("equal_pair_count", [0, 2])
@pytest.mark.parametrize(
    "model", [EU, rk.expected_utility(lapse=True, fix={"lapse": 0.1})], ids=["no lapse", "lapse"]
)
def test_perfect_equals_separated_flag_on_same_choices(model, equal_pair_count):
    pairs = extend_price_list(equal_pair_count)
    _, _, b_counts = replay_simulations(model, pairs, PARAMS, 500, None, seed=1)
    fit = rk.fit(model, expand_counts(pairs, b_counts))
    expected = fit.participant_flags[rk.Flag.SEPARATED].tolist()
    assert set(expected) == {False, True}
    assert rk.recover(model, pairs, PARAMS, 500, seed=1).perfect.tolist() == expected
    # Negative control: another seed gives other choices.
    assert rk.recover(model, pairs, PARAMS, 500, seed=2).perfect.tolist() != expected


@pytest.mark.parametrize("equal_pair_count", [0, 2])
def test_separation_rate_matches_simulate_and_fit(equal_pair_count):
    pairs = extend_price_list(equal_pair_count)
    separation_rate = rk.recover(EU, pairs, PARAMS, 2000, seed=1).perfect.mean()
    assert separation_rate == pytest.approx(simulate_missing_proportion(pairs), abs=0.07)
    assert separation_rate > 0.5


def test_planned_trials_limit_separation_rate():
    plan = rk.plan_trials(EU, PRICE_LIST, PARAMS, {"alpha": 0.15}, n_sims=500, seed=1)
    assert simulate_missing_proportion(plan.pairs) < 0.1 < simulate_missing_proportion(PRICE_LIST)
