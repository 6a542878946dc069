"""The acceptance conditions of each generated design. Arrays are as in `RejectionSampler`."""

from collections.abc import Sequence, Sized
from itertools import pairwise, product

import numpy as np

from riskkit.arrays import Bools, Floats, Ints
from riskkit.data.blocks import PairBlocks
from riskkit.data.dominance import weakly_dominates
from riskkit.designs.rejection import REJECTED, RejectionSampler, convert_percentages
from riskkit.models.coordinates import Coordinates
from riskkit.models.predictor import Predictor
from riskkit.models.presets import expected_utility
from riskkit.validation import validate_integer, validate_option

MAX_BIN_EDGES = 21
_MAX_AMOUNT = 1_000_000
_MAX_EXPONENT = 10
_DOMAIN_SIGNS = {"gains": (1, 1), "losses": (-1, -1), "mixed": (1, -1)}
# For amounts from 1 to 99. With these bins, 80% consistency takes the thetas that the paper prints.
_DEFAULT_SPAN = 98
_DEFAULT_EV_EDGES = (-24, -16, -8, 0, 8, 16, 24)
_DEFAULT_VARIANCE_EDGES = (1000, 1500, 2000)
_POWER_UTILITY_MODEL = expected_utility(fix={"theta": 1})


def create_random_sampler(amounts: tuple[int, int]) -> RejectionSampler:
    def assign_bins(x: Ints, percentages: Ints) -> Ints:
        return np.where(_are_all_different(x, percentages), 0, REJECTED)

    return RejectionSampler(
        _validate_amounts(amounts, 4), assign_bins, ("four different outcomes",)
    )


def create_no_dominance_sampler(domain: str, amounts: tuple[int, int]) -> RejectionSampler:
    validate_option("domain", domain, _DOMAIN_SIGNS)

    def assign_bins(x: Ints, percentages: Ints) -> Ints:
        means = _compute_hundredfold_means(x, percentages)
        is_accepted = np.abs(means[0] - means[1]) < np.abs(means).min(axis=0)
        if domain == "mixed":
            is_accepted &= (x != 0).all(axis=(0, 1))
        else:
            is_accepted &= (x[:, 0] != x[:, 1]).all(axis=0)
        outcomes = x[..., is_accepted].astype(float)
        probabilities = convert_percentages(percentages[:, is_accepted])
        a, b = ((outcomes[side].T, probabilities[side].T) for side in (0, 1))
        is_accepted[is_accepted] = ~(weakly_dominates(*a, *b) | weakly_dominates(*b, *a))
        return np.where(is_accepted, 0, REJECTED)

    descriptions = ("similar expected values but no dominance",)
    return RejectionSampler(
        _validate_amounts(amounts, 3), assign_bins, descriptions, _DOMAIN_SIGNS[domain]
    )


