"""Mappings, counts, multiple files, participant tables and limits."""

import json

import numpy as np
import pandas as pd
import pytest

import riskkit as rk
from riskkit.readers.files import MAX_ROWS

pytestmark = pytest.mark.filterwarnings("error")

TRIALS = "id,gain,loss,resp\n007,10,5,1\n007,8,12,0\n7,30,6,1.0\n"


def test_mapping_survives_json_round_trip(write_file, accept_mapping):
    data = rk.read_choices(write_file(TRIALS), json.loads(json.dumps(accept_mapping)))
    assert data.pairs.expected_values().tolist() == [[0, 2.5], [0, -2], [0, 12]]
    assert data.chose_b.tolist() == [True, False, True]


def test_data_frame_is_not_mutated_and_keeps_dtypes(accept_mapping):
    frame = pd.DataFrame({"id": [1.0, 2.0], "gain": 9, "loss": 4, "resp": [True, False]}, [5, 5])
    frame["arm"] = pd.Categorical(["y", "x"], ["y", "x"])
    frame["seen"] = [[1], [2]]
    original = frame.copy()
    result = rk.read_choices(frame, accept_mapping).to_frame()
    assert result["participant"].tolist() == ["1", "2"]
    assert result["choice"].tolist() == ["B", "A"]
    assert result["arm"].dtype == frame["arm"].dtype
    pd.testing.assert_frame_equal(frame, original)


def test_several_labels_for_one_choice(write_file, accept_mapping):
    path = write_file("id,gain,loss,resp\np,9,4,1\np,9,4,2\np,9,4,No\np,9,4,4\n")
    data = rk.read_choices(path, accept_mapping | {"coding": {"A": ["no", 4], "B": [1, 2]}})
    assert data.chose_b.tolist() == [True, True, False, False]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"coding": {"B": 1}}, 'labels of "A" and "B"'),
        ({"coding": {"A": 1, "B": "1"}}, "two meanings"),
        ({"coding": {"A": 1, "B": 2}}, "row 3, column resp: '0' is not known"),
        ({"codng": {"A": 0, "B": 1}}, "other keys are coding"),
        ({"b_x1": "gian"}, "no column is named 'gian'; the columns are id, gain"),
        ({"b_x2": "loss"}, "row 2, column loss: '5' would be read as a gain"),
        ({"b_p1": 0.6}, "sum to 1.1"),
        ({"b_p1": "rest", "b_p2": "rest"}, "Only one probability"),
        ({"probability_scale": 10}, "must be 1 or 100"),
        ({"filename": "{participant}.csv"}, "participant twice"),
        ({"filename": "run-{run}.csv"}, "trials.csv: the name does not fit"),
        ({"skip": {"block": "practice"}}, "no column is named 'block'"),
    ],
)
def test_invalid_mapping_is_rejected(write_file, accept_mapping, overrides, message):
    with pytest.raises(ValueError, match=message):
        rk.read_choices(write_file(TRIALS), accept_mapping | overrides)


def test_signs_of_losses(write_file, accept_mapping):
    data = rk.read_choices(write_file(TRIALS), accept_mapping | {"b_x2": "+loss"})
    assert data.pairs.outcomes[0, 1, 1] == 5
    with pytest.raises(ValueError, match="row 3, column loss: '-12' is already negative"):
        rk.read_choices(write_file(TRIALS.replace("12", "-12")), accept_mapping)


@pytest.mark.parametrize(
    ("probability", "scale", "expected"),
    [
        ("0.7", 1, [0.7, 0.3]),
        ("70", 100, [0.7, 0.3]),
        ("70%", None, [0.7, 0.3]),
        ("0.7", None, "probability_scale"),
        ("70", None, "probability_scale"),
        ("70", 1, "70 is not between 0 and 1"),
        ("0.7", 100, "exceeds 1"),
    ],
)
def test_implied_probability_requires_scale(
    write_file, accept_mapping, probability, scale, expected
):
    path = write_file(f"id,gain,loss,p,resp\nx,10,5,{probability},1\n")
    mapping = accept_mapping | {"b_p1": "p", "b_p2": "rest", "probability_scale": scale}
    if isinstance(expected, str):
        with pytest.raises(ValueError, match=f"row 2, column p: .*{expected}"):
            rk.read_choices(path, mapping)
    else:
        assert rk.read_choices(path, mapping).pairs.probabilities[0, 1].tolist() == expected


