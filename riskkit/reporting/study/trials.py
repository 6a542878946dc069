"""A study's trial list: its pairs, their numbers, and which are catch trials."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from riskkit.arrays import Bools, Ints
from riskkit.data.dominance import find_dominant_gambles
from riskkit.data.gambles import ChoiceSet
from riskkit.data.structure import identify_pairs

UNLISTED = -1


@dataclass(frozen=True, eq=False)
class TrialList:
    """A row for each trial. The repetitions of a pair share its number."""

    pairs: ChoiceSet
    numbers: Ints

    @classmethod
    def from_pairs(cls, pairs: ChoiceSet) -> Self:
        return cls(pairs, np.arange(1, len(pairs) + 1))

    def __len__(self) -> int:
        return len(self.pairs)

    @property
    def is_catch(self) -> Bools:
        return find_catch_pairs(self.pairs)

    @property
    def catch_count(self) -> int:
        return int(self.is_catch.sum())

    @property
    def fitted_pairs(self) -> ChoiceSet:
        """The trials that the planned fits use: all but the catch trials."""
        if self.is_catch.all():
            raise ValueError("Every pair has a dominant gamble, so none measures a preference.")
        return self.pairs[~self.is_catch]

    def select_fitted_rows(self, fitted_rows: Ints) -> Self:
        """Return the `fitted_rows` of `fitted_pairs`, and each catch trial once."""
        rows = np.flatnonzero(~self.is_catch)[fitted_rows]
        rows = np.sort(np.concatenate([rows, np.flatnonzero(self.is_catch)]))
        return type(self)(self.pairs[rows], self.numbers[rows])

    def find_rows(self, pairs: ChoiceSet) -> Ints:
        """Return each pair's first row, or UNLISTED. Sides and outcome order are ignored."""
        combined = ChoiceSet.concat([self.pairs, pairs])
        identities = identify_pairs(combined.outcomes, combined.probabilities)
        _, first_rows = np.unique(identities, return_index=True)
        rows = first_rows[identities[len(self) :]]
        return np.where(rows < len(self), rows, UNLISTED)


def find_catch_pairs(pairs: ChoiceSet) -> Bools:
    """Return whether exactly one gamble of each pair is stochastically dominant."""
    return find_dominant_gambles(pairs.outcomes, pairs.probabilities).sum(axis=1) == 1
