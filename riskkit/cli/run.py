"""`riskkit run`: execute a chapter in a staging directory, and publish its results on success."""

import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click
import nbformat
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode
from papermill import PapermillExecutionError
from papermill.translators import PythonTranslator

from riskkit.cli.kernel import exit_on_signal
from riskkit.cli.notebooks import (
    execute_notebook,
    extract_warnings,
    get_tags,
    read_chapter,
    remove_lesson_cells,
)
from riskkit.cli.parameters import get_declared_parameters, parse_parameters
from riskkit.cli.publishing import (
    check_manifest,
    choose_published_names,
    describe_matched_results,
    get_manifest_path,
    publish_results,
)
from riskkit.cli.report import render_report
from riskkit.input_files import find_input_files


def run_chapter(name: str, arguments: Iterable[tuple[str, str]], output_directory: Path) -> None:
    """Write NAME.ipynb, NAME.html and the chapter's tables to `output_directory`."""
    notebook = remove_lesson_cells(read_chapter(name))
    values = parse_parameters(notebook, arguments)
    if "output_dir" in values:
        raise ValueError("Set the output directory with -o, not with -p output_dir.")
    manifest = get_manifest_path(output_directory, name)
    check_manifest(manifest, find_input_files(values))
    if problem := describe_matched_results(values):
        raise ValueError(problem)
    output_directory.mkdir(parents=True, exist_ok=True)
    with (
        exit_on_signal() as exit_if_signalled,
        tempfile.TemporaryDirectory(dir=output_directory, prefix=".running-") as temporary_name,
    ):
        staging_directory = Path(temporary_name)
        staging_values = _add_output_directory(notebook, values, staging_directory)
        executed = _execute_chapter(name, notebook, staging_values, exit_if_signalled)
        # Executing the published notebook again must not write to the staging directory.
        published_values = _add_output_directory(notebook, values, output_directory)
        _replace_injected_parameters(executed, published_values)
        nbformat.write(executed, staging_directory / f"{name}.ipynb")

        input_files = find_input_files(values)
        report_path = staging_directory / f"{name}.html"
        names = [path.name for path in (*staging_directory.iterdir(), report_path)]
        file_names = choose_published_names(names, output_directory, input_files)
        report_path.write_text(render_report(executed, values, file_names), "utf-8")
        for warning in extract_warnings(executed):
            click.echo(str(warning), err=True)
        exit_if_signalled()
        for message in publish_results(staging_directory, output_directory, manifest, input_files):
            click.echo(message)
    if problem := describe_matched_results(values):
        click.echo(f"Warning: a second run would be refused. {problem}", err=True)


def _add_output_directory(
    notebook: NotebookNode, values: dict[str, Any], directory: Path
) -> dict[str, Any]:
    """Return `values` with `output_dir` set to `directory`, if the chapter declares it."""
    if "output_dir" not in get_declared_parameters(notebook):
        return values
    return values | {"output_dir": str(directory)}


def _execute_chapter(
    name: str, notebook: NotebookNode, values: dict[str, Any], on_cell_start: Callable[..., None]
) -> NotebookNode:
    with tempfile.TemporaryDirectory() as directory:
        try:
            return execute_notebook(
                notebook,
                Path(directory, "running.ipynb"),
                parameters=values,
                progress_bar={"desc": name, "leave": False},
                on_cell_start=on_cell_start,
            )
        except PapermillExecutionError as error:
            raise click.ClickException(f"{name} failed. {error.ename}: {error.evalue}") from None
        except DeadKernelError:
            raise click.ClickException(f"{name} failed: Python was killed or crashed.") from None


def _replace_injected_parameters(notebook: NotebookNode, values: dict[str, Any]) -> None:
    for cell in notebook.cells:
        if "injected-parameters" in get_tags(cell):
            cell.source = PythonTranslator.codify(values)
