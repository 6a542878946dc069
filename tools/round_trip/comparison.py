"""Compare the trials that were read with the simulated trials."""

from collections import Counter
from typing import NamedTuple

import riskkit as rk


class Trial(NamedTuple):
    participant: str
    amounts: tuple[float, ...]
    probabilities: tuple[float, ...]
    chose_b: bool


class TrialMismatchError(Exception):
    """The trials that were read differ from the simulated trials."""


def list_trials(choices: rk.Choices) -> list[Trial]:
    pairs = choices.pairs[choices.pair_index]
    participants = choices.participants[choices.person_index]
    amounts = map(tuple, pairs.outcomes.reshape(len(pairs), -1).tolist())
    probabilities = map(tuple, pairs.probabilities.reshape(len(pairs), -1).tolist())
    chose_b = choices.chose_b.tolist()
    return list(map(Trial, participants, amounts, probabilities, chose_b, strict=True))


def check_trials(actual: list[Trial], expected: list[Trial]) -> None:
    """Raise TrialMismatchError unless the lists are exactly equal up to order."""
    missing = Counter(expected) - Counter(actual)
    unexpected = Counter(actual) - Counter(expected)
    if missing or unexpected:
        raise TrialMismatchError(
            f"Missing trials: {list(missing)}. Unexpected trials: {list(unexpected)}."
        )


def check_missed_counts(choices: rk.Choices, expected: dict[str, int]) -> None:
    """Raise TrialMismatchError unless the missed trials per participant equal `expected`."""
    assert choices.record is not None
    actual = choices.record.people["missed"].to_dict()
    if actual != expected:
        raise TrialMismatchError(f"Missed trial counts are {actual}; expected {expected}.")


def build_negative_controls(trials: list[Trial]) -> dict[str, list[Trial]]:
    """Return copies of `trials` with one error each."""
    first, *others = trials
    return {
        "reversed choice": [first._replace(chose_b=not first.chose_b), *others],
        "reordered amounts": [first._replace(amounts=first.amounts[::-1]), *others],
        "unknown participant": [first._replace(participant="unknown"), *others],
        "dropped trial": others,
        "duplicated trial": [first, *trials],
    }


def check_negative_controls(actual: list[Trial], expected: list[Trial]) -> None:
    """Raise AssertionError if `check_trials` accepts a copy of `actual` with one error."""
    for name, corrupted in build_negative_controls(actual).items():
        try:
            check_trials(corrupted, expected)
        except TrialMismatchError:
            continue
        raise AssertionError(f"check_trials accepted the negative control {name!r}.")
