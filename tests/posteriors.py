"""Small simulated studies and cached posteriors that several test files share."""

import warnings
from functools import cache

import numpy as np
import pandas as pd

import riskkit as rk
from riskkit.posterior.diagnostics import ConvergenceWarning
from tests.generators import generate_close_pairs

MODEL = rk.cpt(fix={"gamma": 1, "delta": 1})
PARAMS = {"alpha": 0.85, "lam": 1.6, "theta": 0.3}
PAIRS = generate_close_pairs(40, 1)
# Identifiers that a parser or renderer could take for numbers, missing values or markup.
PARTICIPANT_IDS = ["007", "7", "NA", "$a$", "<b>x</b>", "=1+1", r"$\bad{$", "Zoë/é"]


@cache
def get_choices():
    """Return the choices, in two conditions, of participants whose lam ranges from 0.4 to 5."""
    lam = np.geomspace(0.4, 5, len(PARTICIPANT_IDS))
    params = pd.DataFrame(PARAMS | {"lam": lam}, PARTICIPANT_IDS)
    frames = [
        rk.simulate(MODEL, PAIRS, params, seed=seed).to_frame().assign(mood=mood)
        for seed, mood in enumerate([r"$\calm$", "a/b [c]"])
    ]
    return rk.Choices.from_frame(pd.concat(frames))


def draw_population(participant_count, seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {name: value * rng.lognormal(0, 0.12, participant_count) for name, value in PARAMS.items()}
    )


def simulate_study():
    return rk.simulate(MODEL, PAIRS, draw_population(8, 1), seed=1)


def fit_short_chains(fit, model, data, max_draws=12, seed=1, **options):
    """Call `fit` with a low `max_draws`, and suppress its ConvergenceWarning."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return fit(model, data, seed=seed, progress=False, max_draws=max_draws, **options)


@cache
def get_hierarchical_posterior():
    return rk.fit_hierarchical(MODEL, get_choices(), seed=1, progress=False)


@cache
def get_effects_posterior():
    return fit_short_chains(rk.fit_hierarchical, MODEL, get_choices(), 30, effects={"lam": "mood"})


@cache
def get_pooled_posterior():
    return fit_short_chains(rk.fit_posterior, MODEL, get_choices(), 100)
