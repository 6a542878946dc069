"""Each file format gives the same trials, people and pairs; wide files become one row per trial."""

import csv
import json
import sys

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
import rdata

import riskkit as rk
from riskkit.readers.design_files import read_pair_file

pytestmark = pytest.mark.filterwarnings("error", "ignore::riskkit.data.record.ReadWarning")

PAIRS = rk.designs.holt_laury()[:3]
TRIALS = pd.DataFrame({"participant": ["007"] * 3 + ["7"] * 3, "pair": [1, 2, 3, 3, 2, 1]})
TRIALS["choice"] = list("AABBAA")
PEOPLE = pd.DataFrame({"participant": ["7", "007"], "age": [30.5, 41], "arm": ["x", "y"]})
WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "json": lambda frame, path: frame.to_json(path, orient="records"),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "dta": lambda frame, path: frame.to_stata(path, write_index=False),
    "sav": lambda frame, path: pyreadstat.write_sav(frame, str(path)),
    "RData": lambda frame, path: rdata.write_rda(
        path, {"frame": use_object_strings(frame), "n": 1}
    ),
    "parquet": lambda frame, path: frame.to_parquet(path),
}


def use_object_strings(frame):
    """rdata cannot write the str dtype."""
    return frame.astype(dict.fromkeys(frame.select_dtypes("str"), object))


def assert_trials(data):
    assert data.participants.tolist() == ["007", "7"]
    assert data.pairs[data.pair_index] == PAIRS[[0, 1, 2, 2, 1, 0]]
    assert data.chose_b.tolist() == [False, False, True, True, False, False]


@pytest.mark.parametrize("suffix", WRITERS)
def test_format_holds_trials_people_and_pairs(tmp_path, suffix):
    frames = {"trials": TRIALS, "people": PEOPLE, "pairs": PAIRS.to_frame()}
    paths = {name: tmp_path / f"{name}.{suffix}" for name in frames}
    for name, frame in frames.items():
        WRITERS[suffix](frame, paths[name])
    data = rk.read_choices(paths["trials"], people=paths["people"], pairs=paths["pairs"])
    assert_trials(data)
    assert data.to_frame()[["age", "arm"]].iloc[[0, 3]].values.tolist() == [[41, "y"], [30.5, "x"]]
    assert read_pair_file(paths["pairs"]) == PAIRS


@pytest.mark.parametrize("suffix", sorted(WRITERS.keys() - {"csv"}))
def test_corrupt_file_is_named(write_file, suffix):
    with pytest.raises(ValueError, match=rf"trials\.{suffix} cannot be read"):
        rk.read_choices(write_file("participant,choice\n", f"trials.{suffix}"))


def test_missing_library_names_the_extra(write_file, monkeypatch):
    monkeypatch.setitem(sys.modules, "rdata", None)
    with pytest.raises(ImportError, match=r"trials\.rda.*\[formats\]"):
        rk.read_choices(write_file("RDX3", "trials.rda"))


def test_stata_float32_and_value_labels(tmp_path):
    frame = PAIRS.to_frame().astype(np.float32).assign(participant=np.float32(7), choice=[0, 0, 1])
    frame.to_stata(tmp_path / "trials.dta", value_labels={"choice": {0: "safe", 1: "risky"}})
    data = rk.read_choices(tmp_path / "trials.dta", {"coding": {"A": "safe", "B": "risky"}})
    assert (data.pairs, data.participants[0], data.chose_b.sum()) == (PAIRS, "7", 1)


def test_nested_json_and_json_cells(write_file):
    rows = [{"participant": "007", "choice": None, "keys": [1, 2]}]
    rows += [row | {"variables": {"id": row.pop("pair")}} for row in TRIALS.to_dict("records")]
    mapping = {"pair": "variables.id"}
    for document in (rows, {"version": 2, "trials": rows}):
        assert_trials(
            rk.read_choices(write_file(json.dumps(document), "a.json"), mapping, pairs=PAIRS)
        )
    frame = pd.DataFrame(rows)
    frame["variables"] = frame["variables"].map(json.dumps, na_action="ignore")
    assert_trials(rk.read_choices(write_file(frame.to_csv()), mapping, pairs=PAIRS))


def test_workbook_errors_are_not_missed_trials_or_levels(tmp_path):
    def read_workbook(choice, arm):
        workbook = openpyxl.Workbook()
        for row in (
            ["participant", "pair", "choice", "arm"],
            [1, 1, "A", "x"],
            [1, 2, choice, arm],
        ):
            workbook.active.append(row)
        workbook.save(tmp_path / "trials.xlsx")
        return rk.read_choices(tmp_path / "trials.xlsx", pairs=PAIRS)

    with pytest.raises(ValueError, match="row 3, column choice: '#VALUE!'"):
        read_workbook("#VALUE!", "x")
    assert read_workbook("B", "#REF!").to_frame()["arm"].isna().tolist() == [False, True]


