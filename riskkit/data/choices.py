"""Participants' choices between gambles, with one row for each trial."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from riskkit.arrays import Bools, Ints
from riskkit.data.gambles import ChoiceSet
from riskkit.data.record import Record


@dataclass(frozen=True, eq=False, repr=False)
class Choices:
    """Trials of one or more participants, who may differ in their pairs and trial counts.

    Attributes
    ----------
    pairs : ChoiceSet
        The distinct pairs, in order of appearance.
    participants : pandas.Index
        The identifiers, in order of appearance.
    pair_index : array
        Each trial's position in `pairs`.
    person_index : array
        Each trial's position in `participants`.
    chose_b : array
        Each trial's choice.
    record : Record or None
        What `read_choices` read and left out, and its warnings.

    Examples
    --------
    >>> trials = rk.designs.holt_laury().to_frame().assign(participant="007", choice="A")
    >>> rk.Choices.from_frame(trials)
    Choices(10 trials, 1 people, 10 distinct pairs)
    """

    _frame: pd.DataFrame
    pairs: ChoiceSet
    participants: pd.Index
    pair_index: Ints
    person_index: Ints
    chose_b: Bools
    record: Record | None = None

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> Choices:
        """Take a clean table: the gamble columns, `participant`, and `choice` as "A" or "B"."""
        if missing := [name for name in ("participant", "choice") if name not in frame.columns]:
            raise ValueError(f"Missing columns: {', '.join(missing)}.")
        if frame.empty:
            raise ValueError("The table holds no trials.")
        pairs, pair_index = ChoiceSet.from_frame(frame).distinct()
        person_index, identifiers = pd.factorize(frame["participant"])
        if (unnamed := np.flatnonzero(person_index < 0)).size:
            raise ValueError(f"Row {frame.index[unnamed[0]]}, participant: the name is missing.")
        if (invalid := frame["choice"][~frame["choice"].isin(["A", "B"])]).size:
            raise ValueError(
                f"Row {invalid.index[0]}, choice: {invalid.iloc[0]!r} is neither 'A' nor 'B'."
            )
        chose_b = (frame["choice"] == "B").to_numpy(bool)
        participants = pd.Index(list(identifiers), name="participant")
        return cls(
            frame.reset_index(drop=True), pairs, participants, pair_index, person_index, chose_b
        )

    def to_frame(self) -> pd.DataFrame:
        """One row a trial: the standard columns, and whatever else the data came with."""
        return self._frame.copy()

    def select_trials(self, mask: ArrayLike) -> Choices:
        """Return the trials for which `mask`, a boolean for each row of `to_frame()`, is true.

        A pandas Series is aligned on its index. Pairs and participants without a selected trial
        are dropped, and so is `record`, which describes all the trials.

        Examples
        --------
        >>> trials = rk.designs.holt_laury().to_frame().assign(participant="007", choice="A")
        >>> data = rk.Choices.from_frame(trials)
        >>> data.select_trials(data.to_frame()["a_p1"] > 0.5)
        Choices(5 trials, 1 people, 5 distinct pairs)
        """
        if isinstance(mask, pd.Series):
            if not mask.index.sort_values().equals(self._frame.index):
                raise ValueError(
                    f"mask must have the index of to_frame(), 0 to {len(self) - 1:,}. To select by "
                    "position, pass mask.to_numpy()."
                )
            mask = mask.sort_index()
        values = np.asarray(mask)
        if values.dtype != bool or values.shape != (len(self),):
            raise ValueError(
                f"mask must hold one boolean for each of the {len(self):,} trials; got dtype "
                f"{values.dtype} and shape {values.shape}."
            )
        if not values.any():
            raise ValueError("mask selects no trial.")
        return Choices.from_frame(self._frame[values])

    def __len__(self) -> int:
        return len(self._frame)

    def __repr__(self) -> str:
        return (
            f"Choices({len(self):,} trials, {len(self.participants):,} people, "
            f"{len(self.pairs):,} distinct pairs)"
        )

    def _repr_html_(self) -> str:
        return f"<p>{self!r}</p>" + (self.record._repr_html_() if self.record else "")
