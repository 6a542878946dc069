"""Execute chapters at full size and refresh their committed notebooks.

python -m tools.outputs NAME [NAME ...]
"""

import argparse
import json
import re
import sys
import tempfile
import time
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from papermill import PapermillExecutionError

from riskkit.cli.notebooks import (
    CHAPTER_DIRECTORY,
    WIDGET_MIME_TYPE,
    execute_notebook,
    extract_warnings,
    get_tags,
    list_chapter_names,
    read_chapter,
)

HIDDEN_SOURCE_TAGS = {"remove-input", "hide-input", "remove-cell", "solution"}


def execute_chapter(name: str) -> NotebookNode:
    """Execute a chapter with its default parameters, and return the normalized notebook."""
    start_time = time.monotonic()
    with tempfile.TemporaryDirectory() as directory:
        output_path = Path(directory, f"{name}.ipynb")
        try:
            notebook = execute_notebook(
                read_chapter(name), output_path, cwd=directory, progress_bar=False
            )
        except PapermillExecutionError as error:
            sys.exit(f"{name} failed.{error}")
    for warning in extract_warnings(notebook):
        print(f"{name}: {warning}", file=sys.stderr)
    normalize_notebook(notebook)
    if local_directory := find_local_directory(notebook):
        sys.exit(f"{name}: an output contains a machine-specific path under {local_directory}.")
    print(f"{name}: executed in {time.monotonic() - start_time:.0f} s", flush=True)
    return notebook


def normalize_notebook(notebook: NotebookNode) -> None:
    """Remove timings, versions and progress bars, and collapse the cells that the book hides."""
    notebook.metadata = NotebookNode(
        kernelspec=notebook.metadata.kernelspec, language_info=NotebookNode(name="python")
    )
    for index, cell in enumerate(notebook.cells):
        tags = get_tags(cell)
        cell.id = f"cell-{index}"
        cell.metadata = NotebookNode(tags=tags) if tags else NotebookNode()
        if HIDDEN_SOURCE_TAGS.intersection(tags):
            cell.metadata.jupyter = {"source_hidden": True}
        if "solution" in tags:
            cell.metadata.collapsed = True
            cell.metadata.jupyter["outputs_hidden"] = True
        if cell.cell_type == "code":
            cell.outputs = _normalize_outputs(cell.outputs)


def find_local_directory(notebook: NotebookNode) -> str | None:
    """Return a machine-specific directory that occurs in the outputs, if any."""
    text = json.dumps([cell.get("outputs") for cell in notebook.cells])
    text = re.sub(r"base64,[\w+/=]+", "", text)
    directories = [CHAPTER_DIRECTORY.parent, sys.prefix, Path.home(), tempfile.gettempdir()]
    return next((str(directory) for directory in directories if f"{directory}/" in text), None)


def _normalize_outputs(outputs: list[NotebookNode]) -> list[NotebookNode]:
    """Remove stderr and widgets, and merge adjacent streams, whose boundaries depend on timing."""
    normalized: list[NotebookNode] = []
    for output in outputs:
        if output.get("name") == "stderr" or WIDGET_MIME_TYPE in output.get("data", {}):
            continue
        if normalized and output.output_type == normalized[-1].output_type == "stream":
            normalized[-1].text += output.text
        else:
            normalized.append(output)
    return normalized


def main() -> None:
    parser = argparse.ArgumentParser(description="Refresh chapters' committed notebooks.")
    parser.add_argument("names", nargs="+", choices=list_chapter_names())
    for name in parser.parse_args().names:
        nbformat.write(execute_chapter(name), CHAPTER_DIRECTORY / f"{name}.ipynb")


if __name__ == "__main__":
    main()
