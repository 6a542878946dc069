"""Typed flags on participants' fits. The `flags` column of a table is formatted from them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum

import numpy as np
import pandas as pd

from riskkit.arrays import Bools
from riskkit.data.choices import Choices


class Flag(Enum):
    """A reason to distrust a participant's estimates. Its value is its text in a `flags` column.

    Every fit has `participant_flags`, which gives a boolean Series for each flag. The last four,
    and SEPARATED, apply to `fit` alone.

    Examples
    --------
    >>> trials = rk.designs.holt_laury().to_frame().assign(participant=1, choice=[*"AAAAABBBBB"])
    >>> fit = rk.fit(rk.expected_utility(), rk.Choices.from_frame(trials))
    >>> fit.participant_flags[rk.Flag.SEPARATED].tolist()
    [True]
    >>> [flag.name for flag in rk.Flag]  # doctest: +NORMALIZE_WHITESPACE
    ['SEPARATED', 'ONE_SIDED', 'RANDOM', 'REVERSED', 'LAPSES', 'NON_FINITE_LIKELIHOOD',
     'STEP_LIMIT', 'NO_PARAMETER']
    """

    SEPARATED = "perfectly predicted"
    ONE_SIDED = "one-sided"
    RANDOM = "random"
    REVERSED = "reversed"
    LAPSES = "lapses"
    NON_FINITE_LIKELIHOOD = "no finite likelihood"
    STEP_LIMIT = "step limit reached"
    NO_PARAMETER = "no parameter identified"


@dataclass(frozen=True, eq=False)
class ParticipantFlags:
    """Boolean arrays by participant. A missing key is false for everyone."""

    participants: pd.Index
    masks: Mapping[Flag, Bools]
    on_bound: Mapping[str, Bools] = field(default_factory=dict)  # by parameter, with its unit
    unidentified: Mapping[str, Bools] = field(default_factory=dict)  # by parameter

    def __getitem__(self, flag: Flag) -> pd.Series:
        if not isinstance(flag, Flag):
            raise TypeError(f"Index participant_flags by a member of rk.Flag; got {flag!r}.")
        return pd.Series(self.masks.get(flag, False), self.participants, bool)

    def count_on_bound(self) -> pd.Series:
        """Return each participant's number of estimates on a bound."""
        return pd.Series(sum(self.on_bound.values(), 0), self.participants, int)

    def count_unidentified(self) -> pd.Series:
        """Return the number of parameters that each participant's own pairs do not identify."""
        return pd.Series(sum(self.unidentified.values(), 0), self.participants, int)

    def to_frame(self) -> pd.DataFrame:
        """Return a boolean column for each flag that was tested, labelled with its text."""
        columns = {flag.value: self.masks[flag] for flag in Flag if flag in self.masks}
        columns |= {f"{name} on a bound": mask for name, mask in self.on_bound.items()}
        columns |= {f"{name} not identified": mask for name, mask in self.unidentified.items()}
        return pd.DataFrame(columns, self.participants)

    def format_texts(self) -> list[str]:
        table = self.to_frame()
        labels = table.columns.to_numpy()
        return ["; ".join(labels[row]) for row in table.to_numpy(bool)]


def flag_responders(data: Choices, is_at_chance: Bools, is_reversed: Bools) -> dict[Flag, Bools]:
    """Return the flags on response styles, given the results of an estimator's own tests."""
    trial_counts = np.bincount(data.person_index)
    b_counts = np.bincount(data.person_index, data.chose_b)
    return {
        Flag.ONE_SIDED: (b_counts == 0) | (b_counts == trial_counts),
        Flag.RANDOM: is_at_chance & ~is_reversed,
        Flag.REVERSED: is_reversed,
    }