def make_count_frame(**columns):
    return pd.DataFrame(
        {"participant": "x", "a_x1": [1, 2], "a_p1": 1, "b_x1": 3, "b_p1": 1} | columns
    )


@pytest.mark.parametrize(
    ("columns", "mapping"),
    [
        ({"n_a": [1, 4], "n_b": [3, 0]}, {}),
        ({"n_trials": 4, "n_b": [3, 0]}, {}),
        ({"took": [3, 0]}, {"n_b": "took", "n_trials": 4}),
    ],
)
def test_counts_expand_to_trials(columns, mapping):
    data = rk.read_choices(make_count_frame(**columns), mapping)
    assert np.bincount(data.pair_index).tolist() == [4, 4]
    assert np.bincount(data.pair_index, data.chose_b).tolist() == [3, 0]
    assert len(rk.read_choices(data.to_frame())) == 8


def test_count_column_applies_only_when_mapped():
    frame = make_count_frame(choice=["A", "B"], count=[2, 3])
    assert rk.read_choices(frame, {"count": "count"}).chose_b.tolist() == [0, 0, 1, 1, 1]
    assert len(rk.read_choices(frame)) == 2


def test_row_of_zero_counts_is_reported():
    with pytest.warns(UserWarning, match=r"missed trial\): 1"):
        assert len(rk.read_choices(make_count_frame(n_a=[0, 1], n_b=[0, 2]))) == 3


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"n_b": [0.75, 0.5]}, "unequal evidence"),
        ({"share_b": [0.75, 0.5]}, "unequal evidence"),
        ({"n_b": [1, 0.5], "n_trials": 4}, "row 1, column n_b: .*unequal evidence"),
        ({"n_b": ["100%", "0%"], "n_trials": 4}, "row 0, column n_b: .*unequal evidence"),
        ({"n_b": [1, 5], "n_trials": 4}, "row 1, column n_b: '5' choices of B do not fit"),
        ({"n_a": 1, "n_b": [3, 2], "n_trials": 4}, "row 1, column n_b: '2' choices"),
        ({"n_a": [1, -1], "n_b": 2}, "negative"),
        ({"n_a": [1, None], "n_b": 2}, "the count is missing"),
        ({"n_a": 1, "n_b": 1e12}, "trials, and the limit is 2,000,000"),
    ],
)
def test_invalid_counts_are_rejected(columns, message):
    with pytest.raises(ValueError, match=message):
        rk.read_choices(make_count_frame(**columns))


@pytest.fixture
def filename_mapping(accept_mapping):
    del accept_mapping["participant"]
    return accept_mapping | {"filename": "sub-{participant}_run-{run}*.csv"}


def test_multiple_files_are_concatenated(write_file, tmp_path, filename_mapping):
    paths = [
        write_file("gain,loss,resp,RT\n10,5,1,0.5\n", "sub-01_run-1.csv"),
        write_file("Resp;Loss;Gain;rt\n0;7,5;20;0.7\n", "sub-01_run-2.csv"),
        write_file("gain,loss,resp\n10,5,1\n", "sub-1_run-1.csv"),
    ]
    filename_mapping["filename"] = "sub-{participant}_run-{run}.csv"
    for source in (paths, tmp_path / "sub-*.csv"):
        data = rk.read_choices(source, filename_mapping)
        frame = data.to_frame()
        assert frame[["participant", "run", "b_x2"]].to_numpy().tolist() == [
            ["01", 1, -5],
            ["01", 2, -7.5],
            ["1", 1, -5],
        ]
        assert data.record.files.index.tolist() == [path.name for path in paths]
    write_file("gain,loss,resp\n10,x,1\n", "sub-1_run-1.csv")
    with pytest.raises(ValueError, match=r"^sub-1_run-1.csv, row 2, column loss"):
        rk.read_choices(paths, filename_mapping)


def test_participant_is_read_from_directory_name(write_file, tmp_path, filename_mapping):
    for name in ("ann", "bo"):
        write_file("gain,loss,resp\n10,5,1\n", f"{name}/task.csv")
    data = rk.read_choices(
        tmp_path / "*/task.csv", filename_mapping | {"filename": "{participant}/*.csv"}
    )
    assert data.participants.tolist() == ["ann", "bo"]


def test_filename_cannot_merge_participants(write_file, filename_mapping):
    path = write_file(TRIALS.replace("id", "participant"), "sub-1_run-1.csv")
    with pytest.raises(ValueError, match="several participants"):
        rk.read_choices(path, filename_mapping)


