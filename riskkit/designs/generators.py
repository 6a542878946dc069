"""The choice sets of Olschewski, Sirotkin and Rieskamp (2022), and repetitions of any set."""

from collections.abc import Sequence

import numpy as np

from riskkit.arrays import Ints
from riskkit.data.gambles import ChoiceSet, validate_pairs
from riskkit.designs import samplers
from riskkit.parallel import split_range
from riskkit.validation import validate_integer

_MAX_TRIALS = 1_000_000
_SHUFFLE_BATCH_SIZE = 1_000_000  # indices
_HOLT_LAURY_CENTS = [[200, 160], [385, 10]]


def random(
    n_pairs: int = 60, *, amounts: tuple[int, int] = (1, 99), seed: int | None = None
) -> ChoiceSet:
    """Distinct pairs of two-outcome gambles, with no regard to what they can measure.

    A pair has four different integer amounts, and two different probabilities in whole percent.

    Parameters
    ----------
    n_pairs : int
        At most 100,000.
    amounts : (int, int)
        The smallest and the largest amount, from 0 to a million.

    Examples
    --------
    >>> rk.designs.random(60, seed=1)
    ChoiceSet(60 pairs, up to 2 outcomes a gamble)
    """
    return samplers.create_random_sampler(amounts).sample_choice_set(n_pairs, seed)


def no_dominance(
    n_pairs: int = 60,
    domain: str = "gains",
    *,
    amounts: tuple[int, int] = (0, 100),
    seed: int | None = None,
) -> ChoiceSet:
    """Random pairs that meet the two conditions of Rieskamp (2008).

    Neither gamble stochastically dominates the other, and their expected values differ by less
    than the size of the one nearer to zero.

    Parameters
    ----------
    n_pairs : int
        At most 100,000.
    domain : "gains", "losses" or "mixed"
        A mixed gamble has one gain and one loss.
    amounts : (int, int)
        The smallest and the largest size of a gain or a loss.

    Examples
    --------
    >>> pairs = rk.designs.no_dominance(60, domain="mixed", seed=1)
    >>> np.sign(pairs.outcomes[0])
    array([[ 1., -1.],
           [ 1., -1.]])
    """
    return samplers.create_no_dominance_sampler(domain, amounts).sample_choice_set(n_pairs, seed)


def switching(
    n_pairs: int = 60,
    *,
    alphas: tuple[float, float] = (0.2, 2.8),
    ev_bins: Sequence[float] | None = None,
    variance_bins: Sequence[float] | None = None,
    amounts: tuple[int, int] = (1, 99),
    seed: int | None = None,
) -> ChoiceSet:
    """Random pairs in which the better gamble depends on the risk preference.

    The pairs are spread evenly over every combination of the two kinds of bin, in random order.
    Each kind has at most 21 edges.

    Parameters
    ----------
    n_pairs : int
        At most 100,000.
    alphas : (float, float)
        Participants with these two exponents of power utility prefer different gambles, in every
        pair.
    ev_bins : sequence of float, optional
        Edges for the riskier gamble's expected value minus the safer one's. The default is -24 to
        24 in steps of 8.
    variance_bins : sequence of float, optional
        Edges for the difference in variance. The default is 1000, 1500, 2000. Both defaults
        stretch with the range of `amounts`. The paper does not give its bins; these reproduce the
        sensitivities that it prints.

    Examples
    --------
    >>> pairs, model = rk.designs.switching(60, seed=1), rk.expected_utility()
    >>> averse, seeking = (model.prob_b(pairs, {"alpha": a, "theta": 1}) > 0.5 for a in (0.2, 2.8))
    >>> (averse != seeking).all()
    np.True_
    """
    sampler = samplers.create_switching_sampler(alphas, ev_bins, variance_bins, amounts)
    return sampler.sample_choice_set(n_pairs, seed)


def holt_laury(scale: float = 25) -> ChoiceSet:
    """The ten rows of Holt and Laury (2002): 2.00 or 1.60 (A) against 3.85 or 0.10 (B).

    The probability of the higher amounts rises from 10% to 100%.

    Parameters
    ----------
    scale : float
        Multiplies the amounts. The default brings them to the range of the other designs.

    Examples
    --------
    >>> rk.designs.holt_laury().to_frame().head(1)
       a_x1  a_p1  a_x2  a_p2   b_x1  b_p1  b_x2  b_p2
    0  50.0   0.1  40.0   0.9  96.25   0.1   2.5   0.9
    """
    if not 0 < scale < np.inf:
        raise ValueError(f"scale must be greater than 0; got {scale!r}.")
    tenths = np.arange(1, 11)[:, None, None]
    p = np.broadcast_to(np.where([True, False], tenths, 10 - tenths) / 10, (10, 2, 2))
    return ChoiceSet(np.where(p > 0, _HOLT_LAURY_CENTS, 0) * scale / 100, p)


def repeat(
    pairs: ChoiceSet, times: int, *, n_pairs: int | None = None, seed: int | None = None
) -> ChoiceSet:
    """A set several times over, or a random subset of `n_pairs` of its distinct pairs.

    `times` multiplied by the number of pairs is at most 1,000,000.

    Examples
    --------
    >>> repeated = rk.designs.repeat(rk.designs.random(60, seed=1), 4, n_pairs=15, seed=1)
    >>> len(repeated), len(repeated.distinct()[0])
    (60, 15)
    """
    validate_pairs(pairs)
    if n_pairs is not None:
        pairs, _ = pairs.distinct()
        n_pairs = validate_subset_size(n_pairs, len(pairs))
        pairs = pairs[sample_subsets(len(pairs), 1, n_pairs, np.random.default_rng(seed))[0]]
    times = validate_integer("times", times, maximum=max(1, _MAX_TRIALS // len(pairs)))
    return pairs[np.tile(np.arange(len(pairs)), times)]


def validate_subset_size(n_pairs: int, distinct_count: int) -> int:
    if (n_pairs := validate_integer("n_pairs", n_pairs)) > distinct_count:
        raise ValueError(
            f"Cannot draw n_pairs={n_pairs:,} distinct pairs: the set has {distinct_count:,}."
        )
    return n_pairs


def sample_subsets(
    total: int, subset_count: int, subset_size: int, rng: np.random.Generator
) -> Ints:
    """Return rows of indices below `total`, each sampled without replacement."""
    indices = np.empty((subset_count, subset_size), np.int64)
    for rows in split_range(subset_count, 1 + _SHUFFLE_BATCH_SIZE // total):
        ordered = np.tile(np.arange(total), (rows.stop - rows.start, 1))
        indices[rows] = rng.permuted(ordered, axis=1)[:, :subset_size]
    return indices
