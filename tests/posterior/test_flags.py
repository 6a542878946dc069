import numpy as np
import pytest

import riskkit as rk
from tests.generators import generate_close_pairs
from tests.posteriors import MODEL, draw_population


@pytest.fixture(scope="module")
def data():
    """Ten participants, of whom the first three are one-sided, random and reversed."""
    pairs = generate_close_pairs(120, 1)
    frame = rk.simulate(MODEL, pairs, draw_population(10, 1), 1).to_frame()
    replacements = {
        0: "A",
        1: np.random.default_rng(1).choice(["A", "B"], len(frame)),
        2: frame["choice"].map({"A": "B", "B": "A"}),
    }
    for participant, choices in replacements.items():
        frame["choice"] = frame["choice"].mask(frame["participant"] == participant, choices)
    return rk.Choices.from_frame(frame)


def assert_expected_flags(flags, texts):
    assert "one-sided" in texts[0]
    assert texts[1:].tolist() == ["random", "reversed"] + [""] * 7
    for flag in rk.Flag:
        assert flags[flag].to_dict() == texts.str.contains(flag.value).to_dict()


def test_hierarchical_fit_flags_degenerate_responders(data):
    posterior = rk.fit_hierarchical(MODEL, data, seed=1, progress=False)
    assert_expected_flags(posterior.participant_flags, posterior.individual["flags"])
    assert not posterior.notes


def test_pooled_fit_flags_degenerate_responders(data):
    posterior = rk.fit_posterior(MODEL, data, seed=1, progress=False)
    assert_expected_flags(posterior.participant_flags, posterior.flags)
