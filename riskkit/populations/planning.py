"""The population for which a study is planned."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import ndtri

from riskkit.arrays import Floats, Ints
from riskkit.data.blocks import PairBlocks
from riskkit.data.gambles import ChoiceSet
from riskkit.models.coordinates import Coordinates
from riskkit.models.model import Model, pair_with_zero
from riskkit.models.parameters import ParameterSpec, strip_unit
from riskkit.models.predictor import Predictor
from riskkit.models.preparation import prepare_model, validate_model
from riskkit.models.responses import SENSITIVITY
from riskkit.models.values import Params, validate_free_names
from riskkit.validation import validate_integer

MAX_POPULATION_SIZE = 1_000_000
_DEFAULT_POPULATION_SIZE = 200
_DIFFERENCE_STEP = 1e-4  # of a central difference, in the coordinates


def plausible_people(
    model: Model,
    stake: float,
    ranges: Mapping[str, Sequence[float]] | None = None,
    n: int = 1000,
    seed: int | None = 0,
) -> pd.DataFrame:
    """A population to plan for, when there are no earlier estimates to take it from.

    Parameters are independent and log-normal, or normal if they can be negative. By default 95% of
    participants have alpha and beta from 0.55 to 1.25, gamma and delta from 0.45 to 1.1, lam from
    0.75 to 3 and theta from 5 to 30 (1.5 to 8 under the variance standardization). These are round
    guesses.

    Parameters
    ----------
    stake : float
        A typical amount in the study. Ranges of theta and lam hold at this stake, whereas the
        table that is returned is in the amounts' own unit.
    ranges : mapping, optional
        Other 95% ranges, such as {"alpha": (0.5, 1.5)}.
    n : int
        The number of participants; at most 1,000,000.

    Examples
    --------
    >>> people = rk.plausible_people(rk.cpt(), stake=50, ranges={"lam": (1, 4)})
    >>> float(people["lam"].median().round(1))
    2.0
    """
    n = validate_integer("n", n, maximum=MAX_POPULATION_SIZE)
    validate_model(model)
    model = model.with_stake(stake)
    if model.components.utility.is_user_defined:  # the conversion of units evaluates it
        prepare_model(model, pair_with_zero(np.array([[stake]]), np.ones((1, 1))))
    intervals = {name: model.specs[name].population_range for name in model.parameters}
    for name in validate_free_names(model, ranges or {}):
        spec = model.get_spec(name)
        intervals[spec.name] = spec.validate_range((ranges or {})[name], "range", name)
        if intervals[spec.name][0] == 0 and spec.domain.lower == 0:
            raise ValueError(f"The range of {name} must start above 0.")
    rng = np.random.default_rng(seed)
    values = {
        model.get_unit_free_name(name): _sample_parameter(model.specs[name], *interval, n, rng)
        for name, interval in intervals.items()
    }
    return pd.DataFrame(model.in_both_units(values))[list(model.parameters)]


def _sample_parameter(
    spec: ParameterSpec, lower: float, upper: float, count: int, rng: np.random.Generator
) -> Floats:
    fractions = 0.5 + sample_stratified_normal(count, rng) / (2 * ndtri(0.975))
    if spec.domain.lower < 0:
        values = lower + fractions * (upper - lower)
    else:
        values = lower * (upper / lower) ** fractions
    return np.clip(values, *spec.bounds) if spec.domain.upper < np.inf else values


def sample_stratified_normal(count: int, rng: np.random.Generator) -> Floats:
    """Return evenly spaced normal quantiles in random order, so that a small sample is typical."""
    return ndtri((rng.permutation(count) + 0.5) / count)


@dataclass(frozen=True)
class Population:
    """Participants as points in the optimizer's coordinates, with theta and lam at the stake."""

    model: Model
    coordinates: Coordinates
    points: Floats

    @classmethod
    def from_params(
        cls, model: Model, pairs: ChoiceSet, params: Params | None, default_stake: float
    ) -> Population:
        """Validate `params` on `pairs`. The default is `plausible_people`."""
        validate_model(model)
        if not model.parameters:
            raise ValueError("The model has no free parameter to plan for.")
        if params is None:
            params = plausible_people(
                model, model.stake or default_stake, n=_DEFAULT_POPULATION_SIZE
            )
        prepared = prepare_model(model, pairs, params, default_stake=default_stake)
        model = prepared.model
        values = model.in_both_units(prepared.values)
        if not np.all(values.get(SENSITIVITY.name, 1)):
            raise ValueError("theta must be greater than 0: random choices carry no information.")
        links = {
            model.get_unit_free_name(name): model.specs[name].link for name in model.parameters
        }
        coordinates = Coordinates(links)
        points = coordinates.encode(values).reshape(-1, len(links))
        if not len(points):
            raise ValueError("The population has no rows.")
        return cls(model, coordinates, points)

    def get_indices(self, names: Collection[str]) -> Ints:
        """Return the coordinate of each of `names`."""
        return np.array([self.model.parameters.index(strip_unit(name)) for name in names], int)

    def get_scale_name(self, name: str) -> str:
        return "log" if self.model.get_spec(name).is_logarithmic else "plain"

    def apply_link(self, values: Mapping[str, Floats] | pd.DataFrame, name: str) -> Floats:
        """Return `values[name]` on the scale on which its errors are measured."""
        return self.model.get_spec(name).error_link.to_coordinate(values[name])

    def decode(self, points: Floats) -> dict[str, Floats]:
        """Return the parameters at `points`, in both units."""
        return self.model.in_both_units(self.coordinates.decode(points))

    def tabulate(self, points: Floats) -> pd.DataFrame:
        """Return a row for each point, in the amounts' own unit."""
        return pd.DataFrame(self.decode(points))[list(self.model.parameters)]

    def compute_contrasts(self, names: Sequence[str]) -> Floats:
        """Return each name's gradient for the delta method: (participants, names, coordinates).

        It is a unit vector where the name's errors are measured on its own coordinate.
        """
        identity = np.eye(self.points.shape[1])
        contrasts = np.tile(identity[self.get_indices(names)], (len(self.points), 1, 1))
        above = self.decode(self.points[:, None] + _DIFFERENCE_STEP * identity)
        below = self.decode(self.points[:, None] - _DIFFERENCE_STEP * identity)
        for row, name in enumerate(names):
            if self.coordinates.links.get(name) != self.model.get_spec(name).error_link:
                difference = self.apply_link(above, name) - self.apply_link(below, name)
                contrasts[:, row] = difference / (2 * _DIFFERENCE_STEP)
        return contrasts

    def subsample(self, max_count: int, rng: np.random.Generator) -> Population:
        return replace(self, points=self.points[rng.permutation(len(self.points))[:max_count]])

    def resample_points(self, count: int, rng: np.random.Generator) -> Floats:
        """Return `count` points, which cycle through the participants in random order."""
        return self.points[np.resize(rng.permutation(len(self.points)), count)]

    def with_context(self, pairs: ChoiceSet) -> Population:
        return replace(self, model=self.model.with_context(pairs))

    def create_predictor(self, blocks: PairBlocks) -> Predictor:
        return Predictor(self.model, self.coordinates, blocks)
