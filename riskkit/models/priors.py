"""Prior distributions, and the prior of one parameter in a hierarchical model."""

from dataclasses import dataclass

import numpy as np

from riskkit.arrays import Floats
from riskkit.kernels.hierarchy import PRIOR_FAMILIES
from riskkit.models.coordinates import Link
from riskkit.validation import validate_option


@dataclass(frozen=True)
class Distribution:
    """The result of `normal`, `half_normal` or `uniform`."""

    family: str
    a: float  # the location, or the lower bound
    b: float  # the scale, or the upper bound

    def __post_init__(self) -> None:
        validate_option("family", self.family, PRIOR_FAMILIES)
        width = self.b - self.a if self.family == "uniform" else self.b
        if not (np.isfinite(self.a) and 0 < width < np.inf):
            raise ValueError(f"{self!r} is not a distribution: it needs a finite, positive width.")

    def draw(self, rng: np.random.Generator, size: int | tuple[int, ...]) -> Floats:
        match self.family:
            case "normal":
                return rng.normal(self.a, self.b, size)
            case "half_normal":
                return np.abs(rng.normal(self.a, self.b, size))
            case "uniform":
                return rng.uniform(self.a, self.b, size)
        raise NotImplementedError(self.family)

    def compute_log_density(self, x: Floats) -> Floats:
        """Return the log density, up to a constant."""
        match self.family:
            case "normal":
                return -0.5 * ((x - self.a) / self.b) ** 2
            case "half_normal":
                return np.where(x > 0, -0.5 * (x / self.b) ** 2, -np.inf)
            case "uniform":
                return np.where((x > self.a) & (x < self.b), 0.0, -np.inf)
        raise NotImplementedError(self.family)

    def __repr__(self) -> str:
        numbers = [self.b] if self.family == "half_normal" else [self.a, self.b]
        return f"{self.family}({', '.join(f'{number:.3g}' for number in numbers)})"


def normal(mean: float, sd: float) -> Distribution:
    """A normal prior for a population mean.

    Examples
    --------
    >>> rk.priors.normal(0, 0.5)
    normal(0, 0.5)
    """
    return Distribution("normal", mean, sd)


def half_normal(sd: float) -> Distribution:
    """A half-normal prior for a population SD.

    Examples
    --------
    >>> rk.priors.half_normal(1)
    half_normal(1)
    """
    return Distribution("half_normal", 0.0, sd)


def uniform(lower: float, upper: float) -> Distribution:
    """A uniform prior for a population mean or SD.

    Examples
    --------
    >>> rk.priors.uniform(0, 10)
    uniform(0, 10)
    """
    return Distribution("uniform", lower, upper)


@dataclass(frozen=True)
class Prior:
    """One parameter's prior. On the link's scale, participants are normally distributed.

    Parameters
    ----------
    link : Link
    mean, spread : Distribution
        The priors of the population's mean and standard deviation.
    effect : float
        The standard deviation of the normal prior on a condition's, group's or covariate's effect,
        and of the half-normal prior on how much a condition's effect varies between participants.

    Examples
    --------
    >>> from riskkit.priors import Link, Prior, half_normal, normal
    >>> Prior(Link("log"), mean=normal(0.7, 0.3), spread=half_normal(0.5)).spread
    half_normal(0.5)
    """

    link: Link
    mean: Distribution
    spread: Distribution
    effect: float = 0.5

    def __post_init__(self) -> None:
        if self.mean.family == "half_normal":
            raise ValueError("mean must be normal or uniform; use the link to bound it.")
        if self.spread.family == "normal" or self.spread.a < 0:
            raise ValueError(f"spread must exclude negative values; got {self.spread!r}.")
        if not 0 < self.effect < np.inf:
            raise ValueError(f"effect must be positive and finite; got {self.effect}.")
