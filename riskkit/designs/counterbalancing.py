"""Counterbalancing of which gamble in each pair is labelled A."""

import numpy as np

from riskkit.arrays import Bools, Floats, Ints
from riskkit.data.dominance import find_dominant_gambles
from riskkit.data.structure import PAIR_KINDS, classify_pairs

_RESTART_COUNT = 8
_MIN_IMPROVEMENT = 1e-3
_TIE_TOLERANCE = 1e-9
# The weights of the imbalances, relative to that in risk within each kind of pair.
_RISK_WEIGHT = 3
_DOMINANCE_WEIGHT = 3
_EXPECTED_VALUE_WEIGHT = 2
_PREFERENCE_WEIGHT = 2


def choose_swaps(
    x: Floats, p: Floats, preference_for_b: Floats, fixed_count: int, rng: np.random.Generator
) -> Bools:
    """Return swaps that make B the riskier, richer, preferred and dominant gamble as often as A.

    `preference_for_b` is each pair's P(B) - P(A). The first `fixed_count` pairs are not swapped.
    """
    means = (x * p).sum(axis=2)
    is_b_riskier = _compare_sides((p * (x - means[..., None]) ** 2).sum(axis=2))
    kinds = classify_pairs(x, p)
    imbalances = np.column_stack(
        [
            _RISK_WEIGHT * is_b_riskier,
            _DOMINANCE_WEIGHT * (find_dominant_gambles(x, p) @ [-1, 1]),
            _EXPECTED_VALUE_WEIGHT * _compare_sides(means),
            _PREFERENCE_WEIGHT * preference_for_b,
            *(is_b_riskier * (kinds == kind) for kind in range(len(PAIR_KINDS))),
        ]
    )
    offset = imbalances[:fixed_count].sum(axis=0)
    imbalances = imbalances[fixed_count:]
    solutions = [
        _minimize_locally(offset, imbalances, rng.choice([-1, 1], len(imbalances)))
        for _ in range(_RESTART_COUNT)
    ]
    signs = min(solutions, key=lambda signs: np.square(offset + signs @ imbalances).sum())
    return np.concatenate([np.zeros(fixed_count, bool), signs < 0])


def _compare_sides(values: Floats) -> Floats:
    """Return 1 where B's value is the larger, -1 where A's is, and 0 for a tie."""
    a, b = values.T
    return np.sign(b - a) * ~np.isclose(b, a, _TIE_TOLERANCE, 0)


def _minimize_locally(offset: Floats, imbalances: Floats, signs: Ints) -> Ints:
    """Minimize the squared total imbalance by steepest descent over one or two sign flips."""
    while signs.size:
        steps = -2 * signs[:, None] * imbalances
        products = steps @ steps.T
        single_changes = 2 * steps @ (offset + signs @ imbalances) + products.diagonal()
        changes = single_changes[:, None] + single_changes + 2 * products
        np.fill_diagonal(changes, single_changes)
        if changes.min() > -_MIN_IMPROVEMENT:
            break
        signs[np.unique(np.unravel_index(changes.argmin(), changes.shape))] *= -1
    return signs
