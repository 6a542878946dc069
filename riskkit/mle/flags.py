"""The tests behind the flags of a maximum-likelihood fit."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.special import chdtri

from riskkit.arrays import Bools
from riskkit.data.choices import Choices
from riskkit.kernels.optimizer import Maxima
from riskkit.likelihood.flags import Flag, ParticipantFlags, flag_responders
from riskkit.mle.cohorts import Cohort
from riskkit.models.model import Model
from riskkit.models.parameters import strip_unit

_SIGNIFICANCE_LEVEL = 0.05
_SCREENING_LAPSE_RATE = 0.05
_LAPSE_MARGIN = chdtri(1, 0.002) / 2  # a one-sided test at the 0.1% level


def flag_participants(
    model: Model, data: Choices, results: Sequence[tuple[Cohort, Maxima]]
) -> ParticipantFlags:
    def create_mask() -> Bools:
        return np.zeros(len(data.participants), bool)

    masks: dict[Flag, Bools] = defaultdict(create_mask)
    on_bound: dict[str, Bools] = defaultdict(create_mask)
    unidentified = {name: create_mask() for name in model.parameters}
    is_at_chance = create_mask()
    is_reversed = create_mask()
    chance_log_likelihoods = np.bincount(data.person_index) * np.log(0.5)
    for cohort, maxima in results:
        rows = cohort.participants
        chance = chance_log_likelihoods[rows]
        # The margin of a likelihood-ratio test.
        margin = chdtri(max(1, len(cohort.space.box)), _SIGNIFICANCE_LEVEL) / 2
        best = maxima.log_likelihoods
        if not model.has_lapses:  # one error on an easy pair can make all choices look random
            lapsing_cohort = cohort.with_lapse_rate(_SCREENING_LAPSE_RATE, cohort.space.bounds)
            with_lapses = lapsing_cohort.screen()
            cutoff = np.maximum(best + _LAPSE_MARGIN, chance + margin)
            masks[Flag.LAPSES][rows] = with_lapses > cutoff
            best = np.where(masks[Flag.LAPSES][rows], with_lapses, best)
        is_at_chance[rows] = (best < chance + margin) & ~maxima.is_separated
        is_reversed[rows] = cohort.reverse().screen() > np.maximum(best, chance) + margin
        masks[Flag.NO_PARAMETER][rows] = bool(model.parameters) and not cohort.space.bounds
        masks[Flag.SEPARATED][rows] = maxima.is_separated
        masks[Flag.NON_FINITE_LIKELIHOOD][rows] = ~np.isfinite(maxima.log_likelihoods)
        # Under separation there is no maximum to converge to, and no estimate to be on a bound.
        masks[Flag.STEP_LIMIT][rows] = maxima.reached_step_limit & ~maxima.is_separated
        is_on_bound = cohort.space.is_on_bound(maxima.points) & ~maxima.is_separated[:, None]
        for name, column in zip(cohort.space.coordinates.names, is_on_bound.T, strict=True):
            on_bound[name][rows] = column
        for name in set(model.parameters) - set(cohort.space.model.parameters):
            unidentified[name][rows] = True
    masks |= flag_responders(data, is_at_chance, is_reversed)
    names = sorted(on_bound, key=lambda name: model.parameters.index(strip_unit(name)))
    ordered = {name: on_bound[name] for name in names}
    return ParticipantFlags(data.participants, dict(masks), ordered, unidentified)
