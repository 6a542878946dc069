import numpy as np
import pandas as pd

import riskkit as rk
from tests.mle.studies import EU, GAIN_PAIRS

PARTICIPANT_COUNT = 200


def simulate_with_easy_pair(is_error):
    """Return choices with one added trial, between 1 and 800 for sure."""
    population = pd.DataFrame({"alpha": 0.8, "theta": 0.6}, range(PARTICIPANT_COUNT))
    frame = rk.simulate(EU, GAIN_PAIRS, population, seed=1).to_frame()
    trial = {"a_x1": 1, "a_p1": 1, "b_x1": 800, "b_p1": 1, "choice": "A" if is_error else "B"}
    added = pd.DataFrame(trial | {"participant": population.index})
    return rk.Choices.from_frame(pd.concat([frame, added], ignore_index=True))


def test_error_on_easy_pair_is_flagged_as_lapse_and_not_as_random():
    flags = rk.fit(EU, simulate_with_easy_pair(is_error=True)).participant_flags
    assert flags[rk.Flag.LAPSES].mean() > 0.9
    assert not flags[rk.Flag.RANDOM].any()


def test_false_alarms_are_rare():
    flags = rk.fit(EU, simulate_with_easy_pair(is_error=False)).participant_flags
    assert flags[rk.Flag.LAPSES].mean() <= 0.01


def test_random_responders_are_flagged_as_random():
    frame = simulate_with_easy_pair(is_error=False).to_frame()
    frame["choice"] = np.random.default_rng(1).choice(["A", "B"], len(frame))
    flags = rk.fit(EU, rk.Choices.from_frame(frame)).participant_flags
    assert flags[rk.Flag.LAPSES].mean() <= 0.02
    assert flags[rk.Flag.RANDOM].mean() > 0.9


def test_model_with_lapse_rate_is_not_flagged():
    fit = rk.fit(rk.expected_utility(lapse=True), simulate_with_easy_pair(is_error=True))
    assert not fit.participant_flags[rk.Flag.LAPSES].any()


def test_lapse_rate_of_zero_is_not_on_a_bound():
    data = simulate_with_easy_pair(is_error=False)
    data = data.select_trials(data.person_index < 10)
    model = rk.expected_utility(lapse=True)
    fit = rk.fit(model, data)
    is_zero = fit.estimates["lapse"] == 0
    assert is_zero.any()
    assert not fit.participant_flags.on_bound["lapse"][is_zero].any()
    assert not fit.intervals().xs("lapse", level="parameter")["open_below"].any()
    bounded = rk.fit(model, data, {"lapse": (0.01, 0.9)})
    assert bounded.participant_flags.on_bound["lapse"][is_zero].any()
