import os
from pathlib import Path

import pytest

from riskkit.cli.publishing import describe_matched_results, get_manifest_path, publish_results
from riskkit.input_files import find_input_files


@pytest.fixture
def output_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("out").mkdir()
    return Path("out")


@pytest.fixture
def publish_files(tmp_path_factory, output_directory):
    def stage_and_publish(text, *names, parameters=None):
        staging_directory = tmp_path_factory.mktemp("staging")
        for name in names:
            (staging_directory / name).write_text(text)
        manifest = get_manifest_path(output_directory, "analyse")
        return publish_results(
            staging_directory, output_directory, manifest, find_input_files(parameters)
        )

    return stage_and_publish


def read_tables(directory):
    return {path.name: path.read_text() for path in directory.glob("*.csv")}


def test_only_unedited_results_are_replaced(output_directory, publish_files):
    (output_directory / "data.csv").write_text("mine")
    publish_files("first", "data.csv", "edited.csv", "stale.csv")
    (output_directory / "edited.csv").write_text("my edit")
    publish_files("second", "data.csv", "edited.csv")
    assert read_tables(output_directory) == {
        "data.csv": "second",
        "data.kept1.csv": "mine",
        "edited.csv": "second",
        "edited.kept1.csv": "my edit",
    }


@pytest.mark.parametrize(
    "parameters",
    [
        {"data": "out/people.csv"},
        {"data": "out/../out/p*e.csv"},
        {"data": "~/out/people.csv"},
        {"mapping": {"pairs": ["out/people.csv"], "a_p1": 0.5}},
        {"people": "symbolic.csv"},
        {"people": "hard.csv"},
    ],
    ids=str,
)
def test_result_is_renamed_when_it_collides_with_input(
    output_directory, publish_files, parameters, monkeypatch
):
    monkeypatch.setenv("HOME", os.getcwd())
    (output_directory / "people.csv").write_text("input")
    Path("symbolic.csv").symlink_to(output_directory / "people.csv")
    Path("hard.csv").hardlink_to(output_directory / "people.csv")
    for text in ("first", "second"):
        messages = publish_files(text, "people.csv", parameters=parameters)
        assert read_tables(output_directory) == {"people.csv": "input", "people.new1.csv": text}
    assert messages == ["Wrote out/people.new1.csv, because out/people.csv is an input of this run"]


def test_earlier_results_that_are_inputs_are_neither_replaced_nor_deleted(
    output_directory, publish_files
):
    names = ["people.csv", "people.new1.csv", "stale.csv"]
    publish_files("first", *names)
    publish_files("second", "people.csv", parameters=[output_directory / name for name in names])
    assert read_tables(output_directory) == dict.fromkeys(names, "first") | {
        "people.new2.csv": "second"
    }


def test_directory_that_contains_input_is_not_renamed(output_directory, publish_files):
    path = output_directory / "people.csv" / "part1.csv"
    path.parent.mkdir()
    path.write_text("input")
    publish_files("result", "people.csv", parameters=path)
    assert path.read_text() == "input"


def test_failed_rename_restores_earlier_results(output_directory, publish_files, monkeypatch):
    publish_files("first", "a.csv", "stale.csv")
    (output_directory / "b.csv").write_text("mine")
    expected = {path: path.read_text() for path in output_directory.iterdir()}
    rename = Path.rename

    def rename_unless_locked(source, destination):
        if source.name == "c.csv":
            raise PermissionError("c.csv is locked")
        return rename(source, destination)

    monkeypatch.setattr(Path, "rename", rename_unless_locked)
    with pytest.raises(PermissionError, match="locked"):
        publish_files("second", "a.csv", "b.csv", "c.csv")
    assert {path: path.read_text() for path in output_directory.iterdir()} == expected


@pytest.mark.parametrize(
    ("pattern", "is_refused"),
    [("out/*.csv", True), ("**/*.csv", True), ("out/sub*.csv", False), ("out/eff*.csv", False)],
)
def test_pattern_that_mixes_data_and_results_is_detected(
    output_directory, publish_files, pattern, is_refused
):
    (output_directory / "sub1.csv").write_text("input")
    publish_files("result", "effects.csv")
    problem = describe_matched_results({"data": pattern})
    assert ("out/effects.csv" in str(problem)) == is_refused
