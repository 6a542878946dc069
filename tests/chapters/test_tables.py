import pandas as pd
import pytest

from riskkit import chapters as ch

TABLE = pd.DataFrame({"a": [1]})


def test_save_tables_does_not_replace_input(tmp_path):
    path = tmp_path / "participants.csv"
    path.write_text("input")
    ch.save_tables(str(tmp_path), "", {"pairs": str(path)}, participants=TABLE)
    assert path.read_text() == "input"
    assert pd.read_csv(tmp_path / "participants.new1.csv").equals(TABLE)


def test_save_tables_warns_if_input_pattern_matches_result(tmp_path):
    (tmp_path / "choices.csv").write_text("input")
    with pytest.warns(UserWarning, match=r"matches the saved tables effects\.csv, so"):
        ch.save_tables(str(tmp_path), f"{tmp_path}/*.csv", effects=TABLE)
