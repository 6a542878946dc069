import sys

import nbformat
import pytest
from nbformat import v4

from benchmarks.coverage_designs import DESIGNS
from riskkit.cli.notebooks import CHAPTER_DIRECTORY, extract_warnings
from tools import book, outputs
from tools.results import insert_tables


def make_notebook(*cell_outputs):
    cell = v4.new_code_cell(
        "x", outputs=list(cell_outputs), metadata={"papermill": {"duration": 1.5}}
    )
    return v4.new_notebook(
        cells=[cell], metadata={"kernelspec": {"name": "a", "display_name": "a"}}
    )


def make_stream(text, name="stdout"):
    return v4.new_output("stream", name=name, text=text)


def test_chapter_without_data_uses_committed_outputs_with_note(tmp_path, monkeypatch, capsys):
    def make_chapter(name):
        code = "rk.datasets.rieskamp2008()" if name == "real" else "1"
        return v4.new_notebook(cells=[v4.new_markdown_cell("# Stored"), v4.new_code_cell(code)])

    monkeypatch.setenv("RISKKIT_DATA", str(tmp_path))
    for name, value in {
        "BUILD_DIRECTORY": tmp_path,
        "SOURCE_DIRECTORY": tmp_path / "source",
        "list_chapter_names": lambda: ["real", "simulated"],
        "read_chapter": make_chapter,
        "read_committed_notebook": make_chapter,
        "execute_chapter": lambda name: v4.new_notebook(cells=[v4.new_markdown_cell("# Executed")]),
    }.items():
        monkeypatch.setattr(book, name, value)

    assert book.stage_sources(execute=True) == ["real"]
    assert "real: using its committed outputs" in capsys.readouterr().out
    real, simulated = (
        nbformat.read(path, 4).cells[0].source for path in sorted(tmp_path.rglob("*.ipynb"))
    )
    assert real.startswith("# Stored") and book.STORED_OUTPUTS_NOTE in real
    assert simulated == "# Executed"


def test_normalization_makes_two_runs_identical():
    first = make_notebook(make_stream("a\n"), make_stream("50%|##", "stderr"), make_stream("b\n"))
    second = make_notebook(make_stream("a\nb\n"))
    outputs.normalize_notebook(first)
    outputs.normalize_notebook(second)
    assert nbformat.writes(first) == nbformat.writes(second)
    assert "duration" not in nbformat.writes(first)


def test_warnings_are_extracted_without_paths():
    notebook = make_notebook(make_stream("/a/b.py:3: UserWarning: Few.\n  warn()\n" * 2, "stderr"))
    assert extract_warnings(notebook) == [("UserWarning", "Few.")]


@pytest.mark.parametrize(("text", "expected"), [(f"{sys.prefix}/lib", True), ("out/a.csv", False)])
def test_local_directory_in_output_is_detected(text, expected):
    assert bool(outputs.find_local_directory(make_notebook(make_stream(text)))) == expected


def test_variable_named_datasets_is_not_a_loader():
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("datasets.items()")])
    assert book.find_dataset_error(notebook) is None


def test_coverage_page_shows_every_design_in_every_table():
    page = insert_tables((CHAPTER_DIRECTORY.parent / "book" / "coverage.md").read_text("utf-8"))
    assert "% table" not in page
    for design in DESIGNS:
        assert page.count(f"| {design} |") == 5
