"""The read record: dropped rows, and the checks of the response coding."""

import warnings

import numpy as np
import pandas as pd
import pytest

import riskkit as rk

pytestmark = pytest.mark.filterwarnings("error")


def test_every_row_is_accounted_for(write_file, accept_mapping):
    path = write_file(
        "Study 2\nid,gain,loss,resp,block\np,,,space,\np,10,5,1,practice\np,10,5,1,main\n"
        "p,8,9,,main\nid,gain,loss,resp,block\np,8,9,-1,main\nq,8,9,None,main\nTotal,44,37,1,\n"
    )
    mapping = accept_mapping | {
        "coding": {"A": 0, "B": 1, "missed": -1},
        "skip": {"Block": "practice"},
    }
    with pytest.warns(UserWarning, match=r"(?s)made by 'q'.*not a trial\): 4.*missed trial\): 2"):
        record = rk.read_choices(path, mapping).record
    assert record.left_out.groupby("reason")["row"].agg(list).to_dict() == {
        "above the header": [1],
        "not a trial": [3, 4, 7, 10],
        "missed trial": [6, 8],
        "participant made no choices": [9],
    }
    assert record.files.loc["trials.csv"].tolist() == [8, 1]
    assert record.people.loc["p", ["trials", "missed"]].tolist() == [1, 2]


def test_identifiers_that_differ_in_case_are_reported(write_file, accept_mapping):
    with pytest.warns(UserWarning, match="almost the same.*'p1' and 'P1'"):
        rk.read_choices(write_file("id,gain,loss,resp\np1,9,5,1\nP1,9,5,1\n"), accept_mapping)


def test_identifiers_are_escaped_in_html(write_file, accept_mapping):
    path = write_file(
        "id,gain,loss,resp\n<b>x</b>,9,5,1\n$a$,9,5,1\n=1+1,9,5,1\n<i>,9,5,1\n", "&.csv"
    )
    data = rk.read_choices(path, accept_mapping, exclude={"<i>": "<script>"})
    assert data.participants.tolist() == ["<b>x</b>", "$a$", "=1+1"]
    page = data._repr_html_()
    assert "&lt;b&gt;x&lt;/b&gt; chose B" in page
    assert not any(markup in page for markup in ("<b>", "<i>", "<script>", "$a$", "&.csv"))


def simulate_study(seed=1, lam=2.0):
    """Twelve participants who accept or reject the same 80 gambles."""
    rng = np.random.default_rng(seed)
    gain = np.tile(rng.integers(10, 41, 80), 12)
    loss = np.tile(rng.integers(5, 21, 80), 12)
    resp = (gain - lam * loss + rng.logistic(0, 4, 960) > 0).astype(int)
    identifiers = np.repeat([f"p{i}" for i in range(12)], 80)
    return pd.DataFrame({"id": identifiers, "gain": gain, "loss": loss, "resp": resp})


def test_loss_aversion_causes_no_warning(accept_mapping):
    record = rk.read_choices(simulate_study(lam=3.5), accept_mapping).record
    assert record.people["share_higher_ev"].mean() < 0.4
    assert not record.warnings


def test_duplicated_participant_is_reported(accept_mapping):
    frame = pd.concat([simulate_study(), simulate_study()[80:160]])
    with pytest.warns(UserWarning, match="^Every row of 'p1' has an exact copy"):
        rk.read_choices(frame, accept_mapping)
    numbered = frame.assign(trial=range(len(frame)))
    assert not rk.read_choices(numbered, accept_mapping).record.warnings


def test_reversed_coding_is_reported(accept_mapping):
    with pytest.warns(UserWarning, match="^The coding looks reversed: "):
        rk.read_choices(simulate_study(), accept_mapping | {"coding": {"A": 1, "B": 0}})


def test_reversed_coding_of_one_participant_is_reported(accept_mapping):
    frame = simulate_study()
    frame.loc[frame["id"] == "p3", "resp"] ^= 1
    with pytest.warns(UserWarning, match=r"^The coding looks reversed for 'p3'.$"):
        people = rk.read_choices(frame, accept_mapping).record.people
    assert people.index[people["looks_reversed"]].tolist() == ["p3"]


def test_reversed_coding_in_one_file_is_reported(write_file, accept_mapping):
    frame = simulate_study()
    frame.loc[::4, "resp"] ^= 1
    paths = [write_file(frame[i::4].to_csv(index=False), f"run{i}.csv") for i in range(4)]
    with pytest.warns(UserWarning, match=r"looks reversed in 'run0.csv'.$"):
        rk.read_choices(paths, accept_mapping | {"filename": "run{run}.csv"})


def test_misaligned_rows_are_detected(accept_mapping):
    def has_warnings(frame):
        with warnings.catch_warnings(action="ignore"):
            return bool(rk.read_choices(frame, accept_mapping).record.warnings)

    studies = [simulate_study(seed) for seed in range(20)]
    assert not any(has_warnings(frame) for frame in studies)
    # The test's level is 5%, so 4 or more false negatives in 20 have probability 1.6%.
    assert sum(has_warnings(f.assign(resp=np.roll(f["resp"], 1))) for f in studies) >= 17


def test_unmatched_skip_label_is_rejected(write_file, accept_mapping):
    path = write_file("id,gain,loss,resp,block\np,10,5,1,practice\np,10,5,1,main\n")
    with pytest.raises(ValueError, match="no row has 'practise' in the column 'block'"):
        rk.read_choices(path, accept_mapping | {"skip": {"block": "practise"}})
