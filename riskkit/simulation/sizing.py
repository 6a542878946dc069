"""What the planning of trial counts and of participant counts share."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from riskkit.arrays import Ints
from riskkit.data.gambles import ChoiceSet
from riskkit.data.structure import classify_pairs
from riskkit.designs.precision import compute_precision
from riskkit.models.model import Model
from riskkit.models.parameters import strip_unit
from riskkit.models.preparation import compute_typical_stake, prepare_model
from riskkit.models.values import Params, validate_free_names
from riskkit.populations.planning import Population

MAX_TRIALS = 100_000
_SIZE_TOLERANCE = 1.03
_GROWTH_LIMITS = (0.25, 8)  # of one step of the search
# A step aims slightly past the estimated solution, so that the bracket closes from both sides.
_UNDERSHOOT = 0.98
_OVERSHOOT = 1.02
_BRACKET_QUANTILES = (0.25, 0.75)


class PlanningProblem(NamedTuple):
    population: Population
    standard_errors: dict[str, float]  # the targets' medians, on one presentation of the pairs
    notes: tuple[str, ...]


def prepare_planning(
    model: Model, pairs: ChoiceSet, params: Params | None, targets: list[str]
) -> PlanningProblem:
    """Raise ValueError if no number of presentations of `pairs` identifies one of the `targets`."""
    population = Population.from_params(model, pairs, params, compute_typical_stake(pairs))
    standardized = population.with_context(pairs)
    prepared = prepare_model(standardized.model, pairs)
    precision, _ = compute_precision(standardized, prepared, pairs)
    errors = {
        name: precision["standard_error"][name] for name in validate_free_names(model, targets)
    }
    for name, error in errors.items():
        if np.isinf(error):
            causes = [str(r) for r in prepared.restrictions if r.parameter == strip_unit(name)]
            cause = " ".join(causes) or (
                "Other values predict the same choices: the pairs are too alike, or theta is "
                "extreme."
            )
            raise ValueError(
                f"No number of trials measures {name} with these pairs. {cause} See audit."
            )
    # Without a context, a shorter study takes its standardization's constants from its own pairs.
    return PlanningProblem(population, errors, prepared.notes)


def identifies_all(model: Model, pairs: ChoiceSet, names: list[str]) -> bool:
    """Return whether a fit to `pairs` would estimate all the `names`."""
    estimated = prepare_model(model, pairs).identified_parameters
    return all(strip_unit(name) in estimated for name in names)


def shuffle_stratified(pairs: ChoiceSet, rng: np.random.Generator) -> Ints:
    """Return a random order of the rows in which every prefix has the set's mix of kinds."""
    order = rng.permutation(len(pairs))
    kinds = classify_pairs(pairs.outcomes, pairs.probabilities)[order]
    quantiles = np.empty(len(order))
    for kind, count in zip(*np.unique(kinds, return_counts=True), strict=True):
        quantiles[kinds == kind] = (np.arange(count) + 0.5) / count
    return order[np.argsort(quantiles, kind="stable")]


def take_rows(order: Ints, trial_count: int) -> Ints:
    """Return all rows as often as they fit into `trial_count`, and then a prefix of `order`."""
    repeat_count, remainder = divmod(trial_count, len(order))
    repeated = np.tile(np.arange(len(order)), repeat_count)
    return np.concatenate([repeated, np.sort(order[:remainder])])


def find_minimum_size(
    estimate_growth: Callable[[int], float], size_estimate: float, minimum: int, maximum: int
) -> int | None:
    """Return the smallest size, within 3%, at which `estimate_growth` is at most 1, or None.

    `estimate_growth` gives the factor by which a size must grow. The search is a bracketed
    fixed-point iteration.
    """
    failing = minimum - 1
    passing = maximum + 1
    while passing - failing > 1 and (passing > maximum or passing > failing * _SIZE_TOLERANCE):
        size = int(np.clip(np.rint(size_estimate), failing + 1, passing - 1))
        growth = estimate_growth(size)
        if growth <= 1:
            passing = size
        else:
            failing = size
        size_estimate = (
            size * np.clip(growth, *_GROWTH_LIMITS) * (_UNDERSHOOT if growth <= 1 else _OVERSHOOT)
        )
        if failing >= minimum and passing <= maximum:
            size_estimate = np.clip(
                size_estimate, *np.quantile([failing, passing], _BRACKET_QUANTILES)
            )
    return passing if passing <= maximum else None
