"""The refusal of choices that contradict their own coding."""

from weakref import WeakSet

import numpy as np

from riskkit.arrays import Floats, Ints
from riskkit.data.choices import Choices
from riskkit.data.dominance import find_dominant_gambles
from riskkit.likelihood.trials import AggregatedTrials
from riskkit.mle.cohorts import create_cohorts
from riskkit.models.model import Model
from riskkit.models.preparation import prepare_fit
from riskkit.models.presets import cpt

# The test has its own flexible model: under a user's restrictions, such as risk neutrality,
# correctly coded choices can fit better reversed. The lapse rate limits the weight of a slip.
_MODEL = cpt(weighting="prelec", fix={"lapse": 0.05}, bias=True)
_MIN_SAMPLE_SIZE = 3
_MAX_SAMPLE_SIZE = 25
_MAX_SAMPLE_TRIALS = 5000
_MIN_SAMPLE_PROPORTION = 0.25  # of reversed participants, from which all participants are tested
_MIN_GAIN = 2.0  # in log-likelihood
_MIN_Z_SCORE = 4.0
_MIN_DOMINATED_TRIALS = 20
_MIN_DOMINATED_PROPORTION = 0.9
_MAX_VIOLATION_RATE = 0.25

_validated: WeakSet[Choices] = WeakSet()


def validate_coding(data: Choices) -> None:
    """Raise ValueError if the labels of A and B, or the signs of the amounts, must be wrong."""
    if data not in _validated:
        _reject_refused_dominance(data)
        _reject_reversal(data)
        _validated.add(data)


def _reject_refused_dominance(data: Choices) -> None:
    dominates = find_dominant_gambles(data.pairs.outcomes, data.pairs.probabilities)
    is_strict = (dominates & ~dominates[:, ::-1])[data.pair_index]
    min_count = max(_MIN_DOMINATED_TRIALS, _MIN_DOMINATED_PROPORTION * len(data))
    for side, label in enumerate("AB"):
        is_refused = data.chose_b[is_strict[:, side]] != bool(side)
        if len(is_refused) >= min_count and is_refused.mean() > _MAX_VIOLATION_RATE:
            raise ValueError(
                f"Gamble {label} is better for anyone in {len(is_refused):,} of {len(data):,} "
                f"trials, yet it is refused in {is_refused.mean():.0%} of them. If losses are "
                'written as positive amounts, negate them, as in the mapping {"b_x2": "-loss"}. '
                'Otherwise the coding is reversed: exchange A and B in the mapping\'s "coding".'
            )


def _reject_reversal(data: Choices) -> None:
    """Screen a random sample of the participants, and test them all if it looks reversed."""
    participant_count = len(data.participants)
    if participant_count < 2:  # a single participant gets a flag
        return
    model = prepare_fit(_MODEL, data, None).restricted_model
    affordable_count = _MAX_SAMPLE_TRIALS * participant_count // len(data)
    sample_size = min(max(affordable_count, _MIN_SAMPLE_SIZE), _MAX_SAMPLE_SIZE)
    # An evenly spaced sample could coincide with the period of a counterbalancing scheme.
    sample = np.sort(np.random.default_rng(0).permutation(participant_count)[:sample_size])
    gains = _compute_reversal_gains(model, data, sample)
    if (gains > _MIN_GAIN).mean() < _MIN_SAMPLE_PROPORTION:
        return
    if len(sample) < participant_count:
        gains = _compute_reversal_gains(model, data, np.arange(participant_count))
    reversed_count = (gains > _MIN_GAIN).sum()
    # Under random responding, a gain is half the difference of two chi-squared variables.
    z_score = gains.sum() / np.sqrt(participant_count * len(model.parameters))
    if reversed_count > participant_count / 2 and z_score > _MIN_Z_SCORE:
        raise ValueError(
            f"The coding is reversed: {reversed_count:,} of {participant_count:,} participants "
            "fit clearly better with A and B exchanged. Exchange them in the mapping's "
            '"coding" or in the column choice, and check the signs of the amounts.'
        )


def _compute_reversal_gains(model: Model, data: Choices, participants: Ints) -> Floats:
    """Return the log-likelihood that the sorted `participants` gain if A and B are exchanged."""
    is_selected = np.isin(data.person_index, participants)
    strata = np.searchsorted(participants, data.person_index[is_selected])
    trials = AggregatedTrials.from_arrays(
        data.pairs, data.pair_index[is_selected], data.chose_b[is_selected], strata
    )
    gains = np.zeros(len(participants))
    for cohort in create_cohorts(model, trials, None):
        gains[cohort.participants] = cohort.reverse().screen() - cohort.screen()
    return gains
