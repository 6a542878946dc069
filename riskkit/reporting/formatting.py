"""Formatting of parameter names, numbers and bullet lists in reports."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from riskkit.chapters.text import display_markdown
from riskkit.models.model import Model
from riskkit.plots.labels import format_symbol
from riskkit.text import escape_markdown

NO_BREAK_SPACE = "\u00a0"


def format_scaled_symbol(model: Model, name: str) -> str:
    """Return the symbol on the scale of its errors and effects, such as "log θ at the stake"."""
    symbol = format_symbol(model, name)
    return f"log {symbol}" if model.get_spec(name).is_logarithmic else symbol


def get_symbols(model: Model) -> dict[str, str]:
    return {name: spec.symbol for name, spec in model.specs.items()}


def format_number(value: float) -> str:
    """Return `value` with two decimals, fewer if it is large and more if it is small; NaN is ""."""
    if np.isnan(value):
        return ""
    if np.isinf(value):
        return "infinite"
    magnitude = abs(value)
    if 0 < magnitude < 0.01 or magnitude >= 1e6:
        spec = ".2g"
    elif magnitude < 10:
        spec = ".2f"
    elif magnitude < 100:
        spec = ".1f"
    else:
        spec = ".0f"
    return format(value, spec).replace("-", "−")


def format_estimate(row: Mapping[Any, Any] | pd.Series) -> str:
    """Return "estimate [lower, upper]", with no line break inside the interval."""
    bounds = f"{format_number(row['lower'])},{NO_BREAK_SPACE}{format_number(row['upper'])}"
    return f"{format_number(row['estimate'])} [{bounds}]"


def prevent_wrapping(text: str) -> str:
    return text.replace(" ", NO_BREAK_SPACE)


def display_bullets(items: Iterable[str], heading: str = "", limit: int = 20) -> None:
    """Display the distinct `items`, escaped, under a Markdown `heading`; nothing if empty."""
    lines = [f"- {escape_markdown(item)}" for item in dict.fromkeys(items)]
    if len(lines) > limit:
        lines[limit:] = [f"- ... and {len(lines) - limit:,} more."]
    if lines:
        display_markdown("\n".join([heading, "", *lines]))