@pytest.mark.parametrize("seed", range(30))
def test_valid_csv_parses_with_any_quoted_text(tmp_path, seed):
    rng = np.random.default_rng(seed)
    tokens = [*',;|\t" \n\r', "\r\n", '""', "participant", "choice", "pair", "a_x1", "1", "é"]
    texts = ["".join(rng.choice(tokens, rng.integers(1, 60))) for _ in range(8)]
    texts[-1] += "x" * 200_000 if seed == 0 else ""
    rows = [[f"note {texts[0]}", *TRIALS], [texts[1], "007", "", ""]]
    rows += [[text, *row] for text, row in zip(texts[2:], TRIALS.to_numpy(), strict=True)]
    with (tmp_path / "trials.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL if seed % 2 else csv.QUOTE_MINIMAL).writerows(rows)
    assert_trials(rk.read_choices(tmp_path / "trials.csv", pairs=PAIRS))


def test_wide_file_with_a_column_for_each_pair(write_file):
    path = write_file("id,Q1,Q2,Q3,Q_total,age\n007,0,0,1,1,41\n8,,,,,20\n7,0,0,1,1,30\n")
    mapping = {"participant": "id", "choice": "Q{pair}", "coding": {"A": 0, "B": 1}}
    data = rk.read_choices(path, mapping, pairs=PAIRS)
    assert data.pairs[data.pair_index] == PAIRS[[0, 1, 2] * 2]
    assert data.to_frame()["age"].tolist() == [41] * 3 + [30] * 3
    assert data.chose_b.tolist() == [False, False, True] * 2
    assert data.record.left_out["reason"].tolist() == ["participant made no choices"] * 3
    with pytest.raises(ValueError, match="row 2, column Q2: '5' is not known"):
        rk.read_choices(write_file("id,Q1,Q2\n007,0,5\n"), mapping, pairs=PAIRS)
    with pytest.raises(ValueError, match="'3' is not in the table of pairs"):
        rk.read_choices(write_file("id,Q1,Q3\n007,0,1\n"), mapping, pairs=PAIRS[:2])


def test_wide_file_with_a_column_group_for_each_round():
    wide = TRIALS.assign(round=[1, 2, 3] * 2).pivot(index="participant", columns="round")
    wide.columns = [f"task.{number}.{name}" for name, number in wide.columns]
    mapping = {"pair": "task.{round}.pair", "choice": "task.{round}.choice"}
    assert_trials(rk.read_choices(wide, mapping, pairs=PAIRS))


def test_pairs_are_joined_by_label_through_the_mapping(write_file, accept_mapping):
    pairs = write_file("Item,gain,loss,kind\nb,20,5,easy\na,8,12,hard\n", "pairs.csv")
    trials = write_file("id,item,resp\np,a,0\np,B,1\n")
    frame = rk.read_choices(trials, accept_mapping | {"pair": "item"}, pairs=pairs).to_frame()
    assert frame[["b_x1", "b_x2", "kind"]].values.tolist() == [[8, -12, "hard"], [20, -5, "easy"]]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"pair": [1, 2, 2]}, "row 2, column pair: '2' has a row already"),
        ({"choice": "A"}, "holds trials, not pairs"),
        ({"c_x1": 5}, "third gamble"),
        ({"a_p1": 0.5}, "The table of pairs, row 0, columns a_p1, a_p2"),
    ],
)
def test_invalid_pair_table(columns, message):
    with pytest.raises(ValueError, match=message):
        rk.read_choices(TRIALS, pairs=PAIRS.to_frame().assign(**columns))


def test_gambles_in_the_trials_must_agree_with_the_pairs():
    assert_trials(rk.read_choices(TRIALS.assign(a_x1=50), pairs=PAIRS))
    with pytest.raises(ValueError, match="column a_x1: '007' has 50, but 96 in the trials"):
        rk.read_choices(TRIALS.assign(a_x1=96), pairs=PAIRS)


def test_qualtrics_export(write_file):
    rows = ["ResponseId,Q01,Q02,Q0_1", "Response ID,Which?,Which?,Why?"]
    rows += [",".join(['"{""ImportId"":""x""}"'] * 4), "R_1,A,B,A"]
    mapping = {"participant": "ResponseId", "choice": "Q{pair}"}
    data = rk.read_choices(write_file("\n".join(rows)), mapping, pairs=PAIRS)
    assert (data.pairs, data.chose_b.tolist()) == (PAIRS[:2], [False, True])


@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_partly_labelled_columns_stay_numeric(tmp_path, suffix):
    path = tmp_path / f"trials.{suffix}"
    labels = {"rating": {1: "not at all", 7: "very"}}
    write_frame = getattr(pyreadstat, f"write_{suffix}")
    write_frame(TRIALS.assign(rating=range(1, 7)), str(path), variable_value_labels=labels)
    assert rk.read_choices(path, pairs=PAIRS).to_frame()["rating"].tolist() == [1, 2, 3, 4, 5, 6]


def test_invalid_row_does_not_renumber_the_pairs(write_file):
    path = write_file("a_x1,a_p1,b_x1,b_p1\nten,one,five,one\n20,1,30,1\nA note\n", "pairs.csv")
    with pytest.raises(ValueError, match="row 2, column a_x1: 'ten' is not a number"):
        read_pair_file(path)


def test_qualtrics_headers_are_found_at_any_row_index():
    rows = [["Response ID", "Which?"], ['{"ImportId":"x"}'] * 2]
    rows += [[f"R_{i}", "A"] for i in range(3)]
    frame = pd.DataFrame(rows, columns=["participant", "Q1"])
    data = rk.read_choices(frame, {"choice": "Q{pair}"}, pairs=PAIRS)
    assert data.participants.tolist() == ["R_0", "R_1", "R_2"]


def test_complete_file_with_json_cells_is_not_aborted(write_file):
    frame = TRIALS.assign(variables=[json.dumps({"id": pair}) for pair in TRIALS["pair"]])
    frame = frame.drop(columns="pair")
    paths = [
        write_file(frame.to_csv(), "a.csv"),
        write_file(frame.drop(columns="participant").to_csv()),
    ]
    with pytest.raises(ValueError, match=r"trials\.csv: no column for participant"):
        rk.read_choices(paths, {"pair": "variables.id"}, pairs=PAIRS)
