"""An initial design that satisfies every constraint, or the reason why there is none."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from riskkit.arrays import Ints
from riskkit.data.dominance import find_dominant_gambles
from riskkit.data.structure import PAIR_KINDS, classify_pairs, identify_pairs
from riskkit.designs.candidates import Candidates
from riskkit.validation import validate_integer

_NOT_A_CATCH_TRIAL = -1
# A catch trial is fully obvious once its gap reaches the largest amount divided by this.
_OBVIOUS_GAP_DIVISOR = 3


class InitialDesign(NamedTuple):
    design: Candidates  # kept pairs, then catch trials, then exchangeable pairs
    exchangeable: Ints  # rows of the design
    replacements: Candidates  # pairs that may replace an exchangeable one


def create_initial_design(
    n_pairs: int,
    kept: Candidates,
    candidates: Candidates,
    mix: Mapping[str, int] | None,
    n_catch: int | None,
    source_description: str,
    rng: np.random.Generator,
) -> InitialDesign:
    _validate_kept(n_pairs, kept)
    catch_count = 0 if n_catch is None else _count_missing_catch_trials(n_pairs, kept, n_catch)
    candidates = candidates.deduplicate(kept)
    candidates = candidates.take(rng.permutation(candidates.size))
    dominant_counts = find_dominant_gambles(candidates.x, candidates.p).sum(axis=1)
    is_undominated = dominant_counts == 0
    if mix is None:
        kinds = np.zeros(candidates.size, int)
        quotas = np.array([n_pairs - kept.size])
        labels = [""]
    else:
        kinds = classify_pairs(candidates.x, candidates.p)
        quotas = _compute_quotas(mix, n_pairs, kept)
        labels = [f" of the kind {name!r}" for name in PAIR_KINDS]
    deficits = quotas - np.bincount(kinds[is_undominated], minlength=len(quotas))
    catch_kinds = np.where(dominant_counts == 1, kinds, _NOT_A_CATCH_TRIAL)
    catch_rows = _rank_catch_trials(candidates, catch_kinds, quotas, deficits)[:catch_count]
    if len(catch_rows) < catch_count:
        raise ValueError(
            f"n_catch needs {catch_count} more pairs with a dominant gamble, but "
            f"{source_description} gives {len(catch_rows)} that fit the design."
        )
    quotas = quotas - np.bincount(kinds[catch_rows], minlength=len(quotas))
    rows = [catch_rows]
    for kind, (quota, label) in enumerate(zip(quotas, labels, strict=True)):
        available = np.flatnonzero(is_undominated & (kinds == kind))
        if len(available) < quota:
            raise ValueError(
                f"The design needs {quota:,} more pairs{label}, distinct and without dominance, "
                f"but {source_description} gives {len(available):,}."
            )
        rows.append(available[:quota])
    return InitialDesign(
        design=kept.concatenate(candidates.take(np.concatenate(rows))),
        exchangeable=np.arange(kept.size + catch_count, n_pairs),
        replacements=candidates.take(is_undominated & (quotas[kinds] > 0)),
    )


def _validate_kept(n_pairs: int, kept: Candidates) -> None:
    if kept.size > n_pairs:
        raise ValueError(f"keep holds {kept.size:,} pairs, more than n_pairs={n_pairs:,}.")
    identities = identify_pairs(kept.x, kept.p)
    if (duplicates := np.flatnonzero(identities != np.arange(kept.size))).size:
        raise ValueError(
            f"Row {duplicates[0]} of keep repeats row {identities[duplicates[0]]} (counting from "
            "0), but a design has no repeats. Use designs.repeat on the finished design."
        )


def _count_missing_catch_trials(n_pairs: int, kept: Candidates, n_catch: int) -> int:
    dominated = np.flatnonzero(find_dominant_gambles(kept.x, kept.p).sum(axis=1) == 1)
    missing = validate_integer("n_catch", n_catch, 0) - len(dominated)
    if missing < 0:
        raise ValueError(
            f"n_catch={n_catch} conflicts with keep, which holds {len(dominated)} with a dominant "
            f"gamble (the first is row {dominated[0]}, counting from 0)."
        )
    if kept.size + missing > n_pairs:
        raise ValueError(
            f"n_catch={n_catch} and {kept.size:,} kept pairs don't fit in n_pairs={n_pairs:,}."
        )
    return missing


def _compute_quotas(mix: Mapping[str, int], n_pairs: int, kept: Candidates) -> Ints:
    """Return the number of pairs of each kind to add to the kept ones."""
    if not isinstance(mix, Mapping) or not set(mix) <= set(PAIR_KINDS):
        raise ValueError(
            f"mix must map any of {', '.join(PAIR_KINDS)} to numbers of pairs; got {mix!r}."
        )
    totals = np.array([validate_integer(f"mix[{k!r}]", mix.get(k, 0), 0) for k in PAIR_KINDS])
    if totals.sum() != n_pairs:
        raise ValueError(f"mix adds up to {totals.sum():,} pairs, but n_pairs is {n_pairs:,}.")
    kept_counts = np.bincount(classify_pairs(kept.x, kept.p), minlength=len(PAIR_KINDS))
    for kind in np.flatnonzero(kept_counts > totals):
        raise ValueError(
            f"keep holds {kept_counts[kind]} pairs of the kind {PAIR_KINDS[kind]!r}, but mix "
            f"allows {totals[kind]}."
        )
    return totals - kept_counts


def _rank_catch_trials(candidates: Candidates, kinds: Ints, quotas: Ints, deficits: Ints) -> Ints:
    """Return the rows of the most obvious catch trials, interleaving kinds in proportion to quotas.

    A kind that lacks `deficits` undominated pairs comes first with that many.
    """
    x = candidates.x
    minima = np.where(candidates.p > 0, x, np.inf).min(axis=2)
    maxima = np.where(candidates.p > 0, x, -np.inf).max(axis=2)
    gaps = (minima - maxima[:, ::-1]).max(axis=1)  # the better's worst over the other's best
    obvious_gap = np.abs(x).max(initial=0) / _OBVIOUS_GAP_DIVISOR
    order = np.argsort(-np.minimum(gaps, obvious_gap), kind="stable")
    queues = []
    priorities = []
    for kind, (quota, deficit) in enumerate(zip(quotas, deficits, strict=True)):
        queue = order[kinds[order] == kind][:quota]
        ranks = np.arange(len(queue))
        queues.append(queue)
        priorities.append(np.where(ranks < deficit, -1, ranks / max(quota, 1)))
    return np.concatenate(queues)[np.argsort(np.concatenate(priorities), kind="stable")]
