"""Scores of the catch trials: those in which one gamble stochastically dominates the other."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from riskkit.data.dominance import find_dominant_gambles
from riskkit.reporting.analysis.plan import AnalysisPlan
from riskkit.reporting.study.trials import find_catch_pairs


@dataclass(frozen=True)
class CatchScores:
    by_participant: pd.DataFrame  # n_catch, n_failed and failure_rate, of those with a catch trial
    pair_numbers: tuple[Any, ...]

    @property
    def trial_count(self) -> int:
        return int(self.by_participant["n_catch"].sum())

    @property
    def failure_count(self) -> int:
        return int(self.by_participant["n_failed"].sum())

    @property
    def failure_rate(self) -> float:
        return self.failure_count / self.trial_count

    @property
    def failing_participant_count(self) -> int:
        return int((self.by_participant["n_failed"] > 0).sum())


def score_catch_trials(plan: AnalysisPlan) -> CatchScores | None:
    """Count each participant's choices of a dominated gamble; None without catch trials."""
    choices = plan.choices
    is_catch = find_catch_pairs(choices.pairs)[choices.pair_index]
    if not is_catch.any():
        return None
    is_dominant = find_dominant_gambles(choices.pairs.outcomes, choices.pairs.probabilities)
    chose_dominant = is_dominant[choices.pair_index, choices.chose_b.astype(int)]
    is_failed = pd.Series(~chose_dominant, choices.participants[choices.person_index])[is_catch]
    groups = is_failed.groupby("participant", sort=False)
    columns = {"n_catch": groups.size(), "n_failed": groups.sum(), "failure_rate": groups.mean()}
    numbers = plan.trial_pair_numbers[is_catch].drop_duplicates().sort_values()
    return CatchScores(pd.DataFrame(columns), tuple(numbers))
