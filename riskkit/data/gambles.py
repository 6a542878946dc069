"""Pairs of gambles, with any number of outcomes."""

import re
from collections.abc import Iterable
from dataclasses import InitVar, dataclass
from typing import Any

import numpy as np
import pandas as pd

from riskkit.arrays import Bools, Floats, Ints
from riskkit.data.distinct import factorize_rows
from riskkit.validation import validate_type

GAMBLE_COLUMN = re.compile(r"([ab])_([xp])([1-9]\d*)")
SUM_TOLERANCE = 1e-6


def list_gamble_columns(outcome_count: int) -> list[str]:
    """Return the standard column names, in order: a_x1, a_p1, a_x2, ..., b_x1, ..."""
    slots = range(1, outcome_count + 1)
    return [f"{side}_{kind}{slot}" for side in "ab" for slot in slots for kind in "xp"]


def find_gamble_columns(names: Iterable[Any]) -> list[re.Match[str]]:
    """Return the standard columns among `names`. Raise ValueError if they are incomplete."""
    matches = [match for name in names if (match := GAMBLE_COLUMN.fullmatch(str(name)))]
    required = list_gamble_columns(1) + [f"{m[1]}_{kind}{m[3]}" for m in matches for kind in "xp"]
    present = {match[0] for match in matches}
    if missing := [name for name in dict.fromkeys(required) if name not in present]:
        raise ValueError(f"Missing gamble columns: {', '.join(missing)}.")
    slots = sorted({int(match[3]) for match in matches})
    if slots[-1] != len(slots):
        raise ValueError(f"Outcome columns must be numbered 1, 2, 3, ...; found {slots}.")
    return matches


class GambleError(ValueError):
    """An invalid pair. `position` is its index, which a reader translates to a file's row."""

    def __init__(self, problem: str, position: int, columns: list[str], row: object) -> None:
        super().__init__(problem, position, columns, row)
        self.problem = problem
        self.position = position
        self.columns = columns
        self.row = row

    def __str__(self) -> str:
        return f"Row {self.row}, {', '.join(self.columns)}: {self.problem}."


@dataclass(frozen=True, eq=False, repr=False)
class ChoiceSet:
    """Pairs of gambles, A against B.

    Parameters
    ----------
    outcomes, probabilities : array, shape (pairs, 2, outcomes)
        Side 0 is A and side 1 is B. An unused slot is NaN in both, and is stored as zeros.

    Examples
    --------
    >>> pairs = rk.ChoiceSet([[[50, 0], [100, 0]]], [[[1, 0], [0.5, 0.5]]])
    >>> pairs.to_frame()
       a_x1  a_p1  a_x2  a_p2   b_x1  b_p1  b_x2  b_p2
    0  50.0   1.0   NaN   NaN  100.0   0.5   0.0   0.5
    """

    outcomes: Floats
    probabilities: Floats
    row_labels: InitVar[Any] = None

    def __post_init__(self, row_labels: Any) -> None:
        x = np.array(self.outcomes, float)
        p = np.array(self.probabilities, float)
        if x.shape != p.shape or x.ndim != 3 or x.shape[1] != 2 or not x.size:
            raise ValueError(
                "A choice set needs at least one pair, with outcomes and probabilities of shape "
                f"(pairs, 2, outcomes); got {x.shape} and {p.shape}."
            )
        _validate_gambles(x, p, range(len(x)) if row_labels is None else row_labels)
        for name, values in (("outcomes", x), ("probabilities", p)):
            values[np.isnan(values)] = 0
            values += 0.0  # turns -0 into 0
            stored = np.ascontiguousarray(values)
            stored.flags.writeable = False
            object.__setattr__(self, name, stored)

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> ChoiceSet:
        """Read the columns a_x1, a_p1, a_x2, ..., b_x1, ...; other columns are ignored."""
        matches = find_gamble_columns(frame.columns)
        outcome_count = max(int(match[3]) for match in matches)
        values = np.full((2, len(frame), 2, outcome_count), np.nan)
        for match in matches:
            side, kind, slot = match.groups()
            column = _convert_to_floats(frame, match[0])
            values["xp".index(kind), :, "ab".index(side), int(slot) - 1] = column
        return cls(values[0], values[1], frame.index)

    @classmethod
    def concat(cls, sets: Iterable[ChoiceSet]) -> ChoiceSet:
        """Join choice sets end to end."""
        return cls.from_frame(pd.concat([pairs.to_frame() for pairs in sets], ignore_index=True))

    def to_frame(self) -> pd.DataFrame:
        """One row a pair, in the standard columns; unused outcomes are empty."""
        values = np.stack([self.outcomes, self.probabilities], axis=-1)
        values[(values == 0).all(axis=-1)] = np.nan
        return pd.DataFrame(
            values.reshape(len(self), -1), columns=list_gamble_columns(values.shape[2])
        )

    def expected_values(self) -> Floats:
        """Expected value of A and of B, shape (pairs, 2)."""
        return (self.outcomes * self.probabilities).sum(axis=-1)

    def possible_outcomes(self) -> Floats:
        """The outcomes, with zero in place of those that have probability 0."""
        return np.where(self.probabilities > 0, self.outcomes, 0.0)

    def distinct(self) -> tuple[ChoiceSet, Ints]:
        """The distinct pairs in order of appearance, and each row's position among them."""
        arrays = self.outcomes, self.probabilities
        columns = [column for array in arrays for column in array.reshape(len(self), -1).T]
        index = factorize_rows(columns)
        first = np.flatnonzero(np.diff(np.maximum.accumulate(index), prepend=-1))
        return (self if len(first) == len(self) else self[first]), index

    def __len__(self) -> int:
        return len(self.outcomes)

    def __getitem__(self, rows: Any) -> ChoiceSet:
        rows = np.atleast_1d(np.arange(len(self))[rows])
        return ChoiceSet(self.outcomes[rows], self.probabilities[rows])

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, ChoiceSet)
            and np.array_equal(self.outcomes, other.outcomes)
            and np.array_equal(self.probabilities, other.probabilities)
        )

    def __hash__(self) -> int:
        return hash((self.outcomes.tobytes(), self.probabilities.tobytes()))

    def __repr__(self) -> str:
        return f"ChoiceSet({len(self)} pairs, up to {self.outcomes.shape[2]} outcomes a gamble)"

    def _repr_html_(self) -> str:
        return f"<p>{self!r}</p>" + self.to_frame().to_html(max_rows=10, na_rep="")


