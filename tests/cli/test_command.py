import json
import subprocess
import sys

import jupytext
import nbformat
import pytest
from click.testing import CliRunner

from riskkit.cli import main, notebooks
from riskkit.cli.parameters import parse_parameters
from riskkit.cli.report import render_report

CHAPTER = """# %% [markdown]
# # A tool
#
# With $\\alpha$, and [a link](other.ipynb), after Holt (2002).

# %% tags=["parameters"]
label: str = "x"  # a name
n: int = 1  # a count
proportion: float = 0.5  # a proportion
fail: bool = False  # whether to fail
names: list[str] = []  # some names
amounts: list[float] = []  # some amounts
columns: dict = {}  # a mapping
output_dir: str = ""  # directory for the tables

# %%
import warnings
import pandas as pd
from riskkit import chapters as ch

ch.save_tables(output_dir, result=pd.DataFrame({"label": [label], "n": [n]}))
if fail:
    raise ValueError("Row 3 is wrong.")
warnings.warn("Few trials.")
ch.display_markdown(f"Hello {ch.escape_markdown(label)}")

# %% tags=["lesson"]
raise RuntimeError

# %% [markdown]
# ## Exercises

# %% tags=["solution"]
raise RuntimeError

# %% [markdown]
# ## References
#
# - Holt, C. (2002). A title.
"""


@pytest.fixture
def invoke_cli(tmp_path, monkeypatch):
    (tmp_path / "tool.py").write_text(CHAPTER)
    monkeypatch.setattr(notebooks, "CHAPTER_DIRECTORY", tmp_path)
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(main.main, arguments, catch_exceptions=False)


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def test_run_writes_results_and_failed_run_preserves_them(invoke_cli, tmp_path):
    output_directory = tmp_path / "my {out}"
    result = invoke_cli(
        "run", "tool", "-p", "label", '=<b>"x"</b> $a$', "-o", output_directory.name
    )
    assert result.exit_code == 0, result.output
    assert "UserWarning: Few trials." in result.output
    page = (output_directory / "tool.html").read_text("utf-8")
    assert "<math" in page and "&lt;b&gt;" in page and "Few trials." in page
    assert "References</h2>" in page
    for absent in ("<b>", "import", "Exercises", "other.ipynb", "<script", "default name"):
        assert absent not in page
    assert "'=<b>" in (output_directory / "result.csv").read_text("utf-8")
    sources = "".join(
        cell.source for cell in nbformat.read(output_directory / "tool.ipynb", 4).cells
    )
    assert output_directory.name in sources and ".running" not in sources

    expected_files = read_files(output_directory)
    result = invoke_cli(
        "run", "tool", "-p", "fail", "true", "-p", "n", "2", "-o", output_directory.name
    )
    assert result.exit_code == 1 and read_files(output_directory) == expected_files
    assert result.output.splitlines()[-1] == "Error: tool failed. ValueError: Row 3 is wrong."


def test_run_keeps_input_that_has_name_of_result(invoke_cli, tmp_path):
    (tmp_path / "result.csv").write_text("input")
    result = invoke_cli("run", "tool", "-p", "columns", "{pairs: result.csv}", "-o", ".")
    assert "Wrote result.new1.csv, because result.csv is an input" in result.output
    page = (tmp_path / "tool.html").read_text("utf-8")
    assert "<code>result.csv</code> was written to <code>result.new1.csv</code>" in page
    assert "result.new1.csv" not in page.partition("Parameters of this run</h2>")[2]
    assert (tmp_path / "result.csv").read_text() == "input"


def test_pattern_that_matches_results_is_reported_and_then_refused(invoke_cli, tmp_path):
    (tmp_path / "choices.csv").write_text("input")
    arguments = ["run", "tool", "-p", "label", "*.csv", "-o", "."]
    result = invoke_cli(*arguments)
    assert result.exit_code == 0 and "a second run would be refused" in result.output
    result = invoke_cli(*arguments, "-p", "fail", "true")
    assert result.exit_code == 1 and "Parameter label: the pattern '*.csv'" in result.output


