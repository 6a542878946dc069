"""Checks of choices against their gambles, which expose wrong codings, signs and row orders.

The main test is whether B is chosen more often where its expected value leads by more. The plain
proportion of higher-valued choices would flag loss-averse participants, who reject good gambles.
"""

from string.templatelib import Template

import numpy as np
import pandas as pd
from scipy.special import stdtr

from riskkit.arrays import Bools, Floats, Ints
from riskkit.data.choices import Choices
from riskkit.data.distinct import factorize_rows
from riskkit.readers.gambles import describe_sign_remedy
from riskkit.readers.table import Table

SIGNIFICANCE_LEVEL = 0.05
REVERSAL_SIGNIFICANCE_LEVEL = 0.01
MIN_TRIALS = 40
MIN_PAIRS = 8
# Catch trials and the first rows of price lists are rarer, and their gambles are rarely rejected.
MIN_DOMINATED_TRIALS = 20
MAX_DOMINATED_PROPORTION = 0.25
MAX_VIOLATION_RATE = 0.15


def check_signs(data: Choices, table: Table, roles: dict[str, str], origin: Ints) -> None:
    """Reject data without losses whose participants often reject gambles that cannot lose."""
    x = data.pairs.outcomes
    file_index = table.file_index[origin]
    group = factorize_rows([file_index, data.person_index])
    has_loss = np.bincount(group, (x < 0).any(axis=(1, 2))[data.pair_index])[group] > 0
    if has_loss.all():
        return
    lowest = np.where(data.pairs.probabilities > 0, x, np.inf).min(axis=2)
    highest = data.pairs.possible_outcomes().max(axis=2)
    is_sure = lowest == highest
    is_dominated = (is_sure & ~is_sure[:, ::-1] & (highest <= lowest[:, ::-1]))[data.pair_index]
    is_dominated &= ~has_loss[:, None]
    is_violation = np.where(data.chose_b, is_dominated[:, 1], is_dominated[:, 0])
    dominated_count = np.bincount(file_index, is_dominated.any(axis=1))
    is_unsigned = np.bincount(file_index, is_violation) > MAX_VIOLATION_RATE * dominated_count
    is_unsigned &= dominated_count >= MAX_DOMINATED_PROPORTION * np.bincount(file_index, ~has_loss)
    is_unsigned &= dominated_count >= MIN_DOMINATED_TRIALS
    if (is_invalid := is_violation & is_unsigned[file_index]).any():
        trial = int(is_invalid.argmax())
        prefix = "a_x" if data.chose_b[trial] else "b_x"
        role = prefix + str(1 + np.flatnonzero(x[data.pair_index[trial], int(prefix == "b_x")])[-1])
        name = roles.get(role, role)
        problem = (
            "no amount is negative, yet participants often reject a gamble, like this one, whose "
            f"every outcome is at least the sure amount. {describe_sign_remedy(name)}"
        )
        raise table.make_error(
            origin[trial], [name if role in roles else roles.get("pair", name)], problem
        )


def check_agreement(
    data: Choices, file_names: list[str], file_index: Ints
) -> tuple[pd.DataFrame, list[Template], list[Template]]:
    """Return a table with one row per participant, the notes and the warnings."""
    values = data.pairs.expected_values()
    advantage = ((values[:, 1] - values[:, 0]) / (abs(data.pairs.outcomes).max() or 1)).round(12)
    participant_index = data.person_index
    sign = np.sign(advantage)[data.pair_index]
    agrees = pd.Series(np.where(sign == 0, np.nan, (sign > 0) == data.chose_b))
    advantage_ranks = np.asarray(pd.Series(advantage).rank(), np.float64)
    x = _center_by_group(advantage_ranks[data.pair_index], participant_index)
    y = _center_by_group(data.chose_b.astype(float), participant_index)
    is_reversed = _find_negative_correlations(x, y, participant_index)
    by_participant = pd.DataFrame({"trials": np.bincount(participant_index)}, data.participants)
    b_counts = np.bincount(participant_index, data.chose_b)
    by_participant["share_b"] = b_counts / by_participant["trials"]
    by_participant["share_higher_ev"] = agrees.groupby(participant_index).mean().to_numpy()
    by_participant["looks_reversed"] = is_reversed
    # All participants share a misaligned pair, so the pair is the unit of evidence.
    by_pair = np.bincount(data.pair_index, x * y)
    informative_count = np.count_nonzero(abs(by_pair) > 1e-9)
    p_negative = 0.5
    if informative_count > 1:
        t = by_pair.mean() * np.sqrt(len(by_pair)) / max(by_pair.std(ddof=1), 1e-300)
        p_negative = stdtr(len(by_pair) - 1, t)
    notes = []
    if sign.any():
        notes.append(t"{agrees.mean():.1%} of choices take the higher expected value.")
    if informative_count >= MIN_PAIRS and p_negative < REVERSAL_SIGNIFICANCE_LEVEL:
        warning = t"The coding looks reversed: the better B is by expected value, the less it is "
        warning += t"chosen. Check which label means B, and the signs."
        return by_participant, notes, [warning]
    warnings = []
    if len(data) < MIN_TRIALS or np.unique(advantage).size < MIN_PAIRS:
        notes.append(
            t"Expected values vary too little, or trials are too few, to check the coding."
        )
    elif p_negative < 1 - SIGNIFICANCE_LEVEL:
        warnings.append(
            t"Choices follow expected value no better than chance. Check the signs of losses, "
            t"that choices and gambles are in the same rows, and that all have the same coding."
        )
    if len(participants := data.participants[is_reversed]):
        warnings.append(t"The coding looks reversed for {participants:participants}.")
    if len(file_names) > 1:
        others = ~is_reversed[participant_index]
        indices = np.flatnonzero(_find_negative_correlations(x * others, y * others, file_index))
        if files := [file_names[i] for i in indices]:
            warnings.append(t"The coding looks reversed in {files:files}.")
    return by_participant, notes, warnings


def _center_by_group(values: Floats, group: Ints) -> Floats:
    return values - (np.bincount(group, values) / np.bincount(group))[group]


def _find_negative_correlations(x: Floats, y: Floats, group: Ints) -> Bools:
    """The groups whose correlation is negative in a Bonferroni-corrected t-test."""
    df = np.bincount(group) - 2
    with np.errstate(all="ignore"):
        r = np.bincount(group, x * y) / np.sqrt(np.bincount(group, x**2) * np.bincount(group, y**2))
        t = r * np.sqrt(df / np.maximum(1 - r**2, 1e-12))
    return (df + 2 >= MIN_PAIRS) & (stdtr(df, t) < SIGNIFICANCE_LEVEL / len(df))
