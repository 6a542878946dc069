"""Model-free properties of pairs of shape (pairs, 2, outcomes): their domain and their identity."""

import numpy as np

from riskkit.arrays import Floats, Ints
from riskkit.data.distinct import factorize_rows
from riskkit.data.dominance import compute_decumulative

PAIR_KINDS = ("gains", "losses", "mixed")
GAIN_PAIR, LOSS_PAIR, MIXED_PAIR = range(len(PAIR_KINDS))

_PROBABILITY_DECIMALS = 9


def classify_pairs(x: Floats, p: Floats) -> Ints:
    """Return each pair's index in PAIR_KINDS. A mixed pair holds both a gain and a loss."""
    has_gain = ((x > 0) & (p > 0)).any(axis=(1, 2))
    has_loss = ((x < 0) & (p > 0)).any(axis=(1, 2))
    return np.where(has_loss, np.where(has_gain, MIXED_PAIR, LOSS_PAIR), GAIN_PAIR)


def canonicalize_pairs(x: Floats, p: Floats) -> Floats:
    """Return a row for each pair that is invariant to sides, outcome order and split outcomes.

    A gamble is represented by its distinct amounts and its decumulative probabilities.
    """
    amounts = np.sort(np.where(p > 0, x, np.inf), axis=2) + 0.0  # turns -0 into 0
    amounts[..., 1:][amounts[..., 1:] == amounts[..., :-1]] = np.inf
    amounts.sort(axis=2)
    decumulative = compute_decumulative(x[:, :, None], p[:, :, None], amounts[..., None])
    gambles = np.concatenate([amounts, decumulative.round(_PROBABILITY_DECIMALS)], axis=2)
    differs = gambles[:, 0] != gambles[:, 1]
    a, b = gambles[np.arange(len(gambles)), :, differs.argmax(axis=1)].T  # at the first difference
    ordered = np.where((a > b)[:, None, None], gambles[:, ::-1], gambles)
    return ordered.reshape(len(gambles), 2 * gambles.shape[2])


def identify_pairs(x: Floats, p: Floats) -> Ints:
    """Return a code for each pair, shared by equivalent pairs, from 0 in order of appearance."""
    return factorize_rows(canonicalize_pairs(x, p).T)
