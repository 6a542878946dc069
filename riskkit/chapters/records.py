"""Values stored in a notebook's output metadata, for tests and scripts to read."""

import json
from typing import Any

from IPython.display import display

METADATA_KEY = "riskkit_record"


def record_values(**values: Any) -> None:
    """Store numbers, text, arrays, series or tables in the notebook."""
    # Serialized to a string, because the notebook's JSON cannot hold NaN or infinity.
    serialized = json.dumps(values, default=_convert_to_builtin)
    display({"text/plain": ""}, raw=True, metadata={METADATA_KEY: serialized})


def read_recorded_values(notebook: Any) -> dict[str, Any]:
    """Return the values recorded in `notebook`: arrays as lists, pandas objects as dicts."""
    values: dict[str, Any] = {}
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            values |= json.loads(output.get("metadata", {}).get(METADATA_KEY, "{}"))
    return values


def _convert_to_builtin(value: Any) -> Any:
    return value.to_dict() if hasattr(value, "to_dict") else value.tolist()
