"""Participants grouped by the parameters that their own pairs identify."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from riskkit.arrays import Floats, Ints
from riskkit.kernels.optimizer import Maxima
from riskkit.likelihood.binary import Likelihood, TrialLikelihood
from riskkit.likelihood.trials import AggregatedTrials
from riskkit.mle.optimizer import maximize_in_parallel
from riskkit.mle.search import Bounds, SearchSpace
from riskkit.models.identification import Restriction, compute_block_coverages, restrict_model
from riskkit.models.model import Model
from riskkit.models.ratios import Ratios
from riskkit.models.responses import LAPSE_RATE

_STARTS_PER_PARAMETER = 12
_TOLERANCE = 1e-11
_SCREENING_START_COUNT = 4
_SCREENING_TOLERANCE = 1e-2


@dataclass(frozen=True)
class Cohort:
    participants: Ints
    space: SearchSpace
    likelihood: Likelihood
    trials: AggregatedTrials
    restrictions: tuple[Restriction, ...]
    ratios: Ratios

    def maximize(self, participants: Ints) -> Maxima:
        starts = self.space.generate_starts(max(1, _STARTS_PER_PARAMETER * len(self.space.box)))
        return maximize_in_parallel(
            self.likelihood, participants, starts, self.space.box, _TOLERANCE
        )

    def screen(self) -> Floats:
        """Return each participant's log-likelihood after a coarse search."""
        starts = self.space.generate_starts(_SCREENING_START_COUNT)
        return maximize_in_parallel(
            self.likelihood, self.participants, starts, self.space.box, _SCREENING_TOLERANCE
        ).log_likelihoods

    def reverse(self) -> Cohort:
        """Return the cohort with A and B exchanged in its choices."""
        counts = self.likelihood.counts
        exchanged = counts._replace(chose_b=counts.trials - counts.chose_b)
        return replace(self, likelihood=Likelihood(self.likelihood.predictor, exchanged))

    def with_lapse_rate(self, rate: float, bounds: Mapping[str, tuple[float, float]]) -> Cohort:
        """Return the cohort with a fixed lapse rate, and with `bounds` on the other parameters."""
        model = self.space.model
        names = tuple(dict.fromkeys([*model.names, LAPSE_RATE.name]))
        model = replace(model, names=names, fixed={**model.fixed, LAPSE_RATE.name: rate})
        space = SearchSpace.from_model(model, bounds)
        likelihood = TrialLikelihood(model, space.coordinates, self.trials)
        return replace(self, space=space, likelihood=likelihood)


def create_cohorts(model: Model, trials: AggregatedTrials, bounds: Bounds) -> list[Cohort]:
    """Restrict `model` by each participant's own pairs."""
    block_coverages = compute_block_coverages(model, trials.blocks)
    cohorts = []
    for coverage in dict.fromkeys(block_coverages):
        restricted, restrictions = restrict_model(model, coverage)
        is_member = np.array([coverage == other for other in block_coverages])
        participants = np.flatnonzero(is_member[trials.counts.blocks])
        space = SearchSpace.from_model(restricted, bounds)
        likelihood = TrialLikelihood(restricted, space.coordinates, trials)
        ratios = Ratios.from_coverage(restricted, coverage)
        cohorts.append(Cohort(participants, space, likelihood, trials, restrictions, ratios))
    return cohorts
