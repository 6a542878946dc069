"""Build the site into _build/html, with warnings as errors.

python -m tools.book            executes each chapter once, at full size
python -m tools.book --stored   uses the committed outputs and executes nothing
"""

import argparse
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
from nbformat import NotebookNode

import riskkit as rk
from riskkit.cli.notebooks import CHAPTER_DIRECTORY, list_chapter_names, read_chapter
from tools.outputs import execute_chapter

ROOT = Path(__file__).parents[1]
BUILD_DIRECTORY = ROOT / "_build"
SOURCE_DIRECTORY = BUILD_DIRECTORY / "source"
STORED_OUTPUTS_NOTE = (
    "> **Stored outputs.** This chapter's data were unavailable when the book was built, "
    "so the page shows the committed outputs of an earlier run on those data."
)


def find_dataset_error(notebook: NotebookNode) -> OSError | None:
    """Load each data set that `notebook` uses, and return the first error, if any."""
    code = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")
    loader_names = sorted(set(re.findall(r"\brk\.datasets\.(\w+)\(", code)))
    try:
        for loader_name in loader_names:
            getattr(rk.datasets, loader_name)()
    except OSError as error:
        return error
    return None


def read_committed_notebook(name: str) -> NotebookNode:
    return nbformat.read(CHAPTER_DIRECTORY / f"{name}.ipynb", as_version=4)


def stage_sources(execute: bool) -> list[str]:
    """Write the sources to _build/source, and return the chapters whose data are unavailable."""
    for directory in (SOURCE_DIRECTORY, BUILD_DIRECTORY / "html", BUILD_DIRECTORY / ".doctrees"):
        shutil.rmtree(directory, ignore_errors=True)
    shutil.copytree(ROOT / "book", SOURCE_DIRECTORY / "book")
    for file_name in ("_config.yml", "_toc.yml"):
        shutil.copy(ROOT / file_name, SOURCE_DIRECTORY)
    (SOURCE_DIRECTORY / "notebooks").mkdir()
    chapters_without_data = []
    for name in list_chapter_names():
        if not execute:
            notebook = read_committed_notebook(name)
        elif error := find_dataset_error(read_chapter(name)):
            print(f"{name}: using its committed outputs. {error}", flush=True)
            chapters_without_data.append(name)
            notebook = read_committed_notebook(name)
            title, _, body = notebook.cells[0].source.partition("\n")
            notebook.cells[0].source = f"{title}\n\n{STORED_OUTPUTS_NOTE}\n{body}"
        else:
            notebook = execute_chapter(name)
        nbformat.write(notebook, SOURCE_DIRECTORY / "notebooks" / f"{name}.ipynb")
    return chapters_without_data


def build_site() -> int:
    """Run Jupyter Book on the staged sources, and return its exit status."""
    command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()", "build"]
    options = ["--path-output", str(ROOT), "--warningiserror", "--keep-going", "--quiet"]
    return subprocess.run([*command, str(SOURCE_DIRECTORY), *options]).returncode


def main() -> None:
    parser = argparse.ArgumentParser(description="Build the book into _build/html.")
    parser.add_argument("--stored", action="store_true", help="use the committed outputs")
    arguments = parser.parse_args()
    chapters_without_data = stage_sources(execute=not arguments.stored)
    exit_status = build_site()
    if chapters_without_data:
        names = ", ".join(chapters_without_data)
        print(f"Pages that use committed outputs because their data are unavailable: {names}.")
    sys.exit(exit_status)


if __name__ == "__main__":
    main()