def create_switching_sampler(
    alphas: tuple[float, float],
    ev_bins: Sequence[float] | None,
    variance_bins: Sequence[float] | None,
    amounts: tuple[int, int],
) -> RejectionSampler:
    amounts = _validate_amounts(amounts, 4)
    if np.shape(alphas) != (2,) or not 0 < alphas[0] < alphas[1] <= _MAX_EXPONENT:
        raise ValueError(
            f"alphas must be (lower, upper), above 0 and at most {_MAX_EXPONENT}; got {alphas}."
        )
    span = amounts[1] - amounts[0]
    default_ev_edges = np.multiply(_DEFAULT_EV_EDGES, span / _DEFAULT_SPAN)
    default_variance_edges = np.multiply(_DEFAULT_VARIANCE_EDGES, (span / _DEFAULT_SPAN) ** 2)
    ev_edges = _resolve_edges("ev_bins", ev_bins, default_ev_edges, -span, span)
    variance_edges = _resolve_edges(
        "variance_bins", variance_bins, default_variance_edges, 0, span**2 / 4
    )

    def assign_bins(x: Ints, percentages: Ints) -> Ints:
        bins = np.full(x.shape[-1], REJECTED)
        variances = (percentages * (100 - percentages)) * np.square(x[:, 0] - x[:, 1], dtype=float)
        variance_difference = (variances[1] - variances[0]) / 100**2
        indices = np.flatnonzero(_is_within(np.abs(variance_difference), variance_edges))
        x = x.take(indices, axis=2)
        percentages = percentages.take(indices, axis=1)
        variance_difference = variance_difference[indices]
        means = _compute_hundredfold_means(x, percentages)
        premium = (means[1] - means[0]) * np.where(variance_difference < 0, -1, 1) / 100
        is_accepted = _is_within(premium, ev_edges) & _are_all_different(x, percentages)
        is_accepted[is_accepted] = _has_preference_reversal(
            x[..., is_accepted], percentages[:, is_accepted], alphas
        )
        row = np.digitize(premium[is_accepted], ev_edges) - 1
        column = np.digitize(np.abs(variance_difference[is_accepted]), variance_edges) - 1
        bins[indices[is_accepted]] = row * (len(variance_edges) - 1) + column
        return bins

    descriptions = tuple(
        f"a switch between alpha {alphas[0]:g} and {alphas[1]:g}, an expected-value difference "
        f"from {ev[0]:g} to {ev[1]:g} and a variance difference from {var[0]:g} to {var[1]:g}"
        for ev, var in product(pairwise(ev_edges), pairwise(variance_edges))
    )
    return RejectionSampler(amounts, assign_bins, descriptions)


def _has_preference_reversal(x: Ints, percentages: Ints, alphas: tuple[float, float]) -> Bools:
    if not x.size:
        return np.zeros(0, bool)
    outcomes = x.transpose(2, 0, 1) / x.max()
    blocks = PairBlocks.from_arrays(outcomes, convert_percentages(percentages).transpose(2, 0, 1))
    predictor = Predictor(_POWER_UTILITY_MODEL, Coordinates.from_names(["alpha"]), blocks)
    return predictor.predict(np.reshape(alphas, (2, 1))).linear_predictor.prod(axis=0) < 0


def _compute_hundredfold_means(x: Ints, percentages: Ints) -> Ints:
    """Return 100 times each expected value: integers compare exactly."""
    return percentages * x[:, 0] + (100 - percentages) * x[:, 1]


def _are_all_different(x: Ints, percentages: Ints) -> Bools:
    (a, b), (c, d) = x
    amounts_differ = (a != b) & (a != c) & (a != d) & (b != c) & (b != d) & (c != d)
    return amounts_differ & (percentages[0] != percentages[1])


def _is_within(values: Floats, edges: Floats) -> Bools:
    return (values >= edges[0]) & (values < edges[-1])


def _validate_amounts(amounts: tuple[int, int], min_count: int) -> tuple[int, int]:
    if np.shape(amounts) != (2,):
        raise ValueError(f"amounts must be (smallest, largest); got {amounts!r}.")
    lower, upper = (validate_integer("Each bound of amounts", x, 0, _MAX_AMOUNT) for x in amounts)
    if upper - lower + 1 < min_count:
        raise ValueError(
            f"This design needs at least {min_count} different amounts; got {amounts}."
        )
    return lower, upper


def _resolve_edges(
    name: str, given: Sequence[float] | None, default: Floats, minimum: float, maximum: float
) -> Floats:
    if isinstance(given, Sized) and len(given) > MAX_BIN_EDGES:
        raise ValueError(f"{name} must be 2 to {MAX_BIN_EDGES} edges; got {len(given):,}.")
    edges = default if given is None else np.asarray(given, float)
    if edges.ndim != 1 or len(edges) < 2 or not (np.diff(edges) > 0).all():
        raise ValueError(f"{name} must be 2 to {MAX_BIN_EDGES} increasing edges; got {given}.")
    for lower, upper in pairwise(edges):
        if lower >= maximum or upper <= minimum:
            raise ValueError(
                f"The bin from {lower:g} to {upper:g} in {name} is impossible: with these amounts "
                f"the difference lies between {minimum:g} and {maximum:g}."
            )
    return edges
