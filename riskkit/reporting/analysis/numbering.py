"""Pair numbers that do not depend on the order or the side in which trials were shown."""

import numpy as np
import pandas as pd

from riskkit.arrays import Ints
from riskkit.data.choices import Choices
from riskkit.data.structure import canonicalize_pairs
from riskkit.readers.table import deduplicate_names
from riskkit.reporting.study.trials import UNLISTED, TrialList

PAIR_COLUMN = "pair"
_REPLACED_COLUMN = "pair_in_data"


def number_pairs(choices: Choices, trial_list: TrialList | None) -> pd.Series:
    """Return each trial's pair number.

    It is the number in `trial_list`; without one, the data's own label if that identifies the pair.
    Other pairs are numbered in the order of their amounts, after the listed ones.
    """
    canonical = canonicalize_pairs(choices.pairs.outcomes, choices.pairs.probabilities)
    _, ranks = np.unique(canonical, axis=0, return_inverse=True)
    labels = choices.to_frame().get(PAIR_COLUMN)
    if trial_list is None:
        trial_ranks = pd.Series(ranks[choices.pair_index])
        if labels is not None and _identifies_pairs(labels, trial_ranks):
            return labels
        return trial_ranks + 1

    rows = trial_list.find_rows(choices.pairs)
    is_unlisted = rows == UNLISTED
    if is_unlisted.all():
        raise ValueError(
            f"None of the data's {len(rows):,} pairs is in the study file. Check that study and "
            "data belong together, and that the amounts are in the same unit."
        )
    numbers = trial_list.numbers[rows]
    _, unlisted_ranks = np.unique(ranks[is_unlisted], return_inverse=True)
    numbers[is_unlisted] = trial_list.numbers.max() + 1 + unlisted_ranks
    if labels is not None and _agrees_with_list(labels, rows[choices.pair_index], trial_list):
        return labels.astype(np.int64)  # distinguishes a pair that is listed under two numbers
    return pd.Series(numbers[choices.pair_index])


def add_pair_numbers(trials: pd.DataFrame, numbers: pd.Series) -> pd.DataFrame:
    """Return `trials` with the column `pair`. One with other values is kept as `pair_in_data`."""
    if PAIR_COLUMN in trials and not trials[PAIR_COLUMN].astype(str).equals(numbers.astype(str)):
        (name,) = deduplicate_names([_REPLACED_COLUMN], list(trials.columns))
        trials = trials.rename(columns={PAIR_COLUMN: name})
    return trials.assign(**{PAIR_COLUMN: numbers})


def _identifies_pairs(labels: pd.Series, identities: pd.Series) -> bool:
    return bool(labels.notna().all() and identities.groupby(labels).nunique().max() == 1)


def _agrees_with_list(labels: pd.Series, rows: Ints, trial_list: TrialList) -> bool:
    """Return whether each label is a number under which `trial_list` has the trial's pair."""
    listed = set(zip(trial_list.numbers, trial_list.find_rows(trial_list.pairs), strict=True))
    numbers = pd.to_numeric(labels.astype(object), errors="coerce")
    return set(zip(numbers, rows, strict=True)) <= listed
