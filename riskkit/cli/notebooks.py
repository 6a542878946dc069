"""Finding, reading and executing the chapters."""

import re
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import jupytext
import papermill
from nbformat import NotebookNode
from traitlets.config import Config

from riskkit.cli.kernel import ChapterKernelManager

_PACKAGE_DIRECTORY = Path(__file__).parents[1]
# The chapters are inside the package in a wheel, and beside it in a checkout.
CHAPTER_DIRECTORY = next(
    filter(Path.is_dir, [_PACKAGE_DIRECTORY / "notebooks", _PACKAGE_DIRECTORY.parent / "notebooks"])
)
WIDGET_MIME_TYPE = "application/vnd.jupyter.widget-view+json"  # tqdm's progress bar in Jupyter
_WARNING_LINE = re.compile(r"(\w*Warning): (.*)")  # the format of warnings.formatwarning


class NotebookWarning(NamedTuple):
    """A Python warning that a cell wrote to stderr, without its source location."""

    category: str
    message: str

    def __str__(self) -> str:
        return f"{self.category}: {self.message}"


def list_chapter_names() -> list[str]:
    return sorted(path.stem for path in CHAPTER_DIRECTORY.glob("*.py"))


def read_chapter(name: str) -> NotebookNode:
    """Return a chapter's source as a notebook with no outputs."""
    chapter_names = list_chapter_names()
    if name not in chapter_names:
        raise ValueError(f"Unknown chapter {name!r}. Chapters: {', '.join(chapter_names)}.")
    return jupytext.read(CHAPTER_DIRECTORY / f"{name}.py")


def get_tags(cell: NotebookNode) -> list[str]:
    return cell.metadata.get("tags", [])


def get_title(notebook: NotebookNode) -> str:
    return notebook.cells[0].source.splitlines()[0].removeprefix("# ")


def extract_warnings(notebook: NotebookNode) -> list[NotebookWarning]:
    """Return the distinct warnings of an executed notebook, in order of first occurrence."""
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    stderr = "".join(output.text for output in outputs if output.get("name") == "stderr")
    matches = dict.fromkeys(_WARNING_LINE.findall(stderr))
    return [NotebookWarning(category, message) for category, message in matches]


def remove_lesson_cells(notebook: NotebookNode) -> NotebookNode:
    """Return a copy without the section "Exercises" and the cells tagged `lesson`."""
    cells = []
    in_exercises = False
    for cell in notebook.cells:
        if cell.cell_type == "markdown" and cell.source.startswith("## "):
            in_exercises = cell.source.startswith("## Exercises")
        if not in_exercises and "lesson" not in get_tags(cell):
            cells.append(cell)
    return NotebookNode(notebook, cells=cells)


def execute_notebook(notebook: NotebookNode, output_path: Path, **options: Any) -> NotebookNode:
    """Execute `notebook` and write it to `output_path`. `options` are passed to papermill."""
    jupytext.write(notebook, output_path)
    with tempfile.TemporaryDirectory() as ipython_directory:
        return papermill.execute_notebook(
            output_path,
            output_path,
            config=Config(KernelManager={"transport_encryption": "auto"}),
            kernel_manager_class=ChapterKernelManager,
            kernel_name="python3",
            language="python",
            request_save_on_cell_execute=False,
            extra_arguments=[
                "--log-level=CRITICAL",  # the kernel logs its own shutdown
                f"--ipython-dir={ipython_directory}",  # the home directory may be read-only
            ],
            **options,
        )
