import numpy as np
import pytest

import riskkit as rk
from tests.mle.studies import (
    EU,
    GAIN_PAIRS,
    MIXED_PAIRS,
    PARAMS,
    concatenate_trials,
    create_trials,
    simulate_choices,
)

# Each participant's identifier is the expected text of their flag.
RESPONDER_FLAGS = {
    "reversed": rk.Flag.REVERSED,
    "one-sided": rk.Flag.ONE_SIDED,
    "random": rk.Flag.RANDOM,
    "perfectly predicted": rk.Flag.SEPARATED,
}


@pytest.fixture(scope="module")
def flagged_fit():
    chose_b = simulate_choices(MIXED_PAIRS, 1).chose_b
    modal_choices = rk.cpt().prob_b(MIXED_PAIRS, PARAMS) > 0.5
    data = concatenate_trials(
        create_trials(MIXED_PAIRS, "regular", chose_b),
        create_trials(MIXED_PAIRS, "reversed", ~chose_b),
        create_trials(MIXED_PAIRS, "one-sided", np.ones(150, bool)),
        create_trials(MIXED_PAIRS, "random", np.random.default_rng(1).random(150) < 0.5),
        create_trials(MIXED_PAIRS, "perfectly predicted", modal_choices),
        create_trials(MIXED_PAIRS[:1], "one trial", [True]),
        create_trials(GAIN_PAIRS, "gains", simulate_choices(GAIN_PAIRS, 1).chose_b),
    )
    return rk.fit(rk.cpt(), data)


def test_degenerate_responders_are_flagged_without_failing_fit(flagged_fit):
    texts = flagged_fit.estimates["flags"]
    for participant, flag in RESPONDER_FLAGS.items():
        assert participant in texts[participant]
        assert flagged_fit.participant_flags[flag][participant]
    assert texts["regular"] == ""
    assert texts["one trial"] != ""
    assert np.isfinite(flagged_fit.estimates["log_likelihood"]).all()


def test_participant_flags_agree_with_text(flagged_fit):
    flags = flagged_fit.participant_flags
    texts = flagged_fit.estimates["flags"]
    for flag in rk.Flag:
        assert flags[flag].to_dict() == texts.str.contains(flag.value).to_dict()
    assert flags.count_on_bound().to_dict() == texts.str.count("on a bound").to_dict()
    assert flags.count_on_bound().any()
    assert flags.count_unidentified().to_dict() == texts.str.count("not identified").to_dict()
    assert flags.count_unidentified()["gains"] == 2  # delta and lam


def test_participant_flags_reject_text_key(flagged_fit):
    with pytest.raises(TypeError, match=r"member of rk\.Flag; got 'random'"):
        flagged_fit.participant_flags["random"]


def test_estimate_on_bound_is_flagged():
    estimates = rk.fit(EU, simulate_choices(GAIN_PAIRS), {"alpha": (2, 3)}).estimates
    assert (estimates["alpha"] == 2).all()
    assert estimates["flags"].str.contains("alpha on a bound").all()


def test_step_limit_is_flagged_only_when_reached(monkeypatch):
    data = simulate_choices(MIXED_PAIRS)
    converged = rk.fit(rk.cpt(), data)
    assert not converged.participant_flags[rk.Flag.STEP_LIMIT].any()
    assert (converged.estimates["flags"] == "").all()

    monkeypatch.setattr("riskkit.mle.optimizer.MAX_STEPS", 2)
    truncated = rk.fit(rk.cpt(), data)
    assert (truncated.estimates["log_likelihood"] < converged.estimates["log_likelihood"]).all()
    assert truncated.participant_flags[rk.Flag.STEP_LIMIT].all()
    assert truncated.estimates["flags"].str.contains("step limit reached").all()
