"""Execute the `read_choices` calls of the data-format page."""

import contextlib
import re
import warnings
from pathlib import Path
from typing import Any

import riskkit as rk

PAGE = Path(__file__).parents[2] / "book" / "data_format.md"
PYTHON_BLOCK = re.compile(r"```python\n(.*?)```", re.S)
# The variables that the page assigns, one for each standard export of a program.
RECIPE_NAMES = {
    "jspsych": ("jspsych_csv", "jspsych_json"),
    "otree": ("otree_app", "otree_wide"),
    "psychopy": ("psychopy_csv",),
}


def run_recipe(name: str, directory: Path) -> rk.Choices:
    """Execute in `directory` the page's code block that assigns `name`, and return the value."""
    blocks = PYTHON_BLOCK.findall(PAGE.read_text("utf-8"))
    [code] = [block for block in blocks if f"{name} = rk.read_choices(" in block]
    namespace: dict[str, Any] = {"rk": rk}
    # The record of the returned value lists the same warnings.
    with (
        contextlib.chdir(directory),
        warnings.catch_warnings(action="ignore", category=UserWarning),
    ):
        exec(code, namespace)
    return namespace[name]
