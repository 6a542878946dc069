"""Posterior predictive checks: the observed choices beside replications simulated from a fit."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from riskkit.arrays import Bools, Floats, Ints
from riskkit.data.choices import Choices
from riskkit.display import Displayable, DisplayParts
from riskkit.intervals import INTERVAL_QUANTILES
from riskkit.likelihood.binary import draw_choices

_BIN_COUNT = 10
_MIN_TRIALS_PER_PAIR = 8  # a proportion of fewer choices is uninformative
_EXPECTED_VALUE_TOLERANCE = 1e-9  # relative to the largest


@dataclass(frozen=True, repr=False, eq=False)
class PredictiveCheck(Displayable):
    """The result of a posterior's `predictive`.

    Each table has `n_trials`, the `observed` proportion, the median of the simulated proportions as
    `predicted`, their central 95% interval as `lower` and `upper`, and `inside`, which counts the
    interval's ends. Since proportions are discrete, a correct model has at least 95% inside.

    Attributes
    ----------
    by_pair, by_person : pandas.DataFrame
        Proportions of B, for each of `data.pairs` and for each participant.
    by_person_ev : pandas.DataFrame
        Each participant's proportion of choices of the gamble with the higher expected value.
    by_advantage : pandas.DataFrame
        Proportions of B in up to ten bins of B's advantage in expected value, labelled by its mean.
        This is the check to read when participants saw different pairs.

    Examples
    --------
    >>> model, pairs = rk.expected_utility(), rk.designs.switching(60, seed=1)
    >>> data = rk.simulate(model, pairs, {"alpha": 0.8, "theta": 0.4}, seed=1)
    >>> list(rk.fit_posterior(model, data, seed=1).predictive().by_pair.columns)
    ['n_trials', 'observed', 'predicted', 'lower', 'upper', 'inside']
    """

    by_pair: pd.DataFrame
    by_person: pd.DataFrame
    by_person_ev: pd.DataFrame
    by_advantage: pd.DataFrame
    n_draws: int
    notes: tuple[str, ...] = ()
    converged: bool = True  # whether the posterior had converged

    @property
    def pairs_are_shared(self) -> bool:
        """Whether the median pair has enough trials for its proportion to be informative."""
        return bool(self.by_pair["n_trials"].median() >= _MIN_TRIALS_PER_PAIR)

    @property
    def summary(self) -> pd.DataFrame:
        """The statistics of Nilsson, Rieskamp and Wagenmakers (2011), a row for each table.

        Of `n` proportions, `inside` counts the interval's ends and `strictly_inside` does not.
        `modal_right` have prediction and observation on the same side of a half; the `ties`, which
        were observed at exactly a half, never count as right.
        """
        names = "by_pair", "by_person", "by_person_ev", "by_advantage"
        return pd.DataFrame([_summarize_table(getattr(self, name)) for name in names], index=names)

    def _get_display_parts(self) -> DisplayParts:
        heading = f"Posterior predictive check, from {self.n_draws:,} simulated studies."
        parts: DisplayParts = [heading, *self.notes]
        if not self.pairs_are_shared:
            parts.append(
                "Most pairs were seen only a few times, so read by_advantage and not by_pair."
            )
        return [*parts, self.summary]


def _summarize_table(table: pd.DataFrame) -> dict[str, float]:
    observed = table["observed"]
    predicted = table["predicted"]
    varies = observed.nunique() > 1 and predicted.nunique() > 1
    return {
        "n": len(table),
        "correlation": observed.corr(predicted) if varies else np.nan,
        "mean_absolute_deviation": (observed - predicted).abs().mean(),
        "inside": table["inside"].sum(),
        "strictly_inside": ((table["lower"] < observed) & (observed < table["upper"])).sum(),
        "modal_right": ((observed - 0.5) * (predicted - 0.5) > 0).sum(),
        "ties": (observed == 0.5).sum(),
    }


class _SuccessHistograms:
    """For each group of trials, the histogram of its success count over the replications.

    Its memory does not grow with the number of replications.
    """

    def __init__(self, groups: Ints, labels: pd.Index, success_signs: Ints | None = None) -> None:
        """`success_signs` is 1 where B is a success, -1 where A is, and 0 to ignore a trial."""
        signs = np.ones(len(groups), np.int64) if success_signs is None else success_signs
        shape = len(labels), len(groups)
        self._labels = labels
        self._signs = csr_array((signs, (groups, np.arange(len(groups)))), shape=shape)
        self._baseline = np.bincount(groups[signs < 0], minlength=len(labels))
        self._trial_counts = np.bincount(groups[signs != 0], minlength=len(labels))
        bin_counts = self._trial_counts + 1
        self._offsets = np.cumsum(bin_counts) - bin_counts
        self._frequencies = np.zeros(bin_counts.sum(), np.int64)

    def _count_successes(self, chose_b: Bools) -> Ints:
        return (self._signs @ chose_b.T).T + self._baseline

    def add(self, chose_b: Bools) -> None:
        bins = self._count_successes(chose_b) + self._offsets
        self._frequencies += np.bincount(bins.ravel("K"), minlength=len(self._frequencies))

    def tabulate(self, chose_b: Bools, draw_count: int) -> pd.DataFrame:
        cumulative = np.cumsum(self._frequencies)
        preceding = draw_count * np.arange(len(self._labels))
        successes = {"observed": self._count_successes(chose_b)}
        for name, level in zip(("predicted", "lower", "upper"), INTERVAL_QUANTILES, strict=True):
            bins = np.searchsorted(cumulative, preceding + np.ceil(level * draw_count))
            successes[name] = bins - self._offsets
        table = pd.DataFrame(successes, self._labels).div(self._trial_counts, axis=0)
        table.insert(0, "n_trials", self._trial_counts)
        table["inside"] = table["observed"].between(table["lower"], table["upper"])
        return table[self._trial_counts > 0]


def check_predictions(
    data: Choices, probability_batches: Iterable[Floats], rng: np.random.Generator
) -> PredictiveCheck:
    """Simulate replications from batches (draws, trials) of the probability of B."""
    values = data.pairs.expected_values()
    advantage = values[:, 1] - values[:, 0]
    advantage[np.abs(advantage) <= _EXPECTED_VALUE_TOLERANCE * np.abs(values).max()] = 0
    advantage = advantage[data.pair_index]
    edges = np.quantile(advantage, np.arange(1, _BIN_COUNT) / _BIN_COUNT, method="lower")
    bins = np.unique(np.searchsorted(edges, advantage), return_inverse=True)[1]
    bin_means = pd.Index(np.bincount(bins, advantage) / np.bincount(bins), name="advantage_of_b")
    histograms = [
        _SuccessHistograms(data.pair_index, pd.RangeIndex(len(data.pairs), name="pair")),
        _SuccessHistograms(data.person_index, data.participants),
        _SuccessHistograms(data.person_index, data.participants, np.sign(advantage).astype(int)),
        _SuccessHistograms(bins, bin_means),
    ]
    draw_count = 0
    for probabilities in probability_batches:
        chose_b = draw_choices(probabilities, probabilities.shape, rng)
        draw_count += len(probabilities)
        for histogram in histograms:
            histogram.add(chose_b)
    by_pair, by_person, by_person_ev, by_advantage = (
        histogram.tabulate(data.chose_b, draw_count) for histogram in histograms
    )
    return PredictiveCheck(by_pair, by_person, by_person_ev, by_advantage, draw_count)
