"""Pairs and choices for the tests of maximum likelihood."""

import numpy as np
import pandas as pd

import riskkit as rk
from tests.generators import generate_close_pairs

PARAMS = {"alpha": 0.8, "gamma": 0.7, "delta": 0.8, "lam": 1.5, "theta": 0.3}
MIXED_PAIRS = generate_close_pairs(150, 1)
GAIN_PAIRS = generate_close_pairs(100, 1, low=1)
EU = rk.expected_utility()


def simulate_choices(pairs, participant_count=3):
    return rk.simulate(rk.cpt(), pairs, pd.DataFrame([PARAMS] * participant_count), seed=1)


def create_trials(pairs, participant, chose_b):
    return pairs.to_frame().assign(participant=participant, choice=np.where(chose_b, "B", "A"))


def concatenate_trials(*frames):
    return rk.Choices.from_frame(pd.concat(frames, ignore_index=True))
