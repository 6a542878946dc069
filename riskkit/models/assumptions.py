"""Labels for the estimates whose meaning depends on a restriction that the design forced."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from riskkit.data.gambles import ChoiceSet
from riskkit.models.identification import Cause, Restriction, list_tied_specs
from riskkit.models.model import Model
from riskkit.models.parameters import (
    ASSUMPTION_COLUMN,
    CERTAINTY_EQUIVALENT_RATIO,
    INDIFFERENCE_RATIO,
    Role,
    strip_unit,
)
from riskkit.models.ratios import EVEN_PROBABILITY
from riskkit.models.responses import SENSITIVITY


def find_assumptions(
    model: Model, restrictions: Iterable[Restriction], pairs: ChoiceSet
) -> dict[str, str]:
    """Return the assumptions under which each affected parameter or ratio is estimated."""
    phrases: dict[str, dict[str, None]] = defaultdict(dict)
    for restriction in restrictions:
        for name in _list_affected_names(model, restriction, pairs):
            phrases[name][restriction.assumption] = None
    return {name: " and ".join(distinct) for name, distinct in phrases.items()}


def _list_affected_names(model: Model, restriction: Restriction, pairs: ChoiceSet) -> list[str]:
    match restriction.cause:
        case Cause.INACTIVE:
            return []
        case Cause.NO_MIXED_PAIR:
            return [SENSITIVITY.name]
        case Cause.SEPARATE_SIGNS:
            return [restriction.parameter]
        case Cause.SINGLE_PROBABILITY:
            signs = {spec.sign for spec in list_tied_specs(model, restriction.parameter)}
            names = [
                name
                for name in model.parameters
                for spec in list_tied_specs(model, name)
                if spec.role is Role.LOSS_AVERSION
                or (spec.role is Role.UTILITY and spec.sign in signs)
            ]
            return [*names, *_list_extrapolated_ratios(pairs)]


def _list_extrapolated_ratios(pairs: ChoiceSet) -> list[str]:
    """Return the ratios whose own kind of gamble, at even odds, is not among the pairs."""
    has_even_odds = np.isclose(pairs.probabilities, EVEN_PROBABILITY).any(axis=(1, 2))
    has_loss = (pairs.possible_outcomes() < 0).any(axis=(1, 2))
    is_observed = {
        INDIFFERENCE_RATIO: (has_even_odds & has_loss).any(),
        CERTAINTY_EQUIVALENT_RATIO: (has_even_odds & ~has_loss).any(),
    }
    return [name for name, observed in is_observed.items() if not observed]


def add_labels(table: pd.DataFrame, labels: list[str]) -> pd.DataFrame:
    """Return `table` with a column of `labels`, unless all are empty."""
    return table.assign(**{ASSUMPTION_COLUMN: labels}) if any(labels) else table


def list_labels(names: Iterable[str], assumptions: Mapping[str, str]) -> list[str]:
    """Return the labels of rows that each hold one parameter."""
    return [assumptions.get(strip_unit(name), "") for name in names]


def format_assumptions(assumptions: Mapping[str, str], columns: Iterable[str]) -> str:
    """Return the label of a row that has a column for each parameter."""
    names = defaultdict(list)
    for name in dict.fromkeys(map(strip_unit, columns)):
        if name in assumptions:
            names[assumptions[name]].append(name)
    return "; ".join(f"{', '.join(group)}: {phrase}" for phrase, group in names.items())
