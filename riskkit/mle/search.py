"""The search space of maximum likelihood: bounds, coordinates and start points."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from riskkit.arrays import Bools, Floats
from riskkit.data.gambles import ChoiceSet
from riskkit.models.coordinates import Coordinates
from riskkit.models.model import Model
from riskkit.models.parameters import AT_STAKE, ParameterSpec
from riskkit.models.preparation import PreparedModel
from riskkit.models.responses import SENSITIVITY
from riskkit.models.values import resolve_settings, validate_tied_settings

type Bounds = Mapping[str, tuple[float, float]] | str | None

_PRESETS = {
    "nilsson2011": {
        **dict.fromkeys(("alpha", "beta"), (0.01, 1.0)),
        **dict.fromkeys(("gamma", "delta"), (0.4, 1.0)),
        "lam": (0.01, 10.0),
        "theta": (float(np.exp(-6)), 10.0),
    }
}
_PRIMES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61, 67)
_START_SKEW = 1.5  # concentrates starts near the lower bound, where exponents are plausible
_BOUND_TOLERANCE = 1e-6
# The sensitivity's default bounds suit pairs whose outcomes span within this factor of the stake.
_ORDINARY_SPAN_RATIO = 4.0
_SPAN_QUANTILES = (0.1, 0.9)


@dataclass(frozen=True)
class SearchSpace:
    """A box in the optimizer's coordinates. The model must have its typical stake."""

    model: Model
    bounds: dict[str, tuple[float, float]]  # under the names that give their units
    coordinates: Coordinates
    box: Floats  # (coordinates, 2)

    @classmethod
    def from_prepared(cls, prepared: PreparedModel[Model], bounds: Bounds) -> SearchSpace:
        """Return the space of the restricted model, for a user's `bounds`."""
        validate_tied_settings(prepared.model, bounds, "bounds")
        model = prepared.restricted_model
        return cls.from_model(model, bounds, _compute_sensitivity_bounds(model, prepared.pairs))

    @classmethod
    def from_model(
        cls,
        model: Model,
        bounds: Bounds = None,
        sensitivity_bounds: tuple[float, float] | None = None,
    ) -> SearchSpace:
        def get_default(spec: ParameterSpec) -> tuple[float, float]:
            if sensitivity_bounds and spec.name == SENSITIVITY.name:
                return sensitivity_bounds
            return spec.bounds

        settings = resolve_settings(model, bounds, _PRESETS, "bounds", get_default)
        resolved = {}
        for name, interval in settings.items():
            spec = model.get_spec(name)
            lower, upper = spec.validate_range(interval, "bounds", name)
            if lower == upper:
                raise ValueError(
                    f"The bounds of {name} must differ; to hold it at {lower:g}, fix it."
                )
            if lower == 0 and spec.link.kind == "log":
                raise ValueError(f"The lower bound of {name} must be greater than 0.")
            resolved[name] = lower, upper
        coordinates = Coordinates({name: model.get_spec(name).link for name in resolved})
        box = np.ascontiguousarray(coordinates.encode(resolved).T).reshape(len(resolved), 2)
        return cls(model, resolved, coordinates, box)

    def generate_starts(self, count: int) -> Floats:
        """Return evenly spread points that depend on the bounds and the stake, not on the choices.

        They form a Kronecker sequence with the square roots of primes (Richtmyer, 1951).
        """
        if not self.coordinates.names:
            return np.empty((count, 0))
        indices = np.arange(count)
        increments = np.sqrt(_PRIMES[: len(self.box) - 1])
        fractions = np.column_stack(
            [(indices + 0.5) / count, (0.5 + np.outer(indices, increments)) % 1]
        )
        values = {}
        for j, (name, link) in enumerate(self.coordinates.links.items()):
            spec = self.model.get_spec(name)
            if spec.start_range:
                lower, upper = link.to_coordinate(spec.start_range)
                if name == SENSITIVITY.name + AT_STAKE:  # the starts widen with the bounds
                    default_lower, default_upper = link.to_coordinate(spec.bounds)
                    lower += min(0, self.box[j, 0] - default_lower)
                    upper += max(0, self.box[j, 1] - default_upper)
                fraction = fractions[:, j]
            else:
                lower, upper = self.box[j]
                fraction = fractions[:, j] ** _START_SKEW
            coordinate = lower + fraction * (upper - lower)
            values[self.model.get_unit_free_name(name)] = link.to_parameter(coordinate)
        return np.clip(self.coordinates.encode(self.model.in_both_units(values)), *self.box.T)

    def is_on_bound(self, points: Floats) -> Bools:
        """Return, for each point and coordinate, whether a face of the box limits it."""
        is_on_face = np.abs(points[..., None] - self.box) < _BOUND_TOLERANCE
        return np.any(is_on_face & self.is_artificial_bound, axis=-1)

    @property
    def is_artificial_bound(self) -> Bools:
        """False for a bound that is the end of the parameter's domain, as a lapse rate of 0 is."""
        rows = []
        for name, (lower, upper) in self.bounds.items():
            domain = self.model.get_spec(name).domain
            rows.append((lower != domain.lower, upper != domain.upper))
        return np.array(rows, bool).reshape(self.box.shape)

    def decode(self, points: Floats) -> dict[str, Floats]:
        """Return the parameters at `points`, in both units."""
        return self.model.in_both_units(self.coordinates.decode(points))


def _compute_sensitivity_bounds(model: Model, pairs: ChoiceSet) -> tuple[float, float]:
    """Widen the default bounds, which hold at the stake, to hold for small and large pairs too."""
    lower, upper = model.specs[SENSITIVITY.name].bounds
    amounts = np.where(pairs.probabilities > 0, pairs.outcomes, np.nan)
    spans = np.nanmax(amounts, axis=(1, 2)) - np.nanmin(amounts, axis=(1, 2))
    if not (model.stake and model.has_unit(SENSITIVITY.name) and spans.any()):
        return lower, upper
    small, large = np.quantile(spans[spans > 0], _SPAN_QUANTILES, method="nearest") / model.stake
    lower /= max(1.0, float(large) / _ORDINARY_SPAN_RATIO)
    upper *= max(1.0, 1 / float(small) / _ORDINARY_SPAN_RATIO)
    return lower, upper