@pytest.mark.parametrize(
    ("label", "message"), [(".tool.json", "is an input"), ("x", "is not a manifest")]
)
def test_unusable_manifest_is_refused_before_execution(invoke_cli, tmp_path, label, message):
    (tmp_path / ".tool.json").write_text("[1]")
    result = invoke_cli("run", "tool", "-p", "label", label, "-p", "fail", "true", "-o", ".")
    assert result.exit_code == 1 and f".tool.json {message}" in result.output


def test_run_ignores_installed_kernelspec(invoke_cli, tmp_path, monkeypatch):
    kernel_directory = tmp_path / "kernels" / "python3"
    kernel_directory.mkdir(parents=True)
    kernelspec = {"argv": [str(tmp_path / "removed")], "display_name": "", "language": "python"}
    (kernel_directory / "kernel.json").write_text(json.dumps(kernelspec))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    result = invoke_cli("run", "tool")
    assert result.exit_code == 0, result.output


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("label", "007", "007"),
        ("n", "1e5", 100_000),
        ("n", "9007199254740993", 9007199254740993),
        ("proportion", "1", 1.0),
        ("fail", "false", False),
        ("names", "007, no", ["007", "no"]),
        ("amounts", "-100,1e2", [-100.0, 100.0]),
        ("amounts", "[]", []),
        ("columns", '{"a_p1": 0.5, "B": ["1", 2]}', {"a_p1": 0.5, "B": ["1", 2]}),
        ("columns", "A: no, id: 007, x: {y: ''}", {"A": "no", "id": "007", "x": {"y": ""}}),
    ],
)
def test_values_are_parsed_by_declared_type(name, text, expected):
    parsed = parse_parameters(jupytext.reads(CHAPTER, "py:percent"), [(name, text)])
    assert repr(parsed) == repr({name: expected})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("toll", "Unknown chapter 'toll'"),
        ("tool -p lable x", "Did you mean label?"),
        ("tool -p n 1.5", "Parameter n: expected an integer, got '1.5'"),
        ("tool -p proportion nan", "expected a number"),
        ("tool -p fail maybe", "expected true or false"),
        ("tool -p amounts -1,x", "expected a number, got 'x'"),
        ("tool -p amounts [[1]]", "expected a number, got a sequence"),
        ("tool -p columns {a", "expected a mapping"),
        ("tool -p columns a:b", "a space after the colon"),
        ("tool -p n 1 -p n 2", "given twice"),
        ("tool -p output_dir x", "with -o"),
    ],
)
def test_invalid_arguments_are_rejected_before_execution(invoke_cli, tmp_path, arguments, message):
    result = invoke_cli("run", *arguments.split())
    assert result.exit_code == 1 and message in result.output
    assert not (tmp_path / "out").exists()


def test_report_omits_read_warnings():
    notebook = jupytext.reads(CHAPTER, "py:percent")
    stderr = "a.py:1: ReadWarning: Participant 007.\nb.py:2: UserWarning: Few trials.\n"
    notebook.cells[1].outputs = [nbformat.v4.new_output("stream", name="stderr", text=stderr)]
    page = render_report(notebook, {}, {})
    assert "Few trials." in page
    assert "Participant 007" not in page


def test_list_prints_chapters_and_parameters(invoke_cli):
    assert invoke_cli("list").output.split() == ["tool", "A", "tool"]
    assert "n: int = 1\n    a count" in invoke_cli("list", "tool").output


def test_missing_dependency_error_names_extra(invoke_cli, monkeypatch):
    monkeypatch.setattr(main, "find_spec", lambda name: None)
    assert "riskkit[notebooks]" in invoke_cli("run", "tool").output


def test_entry_point_does_not_import_numpy_or_papermill():
    code = "import sys, riskkit.cli.main; print({'numpy', 'papermill'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