def test_excel_lock_file_is_read_only_by_its_exact_path(write_file, tmp_path, accept_mapping):
    write_file(TRIALS)
    lock_file = write_file("id,gain,loss,resp\n9,10,5,1\n", "~$trials.csv")
    assert len(rk.read_choices(tmp_path / "*.csv", accept_mapping)) == 3
    assert len(rk.read_choices(lock_file, accept_mapping)) == 1


def test_duplicate_files_are_rejected(write_file, tmp_path, accept_mapping):
    path = write_file(TRIALS)
    with pytest.raises(ValueError, match="given twice"):
        rk.read_choices([path, tmp_path / "*.csv"], accept_mapping)
    write_file("id;gain;loss;resp\n7;30;6;1\n", "one.csv")
    with pytest.raises(ValueError, match=r"one.csv and trials.csv hold the same trials of '7'"):
        rk.read_choices(tmp_path / "*.csv", accept_mapping)


def test_renamed_copy_of_file_is_reported(write_file, filename_mapping):
    rows = "gain,loss,resp\n" + "10,5,1\n" * 30
    with pytest.warns(UserWarning, match="sub-2_run-1.csv looks like a copy of sub-1_run-1.csv"):
        rk.read_choices([write_file(rows, f"sub-{i}_run-1.csv") for i in (1, 2)], filename_mapping)


def test_empty_sources_are_reported(write_file, tmp_path, accept_mapping):
    with pytest.raises(FileNotFoundError, match="No file is named or matches"):
        rk.read_choices(tmp_path / "*.csv")
    with pytest.raises(IsADirectoryError, match="Give a pattern"):
        rk.read_choices(tmp_path)
    with pytest.raises(ValueError, match="no rows"):
        rk.read_choices(write_file("id,gain,loss,resp\n", "none.csv"), accept_mapping)
    with pytest.warns(UserWarning, match=r"no trials \(1\): 'none.csv'"):
        assert (
            len(rk.read_choices([write_file(TRIALS), tmp_path / "none.csv"], accept_mapping)) == 3
        )


def test_too_many_rows_are_refused_before_parsing(write_file):
    with pytest.raises(ValueError, match="2,000,001 rows, and the limit is 2,000,000"):
        rk.read_choices(write_file("a,b\n" * (MAX_ROWS + 2)))
    with pytest.raises(ValueError, match="the limit is 2,000,000"):
        rk.read_choices(pd.DataFrame(index=range(MAX_ROWS + 1)))


def test_participant_table_is_joined_by_identifier(write_file, accept_mapping):
    people = write_file("Participants\nID;Group;Age\n7;NA;30,5\n007;patient;41\n", "people.csv")
    frame = rk.read_choices(write_file(TRIALS), accept_mapping, people=people).to_frame()
    assert frame["Group"].tolist() == ["patient", "patient", "NA"]
    assert frame["Age"].tolist() == [41, 41, 30.5]


@pytest.mark.parametrize(
    ("people", "message"),
    [
        ({"participant": [7], "age": 1}, "no row for '007'"),
        ({"participant": ["7", "007", "7"]}, "row 2, column participant: '7' has a row already"),
        ({"participant": ["7", "007"], "b_x3": 1}, "belong with the trials"),
        ({"name": ["7", "007"]}, "no column is named 'participant'"),
        ({"participant": ["7", "007"], "gain": [30, 10]}, "column gain: '007' has 10, but 8"),
    ],
)
def test_invalid_participant_table_is_rejected(write_file, accept_mapping, people, message):
    with pytest.raises(ValueError, match=message):
        rk.read_choices(write_file(TRIALS), accept_mapping, people=pd.DataFrame(people))


def test_participants_without_trials_or_values_are_reported(write_file, accept_mapping):
    people = pd.DataFrame({"participant": ["7", "007", "8"], "age": [None, 3, 4]})
    with pytest.warns(UserWarning, match=r"no trials: '8'.\n.*no 'age' for '7'"):
        rk.read_choices(write_file(TRIALS), accept_mapping, people=people)


def test_exclusions(write_file, accept_mapping):
    path = write_file(TRIALS.replace("30", "broken"))
    data = rk.read_choices(path, accept_mapping, exclude={"7": "asleep"})
    assert data.participants.tolist() == ["007"]
    assert data.record.left_out.to_numpy().tolist() == [["trials.csv", 4, "7", "excluded"]]
    assert "7: asleep" in repr(data.record)
    with pytest.raises(ValueError, match="Cannot exclude '07'"):
        rk.read_choices(path, accept_mapping, exclude=["07"])
