"""A point-exchange algorithm (Cook and Nachtsheim, 1980), with random mutations as candidates."""

from functools import partial
from math import ceil

import numpy as np

from riskkit.arrays import Ints
from riskkit.data.dominance import find_dominant_gambles
from riskkit.data.structure import classify_pairs, identify_pairs
from riskkit.designs.candidates import Candidates, CandidateSource
from riskkit.designs.constraints import InitialDesign
from riskkit.designs.criterion import DesignCriterion, update_covariances
from riskkit.parallel import map_threads, split_range

_ROUND_COUNT = 30
_ROWS_PER_STEP = 60
_MUTATIONS_PER_ROW = 40
_REPLACEMENT_SAMPLE_SIZE = 600
_REPLACEMENT_SAMPLE_SIZE_WITHOUT_MUTATIONS = 3000
_TOP_CANDIDATE_COUNT = 200  # the best unused candidates
_TOP_SAMPLE_SIZE = 16  # of those, the number tried in each row
_BATCH_SIZE = 256  # pairs, so that a thread's arrays stay in the cache
_NO_PARENT = -1


def improve_design(
    initial: InitialDesign,
    preserves_kinds: bool,
    source: CandidateSource,
    criterion: DesignCriterion,
    rng: np.random.Generator,
) -> Candidates:
    design, exchangeable, replacements = initial
    for _ in range(_ROUND_COUNT if exchangeable.size else 0):
        order = rng.permutation(exchangeable)
        for rows in np.array_split(order, ceil(len(order) / _ROWS_PER_STEP)):
            mutations, parents = source.mutate(design.codes[rows], _MUTATIONS_PER_ROW, rng)
            is_allowed = ~find_dominant_gambles(mutations.x, mutations.p).any(axis=1)
            size = (
                _REPLACEMENT_SAMPLE_SIZE
                if parents.size
                else _REPLACEMENT_SAMPLE_SIZE_WITHOUT_MUTATIONS
            )
            sample = replacements.take(
                rng.choice(replacements.size, min(replacements.size, size), replace=False)
            )
            candidates = mutations.take(is_allowed).concatenate(sample)
            parent_rows = np.concatenate(
                [rows[parents[is_allowed]], np.full(sample.size, _NO_PARENT)]
            )
            criterion = criterion.with_context(design, candidates)
            design = _exchange_rows(
                design, rows, candidates, parent_rows, preserves_kinds, criterion, rng
            )
    return design


def _exchange_rows(
    design: Candidates,
    rows: Ints,
    candidates: Candidates,
    parent_rows: Ints,
    preserves_kinds: bool,
    criterion: DesignCriterion,
    rng: np.random.Generator,
) -> Candidates:
    """Replace each of `rows` by the best of itself, its mutations, and top-ranked pairs."""
    pairs = design.concatenate(candidates)
    parent_rows = np.concatenate([np.full(design.size, _NO_PARENT), parent_rows])
    identities = identify_pairs(pairs.x, pairs.p)
    kinds = classify_pairs(pairs.x, pairs.p) if preserves_kinds else np.zeros(pairs.size, int)
    factors = criterion.compute_information_factors(pairs)
    selection = np.arange(design.size)
    is_used = np.zeros(pairs.size, bool)  # by identity
    is_used[identities[selection]] = True
    covariances = criterion.compute_covariances(factors[: design.size])
    batches = (factors[batch] for batch in split_range(pairs.size, _BATCH_SIZE))
    scores = map_threads(partial(criterion.evaluate_additions, covariances), batches)
    ranking = np.argsort(np.concatenate(list(scores)), kind="stable")
    for row in rows:
        is_eligible = ~is_used[identities] & (kinds == kinds[row])
        top_candidates = ranking[is_eligible[ranking]][:_TOP_CANDIDATE_COUNT]
        ranks = (len(top_candidates) * rng.random(_TOP_SAMPLE_SIZE) ** 2).astype(
            int
        )  # favours the best
        sample = top_candidates[np.unique(ranks)[: len(top_candidates)]]
        options = np.concatenate(
            [[row], np.flatnonzero(is_eligible & (parent_rows == row)), sample]
        )
        covariances = update_covariances(covariances, factors[row], -1)
        best = options[criterion.evaluate_additions(covariances, factors[options]).argmin()]
        covariances = update_covariances(covariances, factors[best], 1)
        selection[row] = best
        is_used[identities[row]] = False
        is_used[identities[best]] = True
    return pairs.take(selection)
