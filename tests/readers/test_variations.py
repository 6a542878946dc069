"""Format variations give the same trials as a clean file, and ambiguous ones are rejected."""

import datetime
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest

import riskkit as rk

pytestmark = pytest.mark.filterwarnings("error")

HEADER = "participant,a_x1,a_p1,b_x1,b_p1,b_x2,b_p2,choice,age\n"
CLEAN = HEADER + (
    "007,12.5,1,1500,0.25,-10,0.75,A,23\n7,0,1,20,0.5,-7.25,0.5,B,31.5\n"
    "NA,3,1,8,1,,,B,40\nJosé,-5,1,0,0.9,-60,0.1,A,\n"
)
SEMICOLONS = CLEAN.replace(",", ";")
VARIATIONS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "quoted decimal commas": re.sub(r"(-?\d+)\.(\d+)", r'"\1,\2"', CLEAN),
    "thousands": CLEAN.replace("1500", '"1,500"'),
    "German thousands": SEMICOLONS.replace(".", ",").replace("1500", "1.500"),
    "spaced thousands": CLEAN.replace("1500", "1\u202f500"),
    "currency": CLEAN.replace("1500", '"€1,500.00"').replace("-10", "(€10)"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "bare CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "header case": CLEAN.replace(HEADER, " Participant ,A X1,A_P1,b-x1,BP1,b_x2,b_p2,CHOICE,age\n"),
    "padding": CLEAN.replace(",", " , "),
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,,,,,,,\n\n"),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "title": 'Study 2, "choice; wave 1\n\n' + CLEAN,
    "separator hint": "sep=;\n" + SEMICOLONS,
    "percent signs": CLEAN.replace("0.25", "25%").replace("0.75", "75 %"),
    "percentages": CLEAN.replace("0.25", "25").replace("0.75", "75").replace(",1,", ",100,"),
    "fractions": CLEAN.replace("0.25", "1/4").replace("0.75", "3/4"),
    "minus sign": CLEAN.replace("-", "−"),
    "invisible marks": CLEAN.replace("007", "007\u200b\u00a0"),
    "label case": CLEAN.replace(",A,", ", a,"),
    "NA for unused": CLEAN.replace("1,,,", "1,NA,NA,").replace("A,\n", "A,n/a\n"),
}


def assert_matches_clean_file(data):
    frame = data.to_frame()
    assert frame.filter(regex="(?i)participant|choice").shape[1] == 2
    assert frame["participant"].tolist() == ["007", "7", "NA", "José"]
    assert data.chose_b.tolist() == [False, True, True, False]
    assert data.pairs.outcomes[:, 0, 0].tolist() == [12.5, 0, 3, -5]
    assert data.pairs.outcomes[:, 1].tolist() == [[1500, -10], [20, -7.25], [8, 0], [0, -60]]
    assert data.pairs.probabilities[:, 1].tolist() == [[0.25, 0.75], [0.5, 0.5], [1, 0], [0.9, 0.1]]
    np.testing.assert_array_equal(frame["age"], [23, 31.5, 40, np.nan])


@pytest.mark.parametrize("name", VARIATIONS)
def test_variation_matches_clean_file(write_file, name):
    assert_matches_clean_file(rk.read_choices(write_file(VARIATIONS[name])))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(write_file, encoding):
    assert_matches_clean_file(rk.read_choices(write_file(CLEAN, encoding=encoding)))


@pytest.mark.parametrize("name", ["−1", "€5", "Иван"])
def test_utf8_is_not_decoded_as_windows_1252(write_file, accept_mapping, name):
    path = write_file(f"id\tgain\tloss\tresp\n{name}\t10\t5\t1\n")
    assert rk.read_choices(path, accept_mapping).participants.tolist() == [name]


def test_quoted_cell_may_contain_newline(write_file, accept_mapping):
    path = write_file('id,gain,loss,resp,note\np,10,5,1,"tired,\nlate"\np,9,5,0,\n')
    assert rk.read_choices(path, accept_mapping).to_frame()["note"][0] == "tired,\nlate"


def test_aligned_columns(write_file, accept_mapping):
    path = write_file("id   gain  loss resp\n p1    10     5    1\n p2   200    15    0\n")
    assert rk.read_choices(path, accept_mapping).to_frame()["b_x2"].tolist() == [-5, -15]


