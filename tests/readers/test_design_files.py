import pandas as pd
import pytest

import riskkit as rk
from riskkit.readers.design_files import read_pair_file, read_parameter_file

PAIRS = rk.ChoiceSet([[[12.5, 0], [1000, -4]]], [[[1, 0], [0.25, 0.75]]])
HEADER = "a_x1,a_p1,b_x1,b_p1,b_x2,b_p2\n"


def write_csv(tmp_path, content, encoding="utf-8"):
    (tmp_path / "file.csv").write_text(content, encoding)
    return str(tmp_path / "file.csv")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "content",
    [
        HEADER + "12.5,1,1000,0.25,-4,0.75\n",
        HEADER + "12.5,100,1000,25,-4,75\n",
        HEADER.replace(",", ";") + "12,5;1;1.000;0,25;-4;0,75\n",
        "My pairs\nA_X1, A P1,B_X1,B_P1,B_X2,B_P2,note\n\n12.5,100%,1000,25%,−4,75%,new\n",
    ],
)
def test_pair_file_format_variants(tmp_path, content, encoding):
    assert read_pair_file(write_csv(tmp_path, content, encoding)) == PAIRS


def test_pair_workbook(tmp_path):
    PAIRS.to_frame().to_excel(tmp_path / "pairs.xlsx", index=False)
    assert read_pair_file(str(tmp_path / "pairs.xlsx")) == PAIRS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HEADER + "5,1,9,0.5,0,0.5\n5,1,ten,0.5,0,0.5\n", "file.csv, row 3, column b_x1: 'ten'"),
        (HEADER + "5,1,9,0.5,0,0.4\n", "file.csv, row 2, columns b_p1, b_p2: .* sum to 0.9"),
        ("a_x1;a_p1;b_x1;b_p1\n1.000;1;5;1\n", "row 2, column a_x1: .*thousands. Remove"),
        ("a_x1,a_p1,b_x1\n5,1,9\n", "no column for b_p1"),
        ("a_x1,a_p1,b_x1,b_p1,a_x21\n5,1,9,1,3\n", "the limit is 20"),
        ("a_x1,a_p1,b_x1,b_p1,a_x25\n5,1,9,1,3\n", "25 outcomes, and the limit is 20"),
        ("gain,loss\n5,1\n", "no column for a_p1, a_x1, b_p1, b_x1"),
        (HEADER, "no rows"),
    ],
)
def test_pair_file_error_names_location(tmp_path, content, message):
    with pytest.raises(ValueError, match=message):
        read_pair_file(write_csv(tmp_path, content))


def test_short_row_is_rejected_in_pair_and_parameter_files(tmp_path):
    path = write_csv(tmp_path, HEADER + "5,1,9,0.5,0,0.5\n5,1,9,1\n")
    with pytest.raises(ValueError, match="row 3: fewer cells"):
        read_pair_file(path)
    path = write_csv(tmp_path, "alpha,lam,theta\n0.8,2,0.4\n0.9,0.5\n")
    with pytest.raises(ValueError, match="row 3: fewer cells"):
        read_parameter_file(path, ["alpha", "lam"])


def test_parameter_file_with_decimal_commas_and_missing_values(tmp_path):
    path = write_csv(tmp_path, "id;Alpha;Theta\nx;0,8;1,125\ny;NA;0,06\n")
    expected = pd.DataFrame({"alpha": [0.8, None], "theta": [1.125, 0.06]})
    pd.testing.assert_frame_equal(read_parameter_file(path, ["alpha", "theta", "lam"]), expected)
