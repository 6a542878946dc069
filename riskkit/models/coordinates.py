"""Link functions: the scales on which parameters are optimized and sampled."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from riskkit.arrays import Floats
from riskkit.validation import validate_option


class _Transform(NamedTuple):
    """Functions of an array, a lower bound and an upper bound."""

    to_parameter: Callable[[Floats, float, float], Floats]
    to_coordinate: Callable[[Floats, float, float], Floats]


_TRANSFORMS = {
    "identity": _Transform(lambda x, lower, upper: x, lambda value, lower, upper: value),
    "affine": _Transform(
        lambda x, lower, upper: lower + (upper - lower) * x,
        lambda value, lower, upper: (value - lower) / (upper - lower),
    ),
    "log": _Transform(
        lambda x, lower, upper: lower + np.exp(x),
        lambda value, lower, upper: np.log(value - lower),
    ),
    "probit": _Transform(
        lambda x, lower, upper: lower + (upper - lower) * ndtr(x),
        lambda value, lower, upper: ndtri((value - lower) / (upper - lower)),
    ),
}


@dataclass(frozen=True)
class Link:
    """A parameter as a function of an unbounded coordinate x.

    "identity" is x, "affine" is lower + (upper - lower) x, "log" is lower + exp(x), and "probit" is
    lower + (upper - lower) Φ(x).

    Examples
    --------
    >>> float(rk.priors.Link("probit", 0, 2).to_parameter(0))
    1.0
    """

    kind: str = "identity"
    lower: float = 0.0
    upper: float = 1.0

    def __post_init__(self) -> None:
        validate_option("link", self.kind, _TRANSFORMS)
        if self.kind in ("affine", "probit") and not self.lower < self.upper:
            raise ValueError(
                f"The {self.kind} link needs lower < upper; got {self.lower}, {self.upper}."
            )

    def to_parameter(self, x: ArrayLike) -> Floats:
        return _TRANSFORMS[self.kind].to_parameter(np.asarray(x, float), self.lower, self.upper)

    def to_coordinate(self, value: ArrayLike) -> Floats:
        transform = _TRANSFORMS[self.kind]
        return transform.to_coordinate(np.asarray(value, float), self.lower, self.upper)


@dataclass(frozen=True)
class Coordinates:
    """The free parameters in order, with their links. A name includes its unit suffix."""

    links: Mapping[str, Link]

    @classmethod
    def from_names(cls, names: Iterable[str]) -> Coordinates:
        """Return coordinates that equal the parameters."""
        return cls(dict.fromkeys(names, Link()))

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.links)

    def encode(self, values: Mapping[str, ArrayLike]) -> Floats:
        """Return points of shape (..., coordinates) for parameter values."""
        columns = [link.to_coordinate(values[name]) for name, link in self.links.items()]
        return np.stack(np.broadcast_arrays(*columns), axis=-1) if columns else np.empty(0)

    def decode(self, points: Floats) -> dict[str, Floats]:
        """Return parameter values for points of shape (..., coordinates)."""
        links = enumerate(self.links.items())
        return {name: link.to_parameter(points[..., j]) for j, (name, link) in links}