def test_to_frame_round_trip(write_file):
    frame = rk.read_choices(write_file(CLEAN)).to_frame()
    assert_matches_clean_file(rk.read_choices(frame))
    assert_matches_clean_file(rk.read_choices(frame.set_index("participant")))
    assert_matches_clean_file(rk.read_choices(frame.convert_dtypes()))
    assert_matches_clean_file(rk.read_choices(write_file(frame.to_csv())))


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ((0.33, 0.33, 0.33), (1 / 3, 1 / 3, 1 / 3)),
        ((0.333, 0.333, 0.333), (1 / 3, 1 / 3, 1 / 3)),
        ((0.33, 0.66, 0), (1 / 3, 2 / 3, 0)),
        ((0.17, 0.17, 0.67), (1 / 6, 1 / 6, 2 / 3)),
        ((33, 33, 33), (1 / 3, 1 / 3, 1 / 3)),
        ((0.33, 0.67, 0), (0.33, 0.67, 0)),
        ((0.5, 0.49, 0), None),
        ((0.3, 0.3, 0.3), None),
        ((60, 30, 0), None),
    ],
)
def test_rounded_probabilities(written, expected):
    frame = pd.DataFrame([written], columns=["b_p1", "b_p2", "b_p3"])
    frame = frame.assign(participant="x", choice="A", a_x1=1, a_p1=1, b_x1=1, b_x2=2, b_x3=3)
    if expected is None:
        with pytest.raises(ValueError, match=r"row 0, columns? b_p1.*(sum to|between)"):
            rk.read_choices(frame)
    else:
        probabilities = rk.read_choices(frame).pairs.probabilities[0, 1]
        assert probabilities == pytest.approx(expected, abs=1e-15)


@pytest.mark.parametrize(
    ("gain", "loss", "decimal", "expected"),
    [
        ("1,250", "5", None, None),
        ("1.250", "5", None, None),
        ("1.250", "5", ",", 1250),
        ("1.250", "5", ".", 1.25),
        ("1.250", "0,5", None, 1250),
        ("1,250", "0,5", None, 1.25),
        ("1,250", "0.5", None, 1250),
        ("1.234.567", "5", None, 1234567),
        ("0,125", "5", None, 0.125),
    ],
)
def test_decimal_or_thousands(write_file, accept_mapping, gain, loss, decimal, expected):
    path = write_file(f"id;gain;loss;resp\np;{gain};{loss};1\n")
    if expected is None:
        with pytest.raises(ValueError, match=r'row 2, column gain.*thousands.*"decimal"'):
            rk.read_choices(path, accept_mapping)
    else:
        assert (
            rk.read_choices(path, accept_mapping | {"decimal": decimal}).to_frame()["b_x1"][0]
            == expected
        )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1500", "lots", "row 2, column b_x1: 'lots' is not a number"),
        ("1500", "1_500", "row 2, column b_x1: '1_500' is not a number"),
        ("1500", "inf", "row 2, column b_x1: 'inf' is not a number"),
        ("1500", "--5", "row 2, column b_x1: '--5' is not a number"),
        ("1500", "5%", "row 2, column b_x1: '5%' is a ratio"),
        ("1500", "", "row 2, column b_x1: the amount is missing"),
        ("1500", "1,500", "row 2: 10 cells, but the header names 9"),
        ("-60", "-60,5", "row 5: 10 cells, but the header names 9"),
        ("1500,0.25,-10", "$15,0.25,-£10", "row 2, column b_x2: .* another currency"),
        ("0.9", "0.8", "row 5, columns b_p1, b_p2: the probabilities sum to 0.9"),
        ("NA,3", ",3", "row 4, column participant: the identifier is missing"),
        ("NA,3", '"NA,3', "row 4: a quotation mark is not closed"),
        ("NA,3", "1.23457E+17,3", "row 4, column participant: .* rounded number"),
        (",B,40", ",1,40", "row 4, column choice: '1' .* never guessed"),
        (",B,40", ",0.75,40", "row 4, column choice: .* unequal evidence"),
        ("3,1,8,1,,,B", "3,1,,,,,B", "row 4, column b_p1: .* sum to 0"),
        ("A,\n", "A\n", "row 5: fewer cells than the header"),
        (",B,40", ",#N/A,40", "row 4, column choice: '#N/A'"),
        ("NA,3", "#REF!,3", "row 4, column participant: '#REF!'"),
        ("1500", "#DIV/0!", "row 2, column b_x1: '#DIV/0!' is not a number"),
        ("age", "Choice", "columns 8 and 9 share the name 'choice'"),
        ("age", "b_x1", "columns 4 and 9 share the name 'b_x1'"),
        ("b_p2", "chance", "no column for b_p2"),
        ("age", "a_x21", "21 outcomes, and the limit is 20"),
        ("NA,3", HEADER.replace("a_x1,a_p1", "a_p1,a_x1") + "NA,3", "row 4.* a second header"),
        (CLEAN, "", "is empty"),
        (CLEAN, "PK\3\4\0\0", "not a text table"),
    ],
)
def test_error_names_row_and_column(write_file, old, new, message):
    with pytest.raises(ValueError, match=f"trials.csv.*{message}"):
        rk.read_choices(write_file(CLEAN.replace(old, new)))


