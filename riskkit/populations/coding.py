"""The decisions on how columns enter a hierarchical model, which a posterior stores."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from riskkit.arrays import Floats
from riskkit.data.choices import Choices
from riskkit.models.preparation import compute_typical_stake
from riskkit.populations.contrasts import Contrast, compute_participant_means, encode_column

# The SD, over participants, of their proportion of trials at one level. A balanced design has 0.
_MAX_BALANCED_PROPORTION_SD = 0.2
_MAX_COMMON_STAKE_RATIO = 1.1  # levels drawn from one distribution of pairs differ about this much


@dataclass(frozen=True)
class EffectCoding:
    decomposed_columns: tuple[str, ...] = ()  # those with a within and a between effect
    stake_factors: tuple[str, ...] = ()  # those whose levels have typical stakes of their own

    @classmethod
    def from_data(cls, data: Choices, columns: Iterable[str]) -> EffectCoding:
        frame = data.to_frame()
        decomposed_columns = []
        stake_factors = []
        for column in columns:
            contrasts = encode_column(data, frame, column)
            is_confounded = any(_is_confounded(data, contrast) for contrast in contrasts)
            if is_confounded and _has_full_within_rank(data, contrasts):
                decomposed_columns.append(column)
            if contrasts[0].level_count:
                stakes = compute_level_stakes(data, frame, [column])
                if stakes.max() > _MAX_COMMON_STAKE_RATIO * stakes.min():
                    stake_factors.append(column)
        return cls(tuple(decomposed_columns), tuple(stake_factors))


def _is_confounded(data: Choices, contrast: Contrast) -> bool:
    """Return whether differences between participants could pass for an effect within them."""
    if not (contrast.is_within and contrast.level_count):
        return contrast.is_within
    proportions = compute_participant_means(data, contrast)
    return bool(proportions.std() > _MAX_BALANCED_PROPORTION_SD)


def _has_full_within_rank(data: Choices, contrasts: list[Contrast]) -> bool:
    """Return whether every contrast can be estimated from differences within participants."""
    deviations = [
        contrast.values - compute_participant_means(data, contrast)[data.person_index]
        for contrast in contrasts
    ]
    return bool(np.linalg.matrix_rank(np.column_stack(deviations)) == len(contrasts))


def compute_level_stakes(data: Choices, frame: pd.DataFrame, factors: Iterable[str]) -> Floats:
    """Return, by trial, the typical stake of the distinct pairs at its combination of levels."""
    stakes = np.empty(len(data))
    for trials in frame.groupby(list(factors), observed=True).indices.values():
        stakes[trials] = compute_typical_stake(data.pairs, np.unique(data.pair_index[trials]))
    return stakes
