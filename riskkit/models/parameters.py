"""`ParameterSpec`: every fact about one parameter."""

import math
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any

import numpy as np
import pandas as pd

from riskkit.arrays import Bools, Floats
from riskkit.kernels.tables import GAINS, LOSSES
from riskkit.models.coordinates import Link
from riskkit.models.priors import Prior

AT_STAKE = "_at_stake"  # the suffix of a parameter that is expressed at the typical stake
INDIFFERENCE_RATIO = "indifference_ratio"
CERTAINTY_EQUIVALENT_RATIO = "certainty_equivalent_ratio"
RATIO_NAMES = (INDIFFERENCE_RATIO, CERTAINTY_EQUIVALENT_RATIO)
ASSUMPTION_COLUMN = "assumption"
# The other columns of a fit's table, which may be passed back as parameter values.
METADATA_COLUMNS = (
    "participant",
    *RATIO_NAMES,
    "log_likelihood",
    "n_trials",
    "flags",
    "converged",
    ASSUMPTION_COLUMN,
)

_BOUND_TOLERANCE = 1e-14
_MISSING_ESTIMATE_HINT = (
    " A fit gives no estimate for some flagged participants. Dropping them biases the sample, so "
    "consider fit_hierarchical(...).individual, which includes everyone."
)


def strip_unit(name: str) -> str:
    """Return the parameter that `name` refers to: theta for theta_at_stake."""
    return name.removesuffix(AT_STAKE)


class Role(Enum):
    """What a parameter does, which determines the pairs that identify it."""

    UTILITY = auto()
    WEIGHTING = auto()
    LOSS_AVERSION = auto()
    RESPONSE = auto()


@dataclass(frozen=True)
class Domain:
    """An interval of finite numbers."""

    lower: float = -math.inf
    upper: float = math.inf
    includes_lower: bool = False
    includes_upper: bool = False

    def contains(self, values: Any) -> Bools:
        if self.includes_lower and self.includes_upper:  # a link's rounding can overshoot a bound
            margin = _BOUND_TOLERANCE * max(abs(self.lower), abs(self.upper))
            return np.logical_and(values >= self.lower - margin, values <= self.upper + margin)
        is_above = (values >= self.lower) if self.includes_lower else (values > self.lower)
        is_below = (values <= self.upper) if self.includes_upper else (values < self.upper)
        return np.logical_and(is_above, is_below)

    def __str__(self) -> str:
        if self.upper < math.inf:
            return f"between {self.lower:g} and {self.upper:g}"
        if self.lower == -math.inf:
            return "a finite number"
        return f"{'at least' if self.includes_lower else 'greater than'} {self.lower:g}"


@dataclass(frozen=True, kw_only=True)
class ParameterSpec:
    """One parameter of a component. Ranges and priors hold at the typical stake."""

    name: str
    symbol: str
    description: str = ""
    role: Role
    sign: int = GAINS  # the outcomes that a utility or weighting parameter applies to
    domain: Domain = Domain(lower=0.0)
    neutral: float = 1.0  # the value of a parameter that is absent or unidentified
    has_neutral: bool = True  # false if `neutral` is only a placeholder, with no interpretation
    link: Link = Link()  # the optimizer's coordinate, whose plausible range should be of order 1
    is_logarithmic: bool = False  # whether errors and planned effects are those of its logarithm
    bounds: tuple[float, float]  # of maximum likelihood, by default
    start_range: tuple[float, float] | None = None  # of the optimizer's starts; default: the bounds
    prior: Prior
    population_range: tuple[float, float]  # holds 95% of `plausible_people`
    # With a larger standard error, a 95% interval is wider than most populations.
    max_standard_error: float = 0.25

    @property
    def is_preference(self) -> bool:
        return self.role is not Role.RESPONSE

    @property
    def error_link(self) -> Link:
        return Link("log") if self.is_logarithmic else Link()

    @property
    def is_ratio_scale(self) -> bool:
        """Whether effects are reported as ratios, not as differences."""
        return self.is_logarithmic or (self.domain.lower >= 0 and not self.domain.contains(0))

    def create_grid(self, count: int) -> Floats:
        """Return `count` evenly spaced coordinates that span the default bounds."""
        lower, upper = self.link.to_coordinate(self.bounds)
        return np.linspace(lower, upper, count)

    def validate(self, value: Any, name: str = "") -> Floats:
        """Return `value` as an array. Raise ValueError if it is outside the domain."""
        name = name or self.name
        try:
            values = np.asarray(value, float)
        except TypeError, ValueError:
            raise ValueError(f"{name} must be a number; got {value!r}.") from None
        invalid = np.flatnonzero(~self.domain.contains(values))
        if not invalid.size:
            return values
        message = f"{name} must be {self.domain}; got {values.flat[invalid[0]]:g}"
        if not isinstance(value, pd.Series):
            raise ValueError(f"{message}.")
        hint = _MISSING_ESTIMATE_HINT if np.isnan(values.flat[invalid[0]]) else ""
        raise ValueError(f"{message} in row {value.index[invalid[0]]}.{hint}")

    def validate_range(self, interval: Any, kind: str, name: str) -> tuple[float, float]:
        """Return `interval` as (lower, upper) in the domain. `kind` names it in an error."""
        if np.shape(interval) == (2,):
            lower, upper = self.validate(interval, name).tolist()
            if lower <= upper:
                return lower, upper
        raise ValueError(f"The {kind} of {name} must be (lower, upper), in order; got {interval}.")


type SignedParameters = tuple[ParameterSpec, ParameterSpec]  # for gains, and for losses


def pair_with_losses(spec: ParameterSpec, **changes: Any) -> SignedParameters:
    """Return `spec` and its counterpart for losses, which is named NAME_loss by default."""
    defaults: dict[str, Any] = {
        "name": f"{spec.name}_loss",
        "symbol": f"{spec.symbol}_loss",
        "sign": LOSSES,
    }
    return spec, replace(spec, **defaults | changes)
