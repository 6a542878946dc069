"""The plot style, applied per figure so that matplotlib's rcParams are not modified.

Pass a style as keyword arguments: ``ax.plot(x, y, **ESTIMATE)``, ``ax.scatter(x, y, **DATA)``,
``ax.axvline(x, **TRUTH)``, ``ax.fill_between(x, lower, upper, **INTERVAL)``.
"""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure

# The Okabe-Ito palette, which is distinguishable under the common colour vision deficiencies.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
COLOUR_MAP = "Blues"
PAGE_WIDTH = 7.6  # inches

DATA: dict[str, Any] = {"color": "#555555"}
TRUTH: dict[str, Any] = {"color": "black", "linestyle": "--", "linewidth": 1.2}
ESTIMATE: dict[str, Any] = {"color": COLOURS[0]}
INTERVAL: dict[str, Any] = {"color": COLOURS[0], "alpha": 0.25}
GUIDE: dict[str, Any] = {"color": "#BBBBBB", "linewidth": 0.8, "zorder": 0}


def subplots(rows: int = 1, columns: int = 1, **options: Any) -> tuple[Figure, Any]:
    """Return `matplotlib.pyplot.subplots`, styled and sized for a page of the book."""
    size = (5.6, 3.6 * rows) if columns == 1 else (PAGE_WIDTH, 3.2 * rows)
    defaults: dict[str, Any] = {"figsize": size, "layout": "constrained"}
    figure, axes = plt.subplots(rows, columns, **defaults | options)
    for ax in np.ravel(axes):
        ax.set_prop_cycle(color=COLOURS)
        ax.spines[["top", "right"]].set_visible(False)
    return figure, axes


def escape_label(text: object) -> str:
    """Return `text` escaped so that matplotlib renders it literally."""
    label = str(text).replace("$", r"\$")
    # A legend skips labels that start with an underscore, so prepend a zero-width space.
    return "\u200b" + label if label.startswith("_") else label
