"""Power by resampling studies from one large sample of simulated and fitted participants."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from riskkit.arrays import Floats
from riskkit.parallel import split_range
from riskkit.simulation.significance import SignificanceTest, arrange_samples
from riskkit.simulation.sizing import find_minimum_size

MIN_PARTICIPANTS = 3
MAX_PARTICIPANTS = 5000
_MIN_STUDIES = 2000
_MAX_STUDIES = 20_000
_TARGET_DRAW_COUNT = 1_000_000  # studies times participants
_BATCH_DRAW_COUNT = 200_000
_BOOTSTRAP_COUNT = 200
_MAX_POWER = 1 - 1e-9  # keeps its probit finite
_CURVE_COLUMNS = ["power", "mc_error", "false_positives", "false_positives_mc_error"]


@dataclass(frozen=True)
class StudyResampler:
    """`estimates` has shape (participants, conditions, replicates).

    The two conditions of a replicate share their random numbers, so a study never takes both.
    """

    estimates: Floats
    is_paired: bool
    test: SignificanceTest
    level: float
    seed: int

    @property
    def _critical_z(self) -> float:
        return -ndtri(self.level / 2)

    def compute_power_curve(self, participant_counts: list[int]) -> pd.DataFrame:
        effect_size, effect_error = self._effect_size
        null_estimates = self.estimates[:, [0, 0]]
        rows = []
        for count in participant_counts:
            power, binomial_error = self._estimate_rejection_rate(self.estimates, count)
            # The sample's own error shifts the test statistic's mean, and so the power.
            shifted = ndtr(ndtri(power) + np.array([-1, 1]) * effect_error * np.sqrt(count))
            noncentrality = abs(effect_size) * np.sqrt(count)
            tail_factor = np.tanh(self._critical_z * noncentrality)  # near 0, the two tails cancel
            error = np.hypot(binomial_error, tail_factor * np.ptp(shifted) / 2)
            rows.append([power, error, *self._estimate_rejection_rate(null_estimates, count)])
        return pd.DataFrame(rows, pd.Index(participant_counts, name="n_people"), _CURVE_COLUMNS)

    def find_sample_size(self, target_power: float) -> tuple[float, float]:
        """Return the smallest participant count with `target_power`, and its Monte Carlo error."""
        effect_size, effect_error = self._effect_size
        noncentrality = self._critical_z + ndtri(target_power)
        if not abs(effect_size) * np.sqrt(2 * MAX_PARTICIPANTS) > noncentrality:
            return np.nan, np.nan

        def estimate_growth(count: int) -> float:
            power, _ = self._estimate_rejection_rate(self.estimates, count)
            achieved = self._critical_z + ndtri(np.clip(power, self.level, _MAX_POWER))
            return float(noncentrality / achieved) ** 2

        size_estimate = (noncentrality / effect_size) ** 2 + 2
        count = find_minimum_size(
            estimate_growth, size_estimate, MIN_PARTICIPANTS, MAX_PARTICIPANTS
        )
        if count is None:
            return np.nan, np.nan
        return count, 2 * count * effect_error / abs(effect_size)  # by the delta method

    def _get_samples(self, estimates: Floats) -> list[Floats]:
        """Return the test's input by participant and replicate: differences, or two groups."""
        baseline = estimates[:, 0, ::-1] if self.is_paired else estimates[:, 0]
        return arrange_samples(baseline, estimates[:, 1], self.is_paired)

    def _run_test(self, samples: list[Floats]) -> tuple[Floats, Floats]:
        with np.errstate(
            divide="ignore", invalid="ignore"
        ):  # too small a sample is not significant
            return self.test.run(samples)

    def _estimate_rejection_rate(self, estimates: Floats, count: int) -> tuple[float, float]:
        """Return the proportion of significant studies of `count` participants, and its error."""
        rng = np.random.default_rng([self.seed, count])
        samples = self._get_samples(estimates)
        study_count = int(np.clip(_TARGET_DRAW_COUNT // count, _MIN_STUDIES, _MAX_STUDIES))
        rejection_count = 0
        for rows in split_range(study_count, 1 + _BATCH_DRAW_COUNT // count):
            shape = rows.stop - rows.start, count
            _, p_values = self._run_test([rng.choice(sample.ravel(), shape) for sample in samples])
            rejection_count += int(np.sum(p_values < self.level))
        smoothed = (rejection_count + 1) / (study_count + 2)
        return rejection_count / study_count, np.sqrt(smoothed * (1 - smoothed) / study_count)

    @cached_property
    def _effect_size(self) -> tuple[float, float]:
        """The test statistic's mean for one participant, and its bootstrap standard error."""
        rng = np.random.default_rng(self.seed)
        samples = self._get_samples(self.estimates)
        count = len(self.estimates)
        resamples = [rng.integers(count, size=count) for _ in range(_BOOTSTRAP_COUNT)]
        statistics = [
            self._run_test([sample[rows].ravel() for sample in samples])[0]
            for rows in (np.arange(count), *resamples)
        ]
        sizes = np.nan_to_num(statistics) / np.sqrt(2 * count)
        return float(sizes[0]), float(sizes[1:].std())
