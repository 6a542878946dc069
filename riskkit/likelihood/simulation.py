"""Choices drawn from a model."""

import numpy as np
import pandas as pd

from riskkit.data.choices import Choices
from riskkit.data.gambles import ChoiceSet
from riskkit.likelihood.binary import draw_choices
from riskkit.models.model import Model
from riskkit.models.preparation import prepare_model
from riskkit.models.values import Params
from riskkit.validation import validate_product

MAX_SIMULATED_TRIALS = 5_000_000


def simulate(model: Model, pairs: ChoiceSet, params: Params, seed: int | None = None) -> Choices:
    """Simulate one choice of each participant in each pair.

    Parameters
    ----------
    params : mapping, or table with a row for each participant
        A table's `participant` column, or else its index, names the participants. Participants
        times pairs is at most 5,000,000; `recover` simulates and fits more without keeping the
        choices.

    Examples
    --------
    >>> pairs = rk.ChoiceSet([[[50, 0], [100, 0]]] * 20, [[[1, 0], [0.5, 0.5]]] * 20)
    >>> people = pd.DataFrame({"alpha": [0.8, 1.2], "theta": [0.4, 0.06]})
    >>> rk.simulate(rk.expected_utility(), pairs, people, seed=1)
    Choices(40 trials, 2 people, 1 distinct pairs)
    """
    values = prepare_model(model, pairs, params).values
    participant_count = max(map(np.size, values.values()), default=1)
    counts = {"participants in params": participant_count, "pairs": len(pairs)}
    validate_product(counts, MAX_SIMULATED_TRIALS)
    probabilities = model.prob_b(pairs, params).reshape(-1, len(pairs))
    participants: pd.Index = pd.RangeIndex(len(probabilities))
    if isinstance(params, pd.DataFrame):
        participants = pd.Index(params["participant"]) if "participant" in params else params.index
    if participants.has_duplicates:
        duplicate = participants[participants.duplicated()][0]
        raise ValueError(f"Participant {duplicate!r} has more than one row.")
    chose_b = draw_choices(probabilities, probabilities.shape, np.random.default_rng(seed))
    frame = pairs.to_frame().iloc[np.tile(np.arange(len(pairs)), len(participants))]
    frame = frame.reset_index(drop=True).assign(choice=np.where(chose_b.ravel(), "B", "A"))
    frame.insert(0, "participant", participants.repeat(len(pairs)))
    return Choices.from_frame(frame)
