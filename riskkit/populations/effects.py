"""Which columns of the data act on which parameters."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from riskkit.data.choices import Choices
from riskkit.models.identification import compute_coverage, restrict_model
from riskkit.models.model import Model
from riskkit.models.parameters import strip_unit
from riskkit.models.preparation import PreparedModel
from riskkit.models.responses import SENSITIVITY
from riskkit.populations.contrasts import encode_column

type Effects = Mapping[str, str | Sequence[str]] | None


def resolve_effects(
    prepared: PreparedModel[Model], data: Choices, effects: Effects
) -> tuple[dict[str, list[str]], list[str]]:
    """Return the validated columns of each parameter, and a note on any that were added."""
    model = prepared.restricted_model
    columns: dict[str, list[str]] = {}
    for key, requested in (effects or {}).items():
        prepared.model.validate_name(key)
        name = strip_unit(key)
        if name not in model.parameters:
            is_forced = name in prepared.model.parameters
            cause = "these pairs can't identify it, so " if is_forced else ""
            raise ValueError(
                f"No effect on {name} can be fitted: {cause}{model.restriction(name)}."
            )
        columns[name] = list(
            dict.fromkeys([requested] if isinstance(requested, str) else requested)
        )
    notes = []
    sensitivity_columns = columns.get(SENSITIVITY.name, [])
    added = [column for column in list_columns(columns) if column not in sensitivity_columns]
    if added and SENSITIVITY.name in model.parameters:
        columns[SENSITIVITY.name] = sensitivity_columns + added
        notes.append(
            f"{SENSITIVITY.name} also varies with {', '.join(added)}, so that a change in noise is "
            "not mistaken for a change in preference."
        )
    _validate_levels(model, data, columns)
    return columns, notes


def list_columns(effects: Mapping[str, list[str]]) -> list[str]:
    return list(dict.fromkeys(column for columns in effects.values() for column in columns))


def find_identified_at_every_level(model: Model, data: Choices, factor: pd.Series) -> list[str]:
    """Return the parameters that each level's pairs identify. Levels may be gains and losses."""
    _, shared_restrictions = restrict_model(model, compute_coverage(model, data.pairs))
    identified = list(model.parameters)
    for _, pair_index in pd.Series(data.pair_index).groupby(factor, observed=True):
        coverage = compute_coverage(model, data.pairs[np.unique(pair_index)])
        _, restrictions = restrict_model(model, coverage)
        lost = {each.parameter for each in restrictions if each not in shared_restrictions}
        identified = [name for name in identified if name not in lost]
    return identified


def _validate_levels(model: Model, data: Choices, effects: Mapping[str, list[str]]) -> None:
    frame = data.to_frame()
    for column in list_columns(effects):
        is_factor = encode_column(data, frame, column)[0].level_count > 0
        if not is_factor:
            continue
        identified = find_identified_at_every_level(model, data, frame[column])
        for name, columns in effects.items():
            if column in columns and name not in identified:
                raise ValueError(
                    f"No effect of {column} on {name} can be fitted: at some of its levels the "
                    "pairs can't identify that."
                )
