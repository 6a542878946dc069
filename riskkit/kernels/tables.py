"""Gambles as sums of terms over lookup tables of their distinct amounts and probabilities.

A block is a list of pairs that are valued together, such as one participant's. Each outcome is a
term (weights[upper] - weights[lower]) * utilities[amount], where the tables are filled once for
each parameter vector. Terms of gamble A are negated, so a pair's terms sum to V(B) - V(A).
A segment is the gains, or the losses, of one block: its index is 2 * block + sign.
"""

from typing import NamedTuple

import numpy as np

from riskkit.arrays import Floats, Ints
from riskkit.kernels.jit import as_kernel_array, inline, kernel

GAINS, LOSSES = range(2)
RANK_DEPENDENT, SEPARABLE, UNWEIGHTED = range(3)  # how decision weights follow from probabilities
UPPER_ROW, LOWER_ROW, AMOUNT_ROW = range(3)  # columns of Tables.terms
A_START, B_START, B_END = range(3)  # the last axis of Tables.term_offsets
# Rows of the utility table. LOSS_UNIT_ROW holds the factor that converts losses to the unit of
# gains.
ZERO_AMOUNT_ROW, LOSS_UNIT_ROW, FIRST_AMOUNT_ROW = range(3)
IMPOSSIBLE_ROW, CERTAIN_ROW, FIRST_PROBABILITY_ROW = range(3)  # rows of the weight table

_FIBONACCI_MULTIPLIER = 0x9E3779B97F4A7C15  # 2**64 / golden ratio, for multiplicative hashing
_BUCKETS_PER_OUTCOME = 4


class Tables(NamedTuple):
    pair_offsets: Ints  # (blocks + 1,) the index of each block's first pair
    amount_offsets: Ints  # (segments + 1,) the index of each segment's first amount
    probability_offsets: Ints  # (segments + 1,)
    log_amounts: Floats
    log_probabilities: Floats  # (probabilities, 2) log p and log(1 - p), which fill two table rows
    term_offsets: Ints  # (pairs, signs, 3)
    terms: Ints  # (terms, 3)
    term_probabilities: Floats  # (terms,) unweighted, and negated for gamble A
    context_pair_count: int  # pairs at each block's end that only set the range of utilities


class _HashSet(NamedTuple):
    """The distinct values of each segment, found by open addressing with linear probing."""

    offsets: Ints  # (segments + 1,)
    values: Floats
    buckets: Ints  # indices into `values`; the length is a power of two


def build_tables(
    outcomes: Floats,
    probabilities: Floats,
    pair_offsets: Ints,
    weighting_scheme: int,
    context_pair_count: int = 0,
) -> tuple[Tables, Floats, Floats]:
    """Return the tables, and their distinct absolute amounts and probabilities (at most 0.5).

    `outcomes` and `probabilities` have shape (pairs, 2, outcomes).
    """
    pair_offsets = np.asarray(pair_offsets, np.int64)
    max_block_outcomes = int(np.diff(pair_offsets).max()) * outcomes[0].size
    bucket_count = 1 << (_BUCKETS_PER_OUTCOME * max_block_outcomes).bit_length()
    amount_set, probability_set = (
        _HashSet(
            offsets=np.zeros(2 * len(pair_offsets) - 1, np.int64),
            values=np.empty(capacity),
            buckets=np.full(bucket_count, -1, np.int64),
        )
        for capacity in (outcomes.size, 2 * outcomes.size)
    )
    term_offsets = np.empty((len(outcomes), 2, 3), np.uint32)
    terms = np.empty((outcomes.size, 3), np.uint32)
    term_probabilities = np.empty(outcomes.size)
    _fill_terms(
        as_kernel_array(outcomes),
        as_kernel_array(probabilities),
        pair_offsets,
        weighting_scheme,
        amount_set,
        probability_set,
        term_offsets,
        terms,
        term_probabilities,
    )
    amounts = amount_set.values[: amount_set.offsets[-1]]
    tails = probability_set.values[: probability_set.offsets[-1]]
    tables = Tables(
        pair_offsets=pair_offsets,
        amount_offsets=amount_set.offsets,
        probability_offsets=probability_set.offsets,
        log_amounts=np.log(amounts),
        log_probabilities=np.column_stack([np.log(tails), np.log1p(-tails)]),
        term_offsets=term_offsets,
        terms=terms,
        term_probabilities=term_probabilities,
        context_pair_count=context_pair_count,
    )
    return tables, amounts, tails


