"""Subplot grids, axis scales and figure-level annotations."""

from math import ceil
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from riskkit.plots.style import COLOURS, subplots

GRID_WIDTH = 5.4  # inches; text stays legible when the figure is scaled to a phone's width
SINGLE_COLUMN_WIDTH = 4.5
_MAX_COLUMNS = 2
_MAX_LEGEND_COLUMNS = 2
_MAX_TICKS = 5
# Ratios of an axis's upper limit to its lower limit.
_MAX_RATIO_FOR_LINEAR_TICKS = 5
_MAX_RATIO_FOR_THIRD_DECADE_TICKS = 20
_MAX_RATIO_FOR_HALF_DECADE_TICKS = 300


def create_grid(panel_count: int, row_height: float, **options: Any) -> tuple[Figure, list[Axes]]:
    """Return a figure and its `panel_count` axes, in rows of `row_height` inches."""
    row_count = ceil(panel_count / _MAX_COLUMNS)
    column_count = ceil(panel_count / row_count)
    width = GRID_WIDTH if column_count > 1 else SINGLE_COLUMN_WIDTH
    size = (width, row_height * row_count)
    figure, axes = subplots(row_count, column_count, figsize=size, squeeze=False, **options)
    for ax in axes.flat[panel_count:]:
        ax.remove()
    return figure, list(axes.flat[:panel_count])


def set_log_ticks(axis: Axis) -> None:
    """Label a logarithmic axis in decimal notation, with a tick spacing that suits its range."""
    lower, upper = sorted(axis.get_view_interval())
    if upper < _MAX_RATIO_FOR_LINEAR_TICKS * lower:
        axis.set_major_locator(MaxNLocator(_MAX_TICKS, steps=[1, 2, 5, 10]))
    elif upper < _MAX_RATIO_FOR_THIRD_DECADE_TICKS * lower:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5), numticks=_MAX_TICKS))
    else:
        multiples = (1, 3) if upper < _MAX_RATIO_FOR_HALF_DECADE_TICKS * lower else (1,)
        axis.set_major_locator(LogLocator(subs=multiples, numticks=_MAX_TICKS))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_locator(NullLocator())


def add_figure_legend(figure: Figure) -> None:
    """Add the first axes' legend entries below the figure."""
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(
        handles, labels, loc="outside lower center", ncols=_MAX_LEGEND_COLUMNS, frameon=False
    )


def add_convergence_warning(figure: Figure, converged: bool) -> None:
    """Title the figure with a warning unless `converged`, since it may be shown without the fit."""
    if not converged:
        figure.suptitle("NOT CONVERGED", color=COLOURS[1], fontweight="bold")
