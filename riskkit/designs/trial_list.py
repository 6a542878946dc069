"""A choice set as a file for the software that runs the experiment."""

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from riskkit.data.dominance import label_dominant_gambles
from riskkit.data.gambles import ChoiceSet, validate_pairs
from riskkit.data.structure import PAIR_KINDS, classify_pairs


def write_trial_list(
    pairs: ChoiceSet,
    path: str | Path,
    *,
    overwrite: bool = False,
    pair_numbers: ArrayLike | None = None,
) -> None:
    """Write a CSV file with a row for each trial, for PsychoPy, jsPsych or oTree.

    The columns are `pair` (from 1), the standard gamble columns, `kind`, and `dominant`, which is
    "A" or "B" in a catch trial and otherwise "none". The file is plain ASCII and no cell is empty:
    an unused outcome is 0 with probability 0. Add `participant` and `choice` ("A" or "B"), and
    `read_choices` takes it back.

    Parameters
    ----------
    pair_numbers : list of int, optional
        The column `pair`, for a list that repeats or omits pairs of a numbered design.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     path = pathlib.Path(directory, "trials.csv")
    ...     rk.write_trial_list(rk.designs.holt_laury(), path)
    ...     print(*path.read_text().splitlines()[:2], sep="\\n")
    pair,a_x1,a_p1,a_x2,a_p2,b_x1,b_p1,b_x2,b_p2,kind,dominant
    1,50,0.1,40,0.9,96.25,0.1,2.5,0.9,gains,none
    """
    validate_pairs(pairs)
    # Integers have no ".0", since the software displays amounts as they are written.
    table = (
        pairs.to_frame().fillna(0).map(lambda value: np.format_float_positional(value, trim="-"))
    )
    numbers = np.arange(1, len(pairs) + 1) if pair_numbers is None else np.asarray(pair_numbers)
    if numbers.shape != (len(pairs),) or numbers.dtype.kind not in "iu":
        raise ValueError(f"pair_numbers must hold an integer for each of {len(pairs):,} pairs.")
    table.insert(0, "pair", numbers)
    table["kind"] = np.array(PAIR_KINDS)[classify_pairs(pairs.outcomes, pairs.probabilities)]
    table["dominant"] = label_dominant_gambles(pairs.outcomes, pairs.probabilities, neither="none")
    try:
        table.to_csv(path, index=False, mode="w" if overwrite else "x", lineterminator="\n")
    except FileExistsError:
        raise FileExistsError(f"{path} exists; pass overwrite=True to replace it.") from None