@inline
def _find_or_insert(hash_set: _HashSet, segment: int, value: float) -> int:
    """Return the index of `value` in `segment`, counted from the start of the segment's block."""
    offsets, values, buckets = hash_set
    bits = np.float64(value).view(np.uint64)
    folded = bits ^ (bits >> np.uint64(32))
    bucket = np.int64((folded * np.uint64(_FIBONACCI_MULTIPLIER)) >> np.uint64(33))
    while True:
        bucket = (bucket + 1) & (len(buckets) - 1)
        if buckets[bucket] < offsets[segment]:  # empty, or stale from an earlier segment
            buckets[bucket] = offsets[segment + 1]
            values[buckets[bucket]] = value
            offsets[segment + 1] += 1
        if values[buckets[bucket]] == value:
            return buckets[bucket] - offsets[segment - segment % 2]


@inline
def _find_weight_row(probability_set: _HashSet, segment: int, p: float, q: float) -> int:
    # The complement q is summed from the other outcomes: 1 - p would miss 0 by a rounding error,
    # where a weighting function has an infinite slope.
    if p == 0:
        return IMPOSSIBLE_ROW
    if q == 0:
        return CERTAIN_ROW
    index = _find_or_insert(probability_set, segment, min(p, q) / (p + q))
    return FIRST_PROBABILITY_ROW + 2 * index + (p > q)


@inline
def _partition_probability(
    x: Floats, p: Floats, k: int, direction: float, weighting_scheme: int
) -> tuple[float, float, float]:
    """Return the probabilities of outcomes more extreme than x[k], equal to it, and the rest."""
    is_ranked = weighting_scheme == RANK_DEPENDENT
    more_extreme = equal = remainder = 0.0
    for j in range(len(x)):
        if j == k or (is_ranked and x[j] == x[k]):
            if j < k and p[j] > 0:  # equal outcomes form one term, at the first of them
                return 0.0, 0.0, 0.0
            equal += p[j]
        elif is_ranked and direction * x[j] > direction * x[k]:
            more_extreme += p[j]
        else:
            remainder += p[j]
    return more_extreme, equal, remainder


@kernel
def _fill_terms(
    outcomes: Floats,
    probabilities: Floats,
    pair_offsets: Ints,
    weighting_scheme: int,
    amount_set: _HashSet,
    probability_set: _HashSet,
    term_offsets: Ints,
    terms: Ints,
    term_probabilities: Floats,
) -> None:
    term = 0
    for segment in range(2 * (len(pair_offsets) - 1)):
        block, sign = divmod(segment, 2)
        direction = 1.0 if sign == GAINS else -1.0
        # A zero outcome adds no value, but it contributes to the variance of utility.
        keeps_zeros = sign == GAINS and weighting_scheme == UNWEIGHTED
        amount_set.offsets[segment + 1] = amount_set.offsets[segment]
        probability_set.offsets[segment + 1] = probability_set.offsets[segment]
        for pair in range(pair_offsets[block], pair_offsets[block + 1]):
            for side in range(2):
                term_offsets[pair, sign, side] = term
                x = outcomes[pair, side]
                p = probabilities[pair, side]
                for k in range(len(x)):
                    amount = direction * x[k]
                    if p[k] == 0 or amount < 0 or (amount == 0 and not keeps_zeros):
                        continue
                    parts = _partition_probability(x, p, k, direction, weighting_scheme)
                    extreme, equal, rest = parts
                    if equal == 0:
                        continue
                    if weighting_scheme != UNWEIGHTED:
                        upper = _find_weight_row(probability_set, segment, extreme + equal, rest)
                        lower = _find_weight_row(probability_set, segment, extreme, equal + rest)
                        terms[term, UPPER_ROW] = upper if side else lower  # swapped to negate A
                        terms[term, LOWER_ROW] = lower if side else upper
                    terms[term, AMOUNT_ROW] = ZERO_AMOUNT_ROW
                    if amount:
                        index = _find_or_insert(amount_set, segment, amount)
                        terms[term, AMOUNT_ROW] = FIRST_AMOUNT_ROW + index
                    term_probabilities[term] = (2 * side - 1) * equal / (extreme + equal + rest)
                    term += 1
            term_offsets[pair, sign, B_END] = term
