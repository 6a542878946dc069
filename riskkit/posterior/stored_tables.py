"""Data frames as netCDF variables, such that text stays text and categories keep their order."""

import json
from typing import Any

import numpy as np
import pandas as pd

from riskkit.posterior.arviz_export import xr


def encode_json(value: Any) -> str:
    """Return JSON in which dates and other objects are their text."""
    return json.dumps(value, default=lambda x: x.item() if _is_number(x) else str(x))


def _is_number(value: Any) -> bool:
    return isinstance(value, np.generic) and value.dtype.kind in "biuf"


def encode_table(frame: pd.DataFrame) -> xr.Dataset:
    """Return a variable for each column and named index. Text is stored as codes into `levels`."""
    index = [name for name in frame.index.names if name is not None]
    frame = frame.reset_index(drop=not index)
    dataset = xr.Dataset(attrs={"index": encode_json(index)})
    for number, (name, column) in enumerate(frame.items()):
        attrs = {"label": encode_json(name), "type": str(column.dtype)}
        if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
            values = column.to_numpy()
        elif isinstance(column.dtype, pd.CategoricalDtype):
            values = column.cat.codes.to_numpy()
            attrs["levels"] = encode_json(list(column.cat.categories))
            attrs["ordered"] = encode_json(column.cat.ordered)
        else:
            if column.dtype == object:
                column = column.where(column.map(pd.api.types.is_scalar), column.map(str))
            values, levels = pd.factorize(column)
            attrs["levels"] = encode_json(list(levels))
        dataset[f"column_{number}"] = "row", values, attrs
    return dataset


def decode_table(dataset: xr.Dataset) -> pd.DataFrame:
    """The inverse of `encode_table`."""
    variables = [dataset[f"column_{number}"] for number in range(len(dataset))]
    frame = pd.DataFrame(dict(enumerate(map(_decode_column, variables))))
    frame.columns = pd.Index([json.loads(variable.attrs["label"]) for variable in variables])
    index = json.loads(dataset.attrs["index"])
    return frame.set_index(index) if index else frame


def _decode_column(variable: xr.DataArray) -> Any:
    values = variable.to_numpy()
    attrs = variable.attrs
    if "levels" not in attrs:
        return values
    levels = json.loads(attrs["levels"])
    if attrs["type"] == "category":
        return pd.Categorical.from_codes(values, levels, json.loads(attrs["ordered"]))
    typed = pd.Series(levels, dtype=object).astype(attrs["type"])
    return typed.reindex(values).reset_index(drop=True)  # the code -1 gives a missing value