def validate_pairs(pairs: object, name: str = "pairs") -> None:
    validate_type(name, pairs, ChoiceSet, "ChoiceSet.from_frame, designs or data.pairs")


def _convert_to_floats(frame: pd.DataFrame, column: str) -> Floats:
    if frame[column].dtype == float:
        return frame[column].to_numpy()
    numbers = pd.to_numeric(frame[column], errors="coerce")
    if (invalid := np.flatnonzero(numbers.isna() & frame[column].notna())).size:
        problem = f"{frame[column].iloc[invalid[0]]!r} is not a number"
        raise GambleError(problem, int(invalid[0]), [column], frame.index[invalid[0]])
    return numbers.to_numpy(float, na_value=np.nan)


def _validate_gambles(x: Floats, p: Floats, labels: Any) -> None:
    def raise_if_any(invalid: Bools, kind: str, problem: str) -> None:
        if invalid.any():
            index = tuple(np.argwhere(invalid)[0])
            row, side, slot = index
            column = f"{'ab'[side]}_{kind}{slot + 1}"
            raise GambleError(
                problem.format(x=x[index], p=p[index]), int(row), [column], labels[row]
            )

    raise_if_any(
        np.isnan(x) & (p > 0), "x", "the amount is missing, but has a probability of {p:g}"
    )
    raise_if_any(np.isnan(p) & ~np.isnan(x), "p", "the probability of the amount {x:g} is missing")
    raise_if_any(np.isinf(x), "x", "the amount is infinite")
    raise_if_any(
        (p < 0) | (p > 1 + SUM_TOLERANCE), "p", "the probability {p:g} is not between 0 and 1"
    )
    totals = np.einsum("psk->ps", np.where(np.isnan(p), 0, p))  # faster than nansum on a short axis
    if (invalid := np.argwhere(np.abs(totals - 1) > SUM_TOLERANCE)).size:
        row, side = invalid[0]
        columns = [f"{'ab'[side]}_p{slot + 1}" for slot in np.flatnonzero(p[row, side] >= 0)]
        problem = f"the probabilities sum to {totals[row, side]:.8g}, not 1"
        raise GambleError(problem, int(row), columns or [f"{'ab'[side]}_p1"], labels[row])
