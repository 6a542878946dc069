"""The order of a report's sections, its table of contents and its references."""

import itertools
import re
from collections.abc import Sequence

from nbformat import NotebookNode

_SUMMARY_HEADING = "## Summary"
_HEADING = re.compile(r"<h2>(.*?)</h2>")
_REFERENCE_START = re.compile(r"\n(?=- )")
_AUTHOR_AND_YEAR = re.compile(r"- ([^,]+),[^(]*\((\d{4})")
_MAX_CITATION_LENGTH = 60  # characters from the first author to the year


def split_opening(cells: Sequence[NotebookNode]) -> tuple[list[NotebookNode], list[NotebookNode]]:
    """Return the title cell with the section "Summary", and the other cells."""
    opening = [cells[0]]
    others: list[NotebookNode] = []
    is_in_summary = False
    for cell in cells[1:]:
        if cell.cell_type == "markdown" and cell.source.startswith("## "):
            is_in_summary = cell.source.splitlines()[0] == _SUMMARY_HEADING
        (opening if is_in_summary else others).append(cell)
    return opening, others


def add_table_of_contents(body: str) -> str:
    """Return the HTML `body`, preceded by links to its second-level headings."""
    identifiers = (f"section-{number}" for number in itertools.count(1))
    items = []

    def add_anchor(match: re.Match[str]) -> str:
        identifier = next(identifiers)
        items.append(f'<li><a href="#{identifier}">{match[1]}</a></li>')
        return f'<h2 id="{identifier}">{match[1]}</h2>'

    body = _HEADING.sub(add_anchor, body)
    return f'<nav aria-label="Contents"><h2>Contents</h2><ol>{"".join(items)}</ol></nav>\n{body}'


def remove_uncited_references(references: str, text: str) -> str:
    """Return the Markdown section `references` with the entries that `text` cites, or ""."""
    heading, *entries = _REFERENCE_START.split(references)
    cited = [entry for entry in entries if _is_cited(entry, text)]
    return "\n".join([heading, *cited]) if cited else ""


def _is_cited(entry: str, text: str) -> bool:
    match = _AUTHOR_AND_YEAR.match(entry)
    if match is None:
        return True
    author, year = match.groups()
    citation = f"{re.escape(author)}.{{0,{_MAX_CITATION_LENGTH}}}{year}"
    return re.search(citation, text, re.DOTALL) is not None
