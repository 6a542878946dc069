"""Computed sentences in a notebook."""

from inspect import cleandoc

from IPython.display import Markdown, display


def display_markdown(markdown: str) -> None:
    """Display `markdown`. Pass users' text through `escape_markdown` first."""
    display(Markdown(cleandoc(markdown)))
