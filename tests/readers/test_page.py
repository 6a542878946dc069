"""Execute the data-format page's snippets on its example files and on published data files."""

import os
import re
from pathlib import Path

import numpy as np
import pytest

import riskkit as rk
from tools.round_trip.recipes import RECIPE_NAMES

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "book" / "data_format.md").read_text("utf-8")
FILES = dict(re.findall(r"```\{code-block\} text\n:caption: (\S+)\n\n(.*?)```", PAGE, re.S))
FIRST_SNIPPET, *OTHER_SNIPPETS = re.findall(r"```python\n(.*?)```", PAGE, re.S)
SNIPPETS = {
    name: code for code in OTHER_SNIPPETS for name in re.findall(r"(\w+) = rk.read_choices", code)
}
EXCERPTS = re.findall(
    r"```\{code-block\} (?:javascript|python)\n:caption: (\S+)\n\n(.*?)```", PAGE, re.S
)
EXPECTED_COUNTS = {  # counts of trials, participants and dropped rows
    "sokol_hessner": (8380, 30, 0),
    "tom": (3942, 16, 154),
    "baillon": (9729, 139, 0),
    "psychopy": (60, 1, 3),
    "matrix": (5400, 30, 0),
}


@pytest.fixture
def run_snippet(tmp_path, monkeypatch, write_file):
    for name, content in FILES.items():
        write_file(content, name)
    monkeypatch.chdir(tmp_path)

    def execute_snippet(name):
        namespace = {}
        exec(FIRST_SNIPPET + SNIPPETS.get(name, ""), namespace)
        return namespace[name]

    return execute_snippet


@pytest.fixture
def layouts(tmp_path):
    data_directory = Path(os.environ.get("RISKKIT_DATA", tmp_path)).resolve()
    if not (data_directory / "layouts").is_dir():
        pytest.skip("the directory $RISKKIT_DATA/layouts does not exist")
    for path in [*data_directory.glob("layouts/*"), *data_directory.glob("ra_data_*.txt")]:
        (tmp_path / path.name).symlink_to(path)


def test_every_snippet_is_run():
    round_trip_names = {name for names in RECIPE_NAMES.values() for name in names}
    assert set(SNIPPETS) == {*EXPECTED_COUNTS, "counts", "study", "wide", *round_trip_names}


@pytest.mark.parametrize("program", RECIPE_NAMES)
def test_excerpt_lines_occur_in_experiment_source(program):
    [(path, excerpt)] = [(path, code) for path, code in EXCERPTS if path.startswith(program)]
    source = (ROOT / "tools" / "round_trip" / "experiments" / path).read_text("utf-8")
    source_lines = {line.strip() for line in source.splitlines()}
    assert {line.strip() for line in excerpt.splitlines()} <= source_lines


def test_first_snippet_prints_documented_output(run_snippet, capsys):
    run_snippet("data")
    assert capsys.readouterr().out == FILES["Output"]


def test_counts_snippet(run_snippet):
    data = run_snippet("counts")
    assert np.bincount(data.pair_index, data.chose_b).tolist() == [3, 8]
    assert data.pairs.expected_values().tolist() == [[12.5, 10], [40, 50]]
    assert len(data) == 20


def test_wide_snippet(run_snippet):
    frame = run_snippet("wide").to_frame()[["participant", "a_x1", "choice", "age"]]
    assert frame[:3].values.tolist() == [
        ["ann", 60, "A", 31],
        ["ann", 30, "B", 31],
        ["bo", 60, "A", 45],
    ]


def test_participant_table_snippet(run_snippet):
    data = run_snippet("study")
    assert data.to_frame()["age"].tolist() == [34, 34, 29]
    assert data.record.excluded == {"009": "withdrew consent"}


@pytest.mark.filterwarnings("ignore:Rows left out")
@pytest.mark.parametrize("name", EXPECTED_COUNTS)
def test_published_layouts_give_expected_counts(run_snippet, layouts, name):
    data = run_snippet(name)
    assert (len(data), len(data.participants), len(data.record.left_out)) == EXPECTED_COUNTS[name]
    assert all(warning.startswith("Rows left out") for warning in data.record.warnings)


@pytest.mark.parametrize(
    ("name", "study"), [("matrix", "rieskamp2008"), ("sokol_hessner", "sokol_hessner2009")]
)
def test_layouts_agree_with_the_data_sets(run_snippet, layouts, dataset, name, study):
    data = run_snippet(name)
    published = dataset(study)
    for attribute in ("outcomes", "probabilities"):  # the files order the outcomes differently
        actual = np.sort(getattr(data.pairs, attribute))
        expected = np.sort(getattr(published.pairs, attribute))
        assert np.array_equal(actual, expected)
    assert np.allclose(data.pairs.expected_values(), published.pairs.expected_values())
    for attribute in ("pair_index", "person_index", "chose_b"):
        assert np.array_equal(getattr(data, attribute), getattr(published, attribute))


def test_reversed_coding_of_rieskamp_data_is_detected(dataset):
    with pytest.warns(UserWarning, match="coding looks reversed"):
        rk.read_choices(dataset("rieskamp2008").to_frame(), {"coding": {"A": "B", "B": "A"}})
