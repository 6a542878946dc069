"""Stratified rejection sampling of two-outcome pairs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from riskkit.arrays import Floats, Ints
from riskkit.data.gambles import ChoiceSet
from riskkit.data.structure import canonicalize_pairs
from riskkit.validation import validate_integer

MAX_PAIRS = 100_000
REJECTED = -1
_MAX_BATCH_SIZE = 2**15
_PROGRESS_INTERVAL = 1_000_000  # candidates between checks of the acceptance rate
_CANDIDATE_BUDGET = (
    100_000_000  # the most that the remaining pairs of a bin may be expected to take
)
_AMOUNT_ROWS = 4  # a candidate is a column of four amounts, then two percentages
_CANDIDATE_ROWS = 6


@dataclass(frozen=True)
class RejectionSampler:
    """`assign_bins` maps candidates to the index of their bin, or to REJECTED.

    It takes amounts of shape (gamble, outcome, candidates), and the first outcomes' percentages of
    shape (gamble, candidates).
    """

    amounts: tuple[int, int]
    assign_bins: Callable[[Ints, Ints], Ints]
    bin_descriptions: tuple[str, ...]
    signs: tuple[int, int] = (1, 1)  # of each gamble's two outcomes

    def sample_choice_set(self, n_pairs: int, seed: int | None) -> ChoiceSet:
        """Return one set, in which no pair occurs twice."""
        n_pairs = validate_integer("n_pairs", n_pairs, maximum=MAX_PAIRS)
        return ChoiceSet(*self.sample_sets(1, n_pairs, np.random.default_rng(seed), distinct=True))

    def sample_sets(
        self, set_count: int, pair_count: int, rng: np.random.Generator, distinct: bool = False
    ) -> tuple[Floats, Floats]:
        """Return the outcomes and probabilities of consecutive sets, each with balanced bins."""
        bin_count = len(self.bin_descriptions)
        if bin_count == 1:
            return _decode_candidates(
                self._fill_bins(np.array([set_count * pair_count]), rng, distinct)
            )
        bin_orders = rng.permuted(np.tile(np.arange(bin_count), (set_count, 1)), axis=1)
        bins = rng.permuted(bin_orders[:, np.arange(pair_count) % bin_count], axis=1).ravel()
        accepted = self._fill_bins(np.bincount(bins, minlength=bin_count), rng, distinct)
        return _decode_candidates(accepted[:, np.argsort(np.argsort(bins, kind="stable"))])

    def _fill_bins(self, quotas: Ints, rng: np.random.Generator, distinct: bool) -> Ints:
        """Return accepted candidates as columns, ordered by bin."""
        accepted: list[list[Ints]] = [[np.empty((_CANDIDATE_ROWS, 0), np.int32)] for _ in quotas]
        seen: set[bytes] = set()
        missing = quotas.copy()
        missing_at_last_check = missing.copy()
        candidate_count = 0
        batch_size = min(_MAX_BATCH_SIZE, int(quotas.sum()) * 9 // 8 + 16)  # allows for rejections
        while missing.any():
            candidates = self._sample_candidates(batch_size, rng)
            bins = self.assign_bins(*_split_candidates(candidates))
            if distinct:
                _reject_duplicates(candidates, bins, missing, seen)
            for index in np.flatnonzero(missing):
                found = candidates.compress(bins == index, axis=1)[:, : missing[index]]
                accepted[index].append(found)
                missing[index] -= found.shape[1]
            candidate_count += batch_size
            batch_size = min(_MAX_BATCH_SIZE, 2 * batch_size)
            if candidate_count >= _PROGRESS_INTERVAL:
                self._validate_progress(quotas, missing, missing_at_last_check - missing)
                candidate_count = 0
                missing_at_last_check = missing.copy()
        return np.hstack([batch for batches in accepted for batch in batches])

    def _sample_candidates(self, count: int, rng: np.random.Generator) -> Ints:
        x = rng.integers(*self.amounts, (_AMOUNT_ROWS, count), np.int32, endpoint=True)
        x *= np.array(2 * self.signs, np.int32)[:, None]
        return np.vstack([x, rng.integers(1, 100, (2, count), np.int32)])

    def _validate_progress(self, quotas: Ints, missing: Ints, accepted: Ints) -> None:
        for index in np.flatnonzero(missing * _PROGRESS_INTERVAL > accepted * _CANDIDATE_BUDGET):
            raise ValueError(
                f"Rejection sampling accepted {accepted[index]:,} of the last "
                f"{_PROGRESS_INTERVAL:,} candidates with amounts={self.amounts} and "
                f"{self.bin_descriptions[index]}. It found {quotas[index] - missing[index]:,} of "
                f"the {quotas[index]:,} distinct pairs required. Widen `amounts`, or lower n_pairs."
            )


def convert_percentages(percentages: Ints) -> Floats:
    """Return probabilities (gamble, outcome, candidates) for the first outcomes' percentages."""
    return np.stack([percentages, 100 - percentages], axis=1) / 100


def _split_candidates(candidates: Ints) -> tuple[Ints, Ints]:
    return candidates[:_AMOUNT_ROWS].reshape(2, 2, -1), candidates[_AMOUNT_ROWS:]


def _decode_candidates(candidates: Ints) -> tuple[Floats, Floats]:
    x, percentages = _split_candidates(candidates)
    outcomes = np.ascontiguousarray(x.transpose(2, 0, 1), float)
    return outcomes, np.ascontiguousarray(convert_percentages(percentages).transpose(2, 0, 1))


def _reject_duplicates(candidates: Ints, bins: Ints, missing: Ints, seen: set[bytes]) -> None:
    """In the bins that are not full, reject the candidates in `seen`, and add the others to it."""
    indices = np.flatnonzero((bins != REJECTED) & (missing[bins] > 0))
    keys = np.ascontiguousarray(canonicalize_pairs(*_decode_candidates(candidates[:, indices])))
    packed_keys = keys.view(f"V{keys.itemsize * keys.shape[1]}").ravel()
    for index, key in zip(indices.tolist(), packed_keys.tolist(), strict=True):
        if key in seen:
            bins[index] = REJECTED
        seen.add(key)
