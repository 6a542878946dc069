import pandas as pd
import pytest

import riskkit as rk

GAMBLES = {"a_x1": [2, 1, 2], "a_p1": 1, "b_x1": 3, "b_p1": 1}
FRAME = pd.DataFrame(GAMBLES | {"participant": ["z", "z", "a"], "choice": ["A", "B", "B"], "rt": 1})


def test_participants_may_differ_in_their_trials():
    data = rk.Choices.from_frame(FRAME)
    assert data.participants.tolist() == ["z", "a"]
    assert data.person_index.tolist() == [0, 0, 1]
    assert data.pair_index.tolist() == [0, 1, 0]
    assert data.chose_b.tolist() == [False, True, True]
    assert "3 trials, 2 people, 2 distinct pairs" in data._repr_html_()
    pd.testing.assert_frame_equal(data.to_frame(), FRAME)


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (FRAME.drop(columns="choice"), "Missing columns: choice"),
        (FRAME[:0], "no trials"),
        (FRAME.assign(participant=["z", None, "a"]), "Row 1, participant"),
        (FRAME.assign(choice=["A", "B", 1]), "Row 2, choice"),
    ],
)
def test_invalid_frame_error_names_location(frame, message):
    with pytest.raises(ValueError, match=message):
        rk.Choices.from_frame(frame)


def test_select_trials_drops_unused_pairs_and_participants():
    selected = rk.Choices.from_frame(FRAME).select_trials([False, True, False])
    assert selected.participants.tolist() == ["z"]
    assert selected.pairs == rk.ChoiceSet.from_frame(FRAME[1:2])
    assert selected.chose_b.tolist() == [True]
    pd.testing.assert_frame_equal(selected.to_frame(), FRAME[1:2].reset_index(drop=True))


def test_select_trials_aligns_series_on_index():
    data = rk.Choices.from_frame(FRAME)
    mask = data.to_frame().sort_values("participant")["participant"] == "a"
    assert data.select_trials(mask).participants.tolist() == ["a"]


@pytest.mark.parametrize(
    ("mask", "message"),
    [
        ([0, 1, 1], "one boolean for each of the 3 trials; got dtype int64"),
        ([True, False], r"shape \(2,\)"),
        ([False] * 3, "selects no trial"),
        (pd.Series(True, [5, 6, 7]), "index of to_frame"),
    ],
)
def test_select_trials_rejects_invalid_mask(mask, message):
    with pytest.raises(ValueError, match=message):
        rk.Choices.from_frame(FRAME).select_trials(mask)
