"""The trial list, and the responses that the bots give to it."""

import numpy as np
import pandas as pd

import riskkit as rk

# Participant -> displayed text of a pair -> "A", "B", or None for a missed trial.
type Responses = dict[str, dict[str, str | None]]

SEED = 1
PARTICIPANTS = pd.DataFrame(
    {"participant": ["007", "012", "101"], "alpha": [0.7, 0.85, 1.0], "lam": [2.0, 1.5, 1.0]}
)
FIXED_PARAMETERS = {"gamma": 0.7, "delta": 0.7, "theta": 0.5}
DROPOUT = "044"  # leaves before the task
MISSED_PAIR_INDICES = {"007": [2], "012": [], "101": [11]}


def build_pairs() -> rk.ChoiceSet:
    """Build pairs with fractional amounts, losses, unused outcomes and a repeating decimal."""
    amounts = np.array([[[15.0, 0, 0], [60, 10, -20]]])
    probabilities = np.array([[[1, 0, 0], [1 / 3, 1 / 3, 1 / 3]]])
    three_outcomes = rk.ChoiceSet(amounts, probabilities)
    mixed = rk.designs.no_dominance(5, domain="mixed", seed=SEED)
    return rk.ChoiceSet.concat([rk.designs.holt_laury(), mixed, three_outcomes])


def format_gamble(label: str, amounts: np.ndarray, probabilities: np.ndarray) -> str:
    outcomes = [f"{x:g} ({p:.0%})" for x, p in zip(amounts, probabilities, strict=True) if p > 0]
    return f"{label}: {' or '.join(outcomes)}"


def format_stimuli(pairs: rk.ChoiceSet) -> list[str]:
    """Return the text that every experiment must display for each pair."""
    return [
        "\n".join(map(format_gamble, "AB", amounts, probabilities, strict=True))
        for amounts, probabilities in zip(pairs.outcomes, pairs.probabilities, strict=True)
    ]


def simulate_trials(pairs: rk.ChoiceSet) -> rk.Choices:
    """Simulate the answered trials: every participant on every pair, except the missed trials."""
    model = rk.cpt(fix=FIXED_PARAMETERS)
    simulated = rk.simulate(model, pairs, PARTICIPANTS, seed=SEED)
    frame = simulated.to_frame()
    is_missed = np.zeros(len(frame), bool)
    for participant, indices in MISSED_PAIR_INDICES.items():
        is_missed |= (frame["participant"] == participant) & np.isin(simulated.pair_index, indices)
    return rk.Choices.from_frame(frame[~is_missed])


def build_responses(pairs: rk.ChoiceSet, trials: rk.Choices) -> Responses:
    """Key the choices by displayed text, so that a bot fails if a program displays another pair."""
    responses: Responses = {DROPOUT: {}}
    for participant in trials.participants:
        responses[participant] = dict.fromkeys(format_stimuli(pairs))
    stimuli = format_stimuli(trials.pairs[trials.pair_index])
    frame = trials.to_frame()
    for participant, stimulus, choice in zip(
        frame["participant"], stimuli, frame["choice"], strict=True
    ):
        responses[participant][stimulus] = choice
    return responses
