"""First-order stochastic dominance."""

import numpy as np

from riskkit.arrays import Bools, Floats

_PROBABILITY_TOLERANCE = 1e-12


def weakly_dominates(x: Floats, p: Floats, other_x: Floats, other_p: Floats) -> Bools:
    """Return whether gambles (x, p) reach every amount at least as often as the other gambles.

    The last axis holds a gamble's outcomes; the other axes broadcast.
    """
    dominates = np.ones(np.broadcast_shapes(x.shape[:-1], other_x.shape[:-1]), bool)
    for slot in range(other_x.shape[-1]):
        amount = other_x[..., slot, None]
        threshold = compute_decumulative(other_x, other_p, amount) - _PROBABILITY_TOLERANCE
        dominates &= compute_decumulative(x, p, amount) >= threshold
    return dominates


def compute_decumulative(x: Floats, p: Floats, amount: Floats) -> Floats:
    """Return the probability of `amount` or more."""
    return np.einsum("...k,...k->...", p, x >= amount)


def find_dominant_gambles(x: Floats, p: Floats) -> Bools:
    """Return whether A, and whether B, weakly dominates the other gamble; shape (pairs, 2)."""
    return weakly_dominates(x, p, x[:, ::-1], p[:, ::-1])


def label_dominant_gambles(x: Floats, p: Floats, neither: str = "") -> np.ndarray:
    """Return "A", "B", "equal" or `neither` for each pair."""
    return np.array([neither, "A", "B", "equal"])[find_dominant_gambles(x, p) @ [1, 2]]
