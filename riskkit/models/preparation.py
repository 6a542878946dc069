"""`prepare_model`: the validation and defaults that every entry point applies to a model."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from riskkit.arrays import Floats, Ints
from riskkit.data.choices import Choices
from riskkit.data.gambles import ChoiceSet, validate_pairs
from riskkit.models.coordinates import Coordinates
from riskkit.models.function_checks import validate_functions
from riskkit.models.identification import (
    Restriction,
    compute_coverage,
    find_active_parameters,
    restrict_model,
)
from riskkit.models.parameters import strip_unit
from riskkit.models.specification import ModelSpec
from riskkit.models.values import Params, resolve_values, validate_units
from riskkit.validation import validate_type


@dataclass(frozen=True)
class PreparedModel[M: ModelSpec]:
    """A model and parameter values that are valid for a set of pairs."""

    model: M  # as requested, with its typical stake
    pairs: ChoiceSet
    values: dict[str, Floats]  # of the free parameters, if any were given

    @cached_property
    def _restricted(self) -> tuple[M, tuple[Restriction, ...]]:
        return restrict_model(self.model, compute_coverage(self.model, self.pairs))

    @property
    def restricted_model(self) -> M:
        """The model that is estimated: without the parameters that the pairs do not identify."""
        return self._restricted[0]

    @property
    def restrictions(self) -> tuple[Restriction, ...]:
        return self._restricted[1]

    @property
    def identified_parameters(self) -> tuple[str, ...]:
        """The restricted model's free parameters, except one that is only a nuisance parameter."""
        restricted = {restriction.parameter for restriction in self.restrictions}
        return tuple(name for name in self.restricted_model.parameters if name not in restricted)

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(map(str, self.restrictions))

    def require_free_parameters(self) -> None:
        if not self.restricted_model.parameters:
            raise ValueError(" ".join(["The model has no free parameter to fit.", *self.notes]))

    def encode_values(self) -> tuple[Coordinates, Floats]:
        """Return identity coordinates, and `values` as points of shape (rows, coordinates)."""
        if not self.values:
            raise ValueError("The model has no free parameter.")
        coordinates = Coordinates.from_names(self.values)
        points = coordinates.encode(self.values).reshape(-1, len(self.values))
        if not len(points):
            raise ValueError("The table of parameters has no rows.")
        return coordinates, points


def prepare_model[M: ModelSpec](
    model: M,
    pairs: ChoiceSet,
    params: Params | None = None,
    *,
    default_stake: float | None = None,
    context_pairs: ChoiceSet | None = None,
    ignored: Collection[str] = (),
) -> PreparedModel[M]:
    """Validate `model` and `params` on `pairs`.

    Parameters
    ----------
    params
        Must hold each free parameter on which the pairs depend.
    default_stake
        Applies to a model without a typical stake. A fit's model keeps its own.
    context_pairs
        The pairs that set the standardization's constants.
    ignored
        Parameters that the caller sets itself. They get their neutral value, at the stake if any.
    """
    validate_model(model)
    validate_pairs(pairs)
    has_own_stake = model.stake is not None
    if not has_own_stake and default_stake is not None:
        model = model.with_stake(default_stake)
    if context_pairs is not None:
        model = model.with_context(context_pairs)

    def is_required(name: str) -> bool:
        if name in ignored:
            return False
        return name in find_active_parameters(model, compute_coverage(model, pairs))

    values = {} if params is None else resolve_values(model, params, is_required)
    validate_functions(model, pairs, values)
    if params is not None:
        validate_units(model, params, values, has_own_stake, ignored)
        values = _set_neutral_values(model, values, ignored)
    return PreparedModel(model, pairs, values)


def _set_neutral_values(
    model: ModelSpec, values: dict[str, Floats], names: Collection[str]
) -> dict[str, Floats]:
    result = {}
    for name, column in values.items():
        if strip_unit(name) in names:
            key = model.get_unit_free_name(name) if model.stake else name
            result[key] = np.full(column.shape, model.get_spec(name).neutral)
        else:
            result[name] = column
    return result


def prepare_fit[M: ModelSpec](model: M, data: Choices, stake: float | None) -> PreparedModel[M]:
    """Prepare `model` for estimation. A fit's model keeps its constants, so that refits compare."""
    validate_type("data", data, Choices, "read_choices and simulate")
    validate_model(model)
    if stake is None:
        stake = model.stake or compute_typical_stake(data.pairs, data.pair_index)
    context_pairs = model.context or data.pairs
    return prepare_model(model.with_stake(stake), data.pairs, context_pairs=context_pairs)


def validate_model(model: object) -> None:
    if not isinstance(model, ModelSpec):
        raise TypeError(
            f"model must be a Model, not {type(model).__name__}; see expected_utility() and cpt()."
        )


def compute_pair_stakes(pairs: ChoiceSet) -> Floats:
    """Return each pair's largest absolute amount."""
    return np.abs(pairs.possible_outcomes()).max(axis=(1, 2))


def compute_typical_stake(pairs: ChoiceSet, pair_index: Ints | None = None) -> float:
    """Return the median, over trials, of the largest absolute amount in the trial's pair."""
    validate_pairs(pairs)
    stakes = compute_pair_stakes(pairs)
    stakes = stakes if pair_index is None else stakes[pair_index]
    if not stakes.any():
        raise ValueError("Every amount is zero, so there is nothing to choose between.")
    return float(np.median(stakes[stakes > 0]))
