"""A model's declaration: its components, which parameters are free, and their units."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from frozendict import frozendict

from riskkit.arrays import Floats
from riskkit.data.gambles import ChoiceSet
from riskkit.kernels.tables import GAINS, LOSSES
from riskkit.models import responses
from riskkit.models.functions import ParametricFunction
from riskkit.models.parameters import AT_STAKE, ParameterSpec, strip_unit
from riskkit.models.responses import BIAS, CHOICE_RULES, LAPSE_RATE, SENSITIVITY, ChoiceRule
from riskkit.models.standardizations import STANDARDIZATIONS, Standardization, ValueUnit
from riskkit.models.utility import LOSS_AVERSION, UTILITY_FUNCTIONS, UtilityFunction
from riskkit.models.weighting import LINEAR_WEIGHTING, WEIGHTING_FUNCTIONS, WeightingFunction
from riskkit.validation import is_finite_number, validate_option

UNIT_DEPENDENT_NAMES = (LOSS_AVERSION.name, SENSITIVITY.name)


class Components(NamedTuple):
    utility: UtilityFunction
    weighting: WeightingFunction
    standardization: Standardization
    choice_rule: ChoiceRule


@dataclass(frozen=True, repr=False)
class ModelSpec:
    """The immutable state of a `Model`. Built-in components are held by name."""

    names: tuple[str, ...]  # the free, tied and fixed parameters
    tied: Mapping[str, str]
    fixed: Mapping[str, float]
    weighting: str | WeightingFunction = LINEAR_WEIGHTING.name
    rank_dependent: bool = True
    standardization: str | None = None
    rule: str = "logit"
    stake: float | None = None
    context: ChoiceSet | None = None
    utility_function: str | UtilityFunction = "power"

    def __post_init__(self) -> None:
        object.__setattr__(self, "names", tuple(self.names))
        object.__setattr__(self, "tied", frozendict(self.tied))
        object.__setattr__(self, "fixed", frozendict(self.fixed))

    @cached_property
    def components(self) -> Components:
        weighting_functions = {LINEAR_WEIGHTING.name: LINEAR_WEIGHTING} | WEIGHTING_FUNCTIONS
        return Components(
            get_component("utility", self.utility_function, UTILITY_FUNCTIONS),
            get_component("weighting", self.weighting, weighting_functions),
            get_component("standardization", self.standardization, STANDARDIZATIONS),
            get_component("rule", self.rule, CHOICE_RULES),
        )

    # All the components' parameters, including those that are not in `names`.
    @cached_property
    def specs(self) -> Mapping[str, ParameterSpec]:
        utility, weighting, standardization, _ = self.components
        sensitivity = responses.SENSITIVITY_WITH_LAPSES if self.has_lapses else SENSITIVITY
        if standardization.sensitivity_range:
            sensitivity = replace(sensitivity, population_range=standardization.sensitivity_range)
        specs = *utility.specs, *weighting.specs, LOSS_AVERSION, sensitivity, LAPSE_RATE, BIAS
        return frozendict({spec.name: spec for spec in specs})

    @property
    def parameters(self) -> tuple[str, ...]:
        """The names of the free parameters."""
        restricted = {*self.tied, *map(strip_unit, self.fixed)}
        return tuple(name for name in self.names if name not in restricted)

    @property
    def is_linear(self) -> bool:
        """Whether probabilities are unweighted."""
        weighting = self.components.weighting
        return weighting.is_linear_at_neutral and all(
            self.fixed.get(self.resolve_tie(spec.name)) == spec.neutral for spec in weighting.specs
        )

    @cached_property
    def has_lapses(self) -> bool:
        return LAPSE_RATE.name in self.names and self.fixed.get(LAPSE_RATE.name) != 0

    def get_spec(self, name: str) -> ParameterSpec:
        return self.specs[strip_unit(name)]

    def resolve_tie(self, name: str) -> str:
        return self.tied.get(name, name)

    def get_unit_free_name(self, name: str) -> str:
        name = strip_unit(name)
        return name + AT_STAKE if self.has_unit(name) else name

    def validate_name(self, name: Any) -> None:
        if name not in self.names and name not in map(self.get_unit_free_name, self.names):
            raise ValueError(
                f"Unknown parameter {name!r}; this model has {', '.join(self.parameters)}."
            )

    def get_arguments(
        self, function: ParametricFunction, sign: int, values: Mapping[str, Any]
    ) -> list[Floats]:
        return [self.setting(spec.name, values) for spec in function.get_specs(sign)]

    def with_stake(self, stake: float) -> Self:
        if not (is_finite_number(stake) and stake > 0):
            raise ValueError(f"The typical stake must be a positive amount; got {stake!r}.")
        return replace(self, stake=float(stake))

    def with_context(self, pairs: ChoiceSet) -> Self:
        return replace(self, context=self.components.standardization.extract_context(pairs))

    def anchored(self, pairs: ChoiceSet, stake: float) -> Self:
        """The model with a typical stake, and with its standardization's constants from `pairs`."""
        return self.with_stake(stake).with_context(pairs)

    def has_unit(self, name: str) -> bool:
        """Whether the parameter's plain value changes with the unit of the amounts."""
        if name == SENSITIVITY.name:
            return self.components.standardization.value_unit is not ValueUnit.DIMENSIONLESS
        return name == LOSS_AVERSION.name and not all(
            self._are_equal(gain.name, loss.name)
            for gain, loss in self.components.utility.parameters
        )

    def in_both_units(
        self, values: Mapping[str, Any], stake: Floats | None = None
    ) -> dict[str, Floats]:
        """The values in order, with theta and lam also in their other unit where that differs.

        `stake` replaces the model's typical stake.
        """
        amount = self.stake if stake is None else stake
        both = dict(values)
        for name in filter(self.has_unit, UNIT_DEPENDENT_NAMES if self.stake else ()):
            if name in values:
                both[name + AT_STAKE] = values[name] * self._compute_stake_factor(
                    name, values, amount
                )
            elif name + AT_STAKE in values:
                both[name] = values[name + AT_STAKE] / self._compute_stake_factor(
                    name, values, amount
                )
        keys = (key for name in self.names for key in (name, name + AT_STAKE))
        return {key: both[key] for key in keys if key in both}

    def reported(
        self, values: Mapping[str, Floats], stake: Floats | None = None
    ) -> dict[str, Floats]:
        """The values as a fit reports them.

        Plain lam is omitted if it was fitted at the stake, since it is not loss aversion then.
        """
        both = self.in_both_units(values, stake)
        if LOSS_AVERSION.name not in values:
            both.pop(LOSS_AVERSION.name, None)
        return both

    def setting(self, name: str, values: Mapping[str, Floats]) -> Floats:
        """Any parameter's value, whether it is free, tied, fixed or absent from the model."""
        name = self.resolve_tie(name)
        spec = self.specs.get(strip_unit(name))
        return np.asarray({**self.fixed, **values}.get(name, spec.neutral if spec else 1.0))

    def restriction(self, name: str) -> str:
        """A phrase that says how a parameter is tied or fixed."""
        if name in self.tied:
            return f"{name} is tied to {self.tied[name]}"
        name = name if name in self.fixed else name + AT_STAKE
        return f"{name} is fixed at {self.fixed[name]:g}"

    def _are_equal(self, first: str, second: str) -> bool:
        first = self.resolve_tie(first)
        second = self.resolve_tie(second)
        return self.fixed.get(first, first) == self.fixed.get(second, second)

    def _compute_stake_factor(self, name: str, values: Mapping[str, Any], stake: Any) -> Any:
        """Return the ratio of a parameter at the typical stake to its plain value."""
        utility, _, standardization, _ = self.components
        if name == SENSITIVITY.name and standardization.value_unit is ValueUnit.AMOUNT:
            return stake
        gain = utility.evaluate(stake, *self.get_arguments(utility, GAINS, values))
        if name == SENSITIVITY.name:
            return gain
        return utility.evaluate(stake, *self.get_arguments(utility, LOSSES, values)) / gain

    def __repr__(self) -> str:
        utility, weighting, _, _ = self.components
        details = [] if self.utility_function == "power" else [f"{utility.title} utility"]
        if self.standardization:
            details.append(f"{self.standardization} standardization")
        theory = "Expected utility"
        if self.weighting != LINEAR_WEIGHTING.name:
            theory = "Prospect theory"
            scheme = "rank-dependent" if self.rank_dependent else "separate"
            details.append(f"{scheme} {weighting.title} weights")
        heading = f"{theory} ({', '.join([*details, self.rule])}) with {', '.join(self.parameters)}"
        restricted = [name for name in self.names if name not in self.parameters]
        return "; ".join([heading, *map(self.restriction, restricted)])


def get_component(kind: str, key: Any, registry: Mapping[Any, Any]) -> Any:
    """Return the built-in component named `key`, or `key` itself if it is a defined function."""
    if isinstance(key, ParametricFunction):
        return key
    validate_option(kind, key, registry)
    return registry[key]