def test_rows_are_numbered_as_in_a_spreadsheet(write_file):
    path = write_file("A title\n\n" + CLEAN.replace("\n7,", "\n\n7,").replace("-7.25", "x"))
    with pytest.raises(ValueError, match="row 6, column b_x2"):
        rk.read_choices(path)


def test_unmapped_columns_are_kept(write_file, accept_mapping):
    path = write_file(
        "id,gain,loss,resp,rt,code,long,tag,tag,choice,keys\n"
        '1,10,5,1,1.234,01,12345678901234567891,NA,x,left,"1,2"\n'
        '2,10,5,0,NA,10,12345678901234567892,b,y,right,"2,1"\n'
    )
    frame = rk.read_choices(path, accept_mapping | {"condition": "code"}).to_frame()
    np.testing.assert_array_equal(frame["rt"], [1.234, np.nan])
    first = frame.loc[0, ["id", "condition", "long", "tag", "tag_2", "choice", "choice_2", "keys"]]
    assert first.tolist() == ["1", "01", "12345678901234567891", "NA", "x", "B", "left", "1,2"]


def write_workbook(path, **sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    workbook.save(path / "trials.xlsx")
    return path / "trials.xlsx"


ROWS = [["id", "gain", "loss", "resp"], [7, 1.234, 5, True], ["007", 20, "2,5", 0]]


def test_workbook_with_title_and_notes_sheet(tmp_path, accept_mapping):
    path = write_workbook(tmp_path, Notes=[["Run in May"]], Data=[[], ["Study 2"], *ROWS])
    data = rk.read_choices(path, accept_mapping)
    assert data.participants.tolist() == ["7", "007"]
    assert data.pairs.outcomes[:, 1].tolist() == [[1.234, -5], [20, -2.5]]
    assert data.record.examples[0].endswith("(trials.xlsx [Data], row 4)")


def test_two_matching_sheets_require_sheet_setting(tmp_path, accept_mapping):
    path = write_workbook(tmp_path, One=ROWS, Two=ROWS[:2])
    with pytest.raises(ValueError, match=r"sheets \['One', 'Two'\]"):
        rk.read_choices(path, accept_mapping)
    assert len(rk.read_choices(path, accept_mapping | {"sheet": "Two"})) == 1
    with pytest.raises(ValueError, match="no sheet 'Three'"):
        rk.read_choices(path, accept_mapping | {"sheet": "Three"})


@pytest.mark.parametrize("name", [1.1, 1.2345678901234568e17, datetime.date(2020, 3, 1)])
def test_identifier_converted_by_workbook_is_rejected(tmp_path, accept_mapping, name):
    with pytest.raises(ValueError, match=r"row 4, column id: .* as text"):
        rk.read_choices(write_workbook(tmp_path, Data=[*ROWS, [name, 1, 1, 1]]), accept_mapping)


def test_corrupt_workbook_is_rejected(write_file):
    with pytest.raises(ValueError, match=r"cannot be read as a \.xlsx file"):
        rk.read_choices(write_file(CLEAN, "trials.xlsx"))
