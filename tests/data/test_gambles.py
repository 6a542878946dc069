import pickle

import numpy as np
import pandas as pd
import pytest

import riskkit as rk
from riskkit.data.gambles import GambleError


@pytest.fixture
def frame():
    columns = ["a_x1", "a_p1", "a_x2", "a_p2", "b_x1", "b_p1", "b_x2", "b_p2"]
    risky = [10, 0.5, -4, 0.5, 0.0, 1, np.nan, np.nan]
    sure = [5, 1, np.nan, np.nan, 20, 0.25, 0, 0.75]
    return pd.DataFrame([risky, sure, risky], ["x", "y", "z"], columns, dtype=float)


def test_frame_round_trip_preserves_values(frame):
    pairs = rk.ChoiceSet.from_frame(frame)
    pd.testing.assert_frame_equal(pairs.to_frame(), frame.reset_index(drop=True))
    assert pairs.expected_values().tolist() == [[3, 0], [5, 5], [3, 0]]
    assert rk.ChoiceSet.concat([pairs[0], pairs[1:]]) == pairs
    assert pairs[0] != pairs[1]
    assert not pairs.outcomes.flags.writeable


def test_distinct_pairs_keep_their_order(frame):
    frame.loc["z", "b_x1"] = -0.0
    pairs = rk.ChoiceSet.from_frame(frame)[[1, 0, 1, 2]]
    distinct, index = pairs.distinct()
    assert distinct == pairs[:2]
    assert index.tolist() == [0, 1, 0, 1]


def test_possible_outcomes_omit_zero_probability():
    pairs = rk.ChoiceSet([[[5, -9], [1, 2]]], [[[1, 0], [0.5, 0.5]]])
    assert pairs.possible_outcomes().tolist() == [[[5, 0], [1, 2]]]


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("b_p1", 0.2, "Row y, b_p1, b_p2: the probabilities sum to 0.95"),
        ("b_p1", -0.25, "Row y, b_p1: the probability -0.25 is not between"),
        ("b_p1", np.nan, "Row y, b_p1: the probability of the amount 20 is missing"),
        ("b_x1", np.nan, "Row y, b_x1: the amount is missing"),
        ("b_x1", np.inf, "Row y, b_x1: the amount is infinite"),
        ("b_x1", "ten", "Row y, b_x1: 'ten' is not a number"),
    ],
)
def test_invalid_gamble_error_names_location(frame, column, value, message):
    frame = frame.astype(object)
    frame.loc["y", column] = value
    with pytest.raises(GambleError, match=message) as caught:
        rk.ChoiceSet.from_frame(frame)
    assert pickle.loads(pickle.dumps(caught.value)).position == 1


def test_missing_columns_are_rejected(frame):
    with pytest.raises(ValueError, match="Missing gamble columns: b_p2"):
        rk.ChoiceSet.from_frame(frame.drop(columns="b_p2"))
    with pytest.raises(ValueError, match="numbered 1, 2, 3"):
        rk.ChoiceSet.from_frame(frame.rename(columns=lambda name: name.replace("2", "3")))
