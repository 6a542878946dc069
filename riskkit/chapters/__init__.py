"""Display helpers for the notebooks: ``from riskkit import chapters as ch``."""

from riskkit.chapters.figures import display_figure, display_slider
from riskkit.chapters.records import record_values
from riskkit.chapters.tables import display_table, save_tables, write_csv
from riskkit.chapters.text import display_markdown
from riskkit.plots.style import (
    COLOUR_MAP,
    COLOURS,
    DATA,
    ESTIMATE,
    GUIDE,
    INTERVAL,
    TRUTH,
    escape_label,
    subplots,
)
from riskkit.text import escape_markdown

__all__ = [
    "COLOURS",
    "COLOUR_MAP",
    "DATA",
    "ESTIMATE",
    "GUIDE",
    "INTERVAL",
    "TRUTH",
    "display_figure",
    "display_markdown",
    "display_slider",
    "display_table",
    "escape_label",
    "escape_markdown",
    "record_values",
    "save_tables",
    "subplots",
    "write_csv",
]
