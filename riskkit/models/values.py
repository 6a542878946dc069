"""Validation of the parameter values, bounds and priors that a user gives by name."""

import math
from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from riskkit.arrays import Floats
from riskkit.models.parameters import AT_STAKE, METADATA_COLUMNS, ParameterSpec, strip_unit
from riskkit.models.responses import SENSITIVITY
from riskkit.models.specification import UNIT_DEPENDENT_NAMES, ModelSpec
from riskkit.models.utility import LOSS_AVERSION
from riskkit.validation import validate_option, validate_product

type Params = Mapping[str, Any] | pd.Series | pd.DataFrame

MAX_PARAMETER_ROWS = 10_000_000
_UNIT_TOLERANCE = 0.1  # relative: summaries such as medians agree only roughly between units
_RESTRICTION_TOLERANCE = 1e-12


def resolve_values(
    model: ModelSpec, params: Params, is_required: Callable[[str], bool] = lambda name: False
) -> dict[str, Floats]:
    """Return validated values of one shape for the free parameters.

    A parameter that is neither given nor required gets its neutral value.
    """
    if not hasattr(params, "items"):
        raise TypeError(
            "Parameters must be a table with a row for each participant, or a mapping of "
            f"parameters to values, not {type(params).__name__}."
        )
    given = {}
    for name, value in params.items():
        if name not in METADATA_COLUMNS:
            model.validate_name(name)
            given[str(name)] = model.get_spec(str(name)).validate(value, str(name))
    shape = np.broadcast_shapes(*(value.shape for value in given.values()))
    validate_product({"rows of parameter values": math.prod(shape)}, MAX_PARAMETER_ROWS)
    values = {}
    for name in model.parameters:
        if name in given:
            values[name] = given[name]
        elif name + AT_STAKE in given:
            values[name + AT_STAKE] = given[name + AT_STAKE]
        elif is_required(name):
            raise ValueError(
                f"No value for {name}; this model's parameters are {', '.join(model.parameters)}."
            )
        else:
            values[name] = np.array(model.specs[name].neutral)
    for name in (*model.fixed, *values):
        if model.stake is None and name != strip_unit(name):
            raise _create_missing_stake_error(strip_unit(name))
    for name in [name for name in given if strip_unit(name) not in model.parameters]:
        implied = model.setting(name, model.in_both_units({**model.fixed, **values}))
        if not np.allclose(given[name], implied, _RESTRICTION_TOLERANCE, 0):
            reason = model.restriction(strip_unit(name))
            raise ValueError(f"{name} cannot take its own value: {reason}.")
    return {name: np.broadcast_to(value, shape) for name, value in values.items()}


def validate_units(
    model: ModelSpec,
    params: Params,
    values: Mapping[str, Floats],
    has_own_stake: bool,
    ignored: Collection[str],
) -> None:
    """Refuse a fit's values that contradict each other, or that would be read at another stake.

    Without `has_own_stake`, the model's stake is a default that need not be the fit's.
    """
    inconsistent = [
        name
        for name in UNIT_DEPENDENT_NAMES
        if model.stake and name in values and name in params and name + AT_STAKE in params
        if not np.allclose(
            model.in_both_units(values)[name + AT_STAKE],
            params[name + AT_STAKE],
            rtol=_UNIT_TOLERANCE,
            atol=0,
        )
    ]
    for name in reversed(inconsistent):
        if has_own_stake and name not in ignored:
            raise ValueError(f"{name} and {name}{AT_STAKE} disagree; give one of them.")
    is_from_fit = "flags" in params or SENSITIVITY.name in inconsistent
    if not has_own_stake and is_from_fit and LOSS_AVERSION.name + AT_STAKE in values:
        raise _create_missing_stake_error(LOSS_AVERSION.name)


def _create_missing_stake_error(name: str) -> ValueError:
    return ValueError(
        f"{name}{AT_STAKE} needs a typical stake: give {name}, or use the `model` of a fit."
    )


def validate_free_names(model: ModelSpec, names: Collection[str]) -> list[str]:
    """Return the distinct `names`, which must be free parameters in either unit."""
    for name in names:
        model.validate_name(name)
        if strip_unit(name) not in model.parameters:
            raise ValueError(f"{name} is not estimated: {model.restriction(strip_unit(name))}.")
    return list(dict.fromkeys(names))


def resolve_settings[Setting](
    model: ModelSpec,
    given: Mapping[str, Setting] | str | None,
    presets: Mapping[str, Mapping[str, Setting]],
    kind: str,
    get_default: Callable[[ParameterSpec], Setting],
) -> dict[str, Setting]:
    """Return the bounds or the prior of each free parameter, under a name that gives its unit."""
    if isinstance(given, str):
        validate_option(f"preset of {kind}", given, presets)
        given = {name: setting for name, setting in presets[given].items() if name in model.names}
    overrides: dict[str, tuple[str, Setting]] = {}
    for key, setting in (given or {}).items():
        # lam loses its unit when a restriction ties the exponents; its setting still applies.
        model.validate_name(LOSS_AVERSION.name if key == LOSS_AVERSION.name + AT_STAKE else key)
        name = strip_unit(key)
        if name in overrides:
            raise ValueError(f"Give {kind} for {name} or for {name}{AT_STAKE}, not for both.")
        overrides[name] = key if model.has_unit(name) else name, setting
    return dict(
        overrides.get(name, (model.get_unit_free_name(name), get_default(model.specs[name])))
        for name in model.parameters
    )


def validate_tied_settings(
    model: ModelSpec, given: Mapping[str, Any] | str | None, kind: str
) -> None:
    """Refuse bounds or a prior that a tie would override."""
    if not isinstance(given, Mapping):
        return
    for name, source in model.tied.items():
        if name in given and np.any(given[name] != given.get(source)):
            raise ValueError(f"{name} is tied to {source}, so give the {kind} of {source}.")
