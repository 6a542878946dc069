"""Rendering of an executed chapter as a self-contained HTML file without code cells."""

import html
import re
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from string import Template
from typing import Any

from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from nbformat import NotebookNode

from riskkit.cli.notebooks import WIDGET_MIME_TYPE, extract_warnings, get_tags, get_title
from riskkit.cli.outline import add_table_of_contents, remove_uncited_references, split_opening
from riskkit.cli.parameters import get_declared_parameters
from riskkit.data.record import ReadWarning

_TEMPLATE_PATH = Path(__file__).with_name("report.html")
_RELATIVE_LINK = re.compile(r'<a href="(?!https?:)[^>]*>(.*?)</a>', re.DOTALL)
_PRIVATE_PARAMETER = re.compile(r"data|people|pairs|exclude|scheduler|study|\w+_file")
_PRIVATE_MAPPING_KEYS = ("filename", "skip", "keep", "sheet")
_REFERENCES_HEADING = "## References"
_REDACTED = "(not shown)"


def render_report(
    notebook: NotebookNode, values: Mapping[str, Any], file_names: Mapping[str, str]
) -> str:
    """Return the HTML of the notebook's summary, contents, text, outputs and parameters.

    `values` are the parameters that the user set. `file_names` maps the default name of each file
    that the run writes to its published name, which differs if it collides with an input.
    """
    opening_cells, cells = split_opening(notebook.cells)
    references = ""
    if cells and cells[-1].source.startswith(_REFERENCES_HEADING):
        references = cells.pop().source
    opening = _render_cells(opening_cells)
    text = _render_cells(cells)
    sections = [
        text,
        _render_files(file_names),
        *_render_warnings(notebook),
        _render_markdown(remove_uncited_references(references, opening + text)),
        _render_parameters(notebook, values),
    ]
    return Template(_TEMPLATE_PATH.read_text("utf-8")).substitute(
        title=html.escape(get_title(notebook)),
        opening=opening,
        body=add_table_of_contents("\n".join(sections)),
        version=version("riskkit"),
    )


def _render_cells(cells: Sequence[NotebookNode]) -> str:
    fragments = []
    for cell in cells:
        if "remove-cell" in get_tags(cell):
            continue
        if cell.cell_type == "markdown":
            fragments.append(_render_markdown(cell.source))
        fragments.extend(map(_render_output, cell.get("outputs", [])))
    return "\n".join(fragments)


def _render_files(file_names: Mapping[str, str]) -> str:
    names = ", ".join(f"<code>{html.escape(name)}</code>" for name in file_names.values())
    paragraphs = [
        f"<p>The result that this report calls <code>{html.escape(default_name)}</code> was "
        f"written to <code>{html.escape(published_name)}</code>, because an input of this run "
        "has its default name.</p>"
        for default_name, published_name in file_names.items()
        if published_name != default_name
    ]
    listing = f"<p>This run wrote to its output directory: {names}.</p>"
    return "\n".join(["<h2>Files</h2>", listing, *paragraphs])


def _render_warnings(notebook: NotebookNode) -> list[str]:
    # A ReadWarning names participants and files. The cell outputs have its anonymized text.
    paragraphs = [
        f"<p>{html.escape(str(warning))}</p>"
        for warning in extract_warnings(notebook)
        if warning.category != ReadWarning.__name__
    ]
    return ["<h2>Warnings</h2>", *paragraphs] if paragraphs else []


def _render_parameters(notebook: NotebookNode, values: Mapping[str, Any]) -> str:
    """Return a table of the parameters, without those that only the lesson's cells use."""
    code = "\n".join(
        cell.source
        for cell in notebook.cells
        if cell.cell_type == "code" and "parameters" not in get_tags(cell)
    )
    used_names = set(re.findall(r"\w+", code)) - {"output_dir"}
    rows = []
    for name, parameter in get_declared_parameters(notebook).items():
        if name not in used_names:
            continue
        value = _format_parameter(name, values[name]) if name in values else parameter.default
        cells = "".join(f"<td>{html.escape(text)}</td>" for text in (name, value, parameter.help))
        rows.append(f"<tr>{cells}</tr>")
    return (
        '<h2>Parameters of this run</h2>\n<table class="parameters">'
        "<thead><tr><th>Name</th><th>Value</th><th>Meaning</th></tr></thead>"
        f"<tbody>{''.join(rows)}</tbody></table>"
    )


def _format_parameter(name: str, value: Any) -> str:
    """Return the repr of `value`, with paths, addresses, identifiers and exclusions redacted."""
    if value and _PRIVATE_PARAMETER.fullmatch(name):
        return _REDACTED
    if name == "mapping":
        value = {key: _REDACTED if key in _PRIVATE_MAPPING_KEYS else value[key] for key in value}
    return repr(value)


def _render_markdown(text: str) -> str:
    parser = MarkdownIt().enable("table").use(dollarmath_plugin, renderer=_render_mathml)
    return _RELATIVE_LINK.sub(r"\1", parser.render(text))  # their targets are pages of the book


def _render_mathml(latex: str, options: dict[str, Any]) -> str:
    latex = latex.replace("{aligned}", "{align*}")  # latex2mathml supports only align*
    return convert(latex, display="block" if options["display_mode"] else "inline")


def _render_output(output: NotebookNode) -> str:
    data = output.get("data", {})
    if "text/markdown" in data:
        return _render_markdown(data["text/markdown"])
    if "text/html" in data:
        return f'<div class="output">{data["text/html"]}</div>'
    if WIDGET_MIME_TYPE in data:
        return ""
    text = output.text if output.get("name") == "stdout" else data.get("text/plain")
    return f"<pre>{html.escape(text)}</pre>" if text else ""
