"""Simulated within-participant studies with known parameters."""

import numpy as np
import pandas as pd

from riskkit import designs
from riskkit.data.gambles import ChoiceSet
from riskkit.likelihood.simulation import simulate
from riskkit.models.preparation import compute_typical_stake
from riskkit.models.presets import cpt

POPULATION_MEDIANS = {
    "alpha": 0.85,
    "gamma": 0.7,
    "delta": 0.75,
    "lam": 1.6,
    "theta_at_stake": 15.0,
}
EXAMPLE_LAM_RATIO = 1.3
_POPULATION_LOG_SDS = {
    "alpha": 0.15,
    "gamma": 0.15,
    "delta": 0.15,
    "lam": 0.3,
    "theta_at_stake": 0.35,
}
_EFFECT_LOG_SD = 0.1
_CONDITION_CODES = {"calm": -0.5, "stress": 0.5}


def simulate_two_conditions(
    pairs: ChoiceSet, participant_count: int, lam_ratio: float, theta_ratio: float, seed: int
) -> pd.DataFrame:
    """Return the trials of participants who see every pair in the conditions "calm" and "stress".

    Stress multiplies the population medians of lam and theta by the ratios. Both effects vary
    between participants, even if the ratios are 1.
    """
    rng = np.random.default_rng(seed)
    model = cpt().anchored(pairs, compute_typical_stake(pairs))
    participants = pd.DataFrame(
        {
            name: rng.lognormal(np.log(POPULATION_MEDIANS[name]), log_sd, participant_count)
            for name, log_sd in _POPULATION_LOG_SDS.items()
        },
        index=[f"p{number:02}" for number in range(1, participant_count + 1)],
    )
    log_ratios = np.log([lam_ratio, theta_ratio])
    ratios = rng.lognormal(log_ratios, _EFFECT_LOG_SD, (participant_count, 2))
    tables = []
    for condition, code in _CONDITION_CODES.items():
        parameters = participants.copy()
        parameters[["lam", "theta_at_stake"]] *= ratios**code
        choices = simulate(model, pairs, parameters, seed=int(rng.integers(2**32)))
        tables.append(choices.to_frame().assign(condition=condition))
    return pd.concat(tables, ignore_index=True)


def create_mixed_pairs(gains: np.ndarray, losses: np.ndarray) -> ChoiceSet:
    """Return zero (A) against a 50/50 gamble (B), for each combination of a gain and a loss."""
    outcomes = np.array([[[0, 0], [gain, -loss]] for gain in gains for loss in losses])
    return ChoiceSet(outcomes, np.broadcast_to([[1, 0], [0.5, 0.5]], outcomes.shape))


def simulate_example_study(seed: int) -> pd.DataFrame:
    """Return the trials that the chapter analyses when `data` is empty."""
    gain_pairs = designs.switching(18, seed=seed)
    loss_pairs = ChoiceSet(-gain_pairs.outcomes, gain_pairs.probabilities)
    mixed_pairs = create_mixed_pairs(np.arange(20, 100, 15), np.arange(15, 80, 15))
    pairs = ChoiceSet.concat([gain_pairs, loss_pairs, mixed_pairs])
    return simulate_two_conditions(
        pairs, participant_count=20, lam_ratio=EXAMPLE_LAM_RATIO, theta_ratio=1, seed=seed
    )
