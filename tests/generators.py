"""Pairs, parameter values and models for tests. The model lists cover every built-in component."""

import numpy as np

import riskkit as rk
from riskkit.models.responses import CHOICE_RULES
from riskkit.models.standardizations import STANDARDIZATIONS
from riskkit.models.utility import UTILITY_FUNCTIONS
from riskkit.models.weighting import WEIGHTING_FUNCTIONS


def generate_irregular_pairs(pair_count, seed, losses=True):
    """One to five outcomes, unsorted, with zeros, repeated amounts and zero probabilities."""
    rng = np.random.default_rng(seed)
    amounts = np.r_[0, np.round(rng.uniform(-90 if losses else 0.2, 90, 25), 1)]
    x = rng.choice(amounts, (pair_count, 2, 5))
    weights = rng.integers(0, 30, x.shape).astype(float)
    weights *= np.arange(5) < rng.integers(1, 6, (pair_count, 2, 1))
    weights[..., 0] += 1
    return rk.ChoiceSet(x, weights / weights.sum(axis=2, keepdims=True))


def generate_close_pairs(pair_count, seed, low=-100):
    """Two-outcome pairs with similar expected values, so that choices are informative."""
    rng = np.random.default_rng(seed)
    x = rng.integers(low, 101, (20 * pair_count, 2, 2))
    p = rng.integers(5, 96, (20 * pair_count, 2)) / 100
    pairs = rk.ChoiceSet(x, np.stack([p, 1 - p], axis=2))
    return pairs[np.abs(np.diff(pairs.expected_values())[:, 0]) < 12][:pair_count]


PARAMETER_RANGES = {
    **dict.fromkeys(("alpha", "beta", "gamma", "delta", "eta_gain", "eta_loss"), (0.35, 1.5)),
    "theta": (0.05, 0.5),
    "lam": (0.5, 3),
    "lapse": (0.01, 0.3),
    "bias": (-1, 1),
}


def draw_params(model, seed):
    rng = np.random.default_rng(seed)
    return {
        name: rng.uniform(*PARAMETER_RANGES.get(name, model.specs[name].population_range))
        for name in model.parameters
    }


def prelec(p, c=1):
    return np.exp(-((-np.log(p)) ** c))


def exponential(x, rho):
    return (1 - np.exp(-rho * x)) / rho


def expo_power(x, r, a):
    return -np.expm1(-a * x**r) / a


def prelec_mixture(p, c=1, elevation=1, proportion=0.5):
    return proportion * np.exp(-elevation * (-np.log(p)) ** c) + (1 - proportion) * p


PRELEC = rk.define_weighting(prelec, c=(0.05, 3))
EXPONENTIAL = rk.define_utility(exponential, rho=(0.001, 0.06))
EXPO_POWER = rk.define_utility(expo_power, r=(0.2, 1.2), a=(0.0001, 0.02))
PRELEC_MIXTURE = rk.define_weighting(
    prelec_mixture, c=(0.2, 2), elevation=(0.5, 2), proportion=(0, 1)
)

GAIN_MODELS = [
    *(rk.expected_utility(name) for name in STANDARDIZATIONS),
    *(rk.expected_utility("variance", rule=rule, lapse=True, bias=True) for rule in CHOICE_RULES),
]
MIXED_MODELS = [
    *(rk.expected_utility(utility=name) for name in UTILITY_FUNCTIONS),
    *(rk.cpt(utility=name) for name in UTILITY_FUNCTIONS),
    rk.cpt(tie={}, rank_dependent=False),
    rk.cpt(tie={"delta": "gamma"}, fix={"lam": 2}, rule="probit"),
    rk.cpt(fix={"gamma": 1, "delta": 1}, bias=True),
    *(rk.cpt(tie={}, weighting=name, lapse=True) for name in WEIGHTING_FUNCTIONS),
]
# (model, whether its pairs may hold losses)
MODEL_CASES = [(model, False) for model in GAIN_MODELS] + [(model, True) for model in MIXED_MODELS]
USER_MODEL_CASES = [
    *((rk.expected_utility(s, utility=EXPO_POWER), False) for s in (None, "utility", "outcome")),
    (rk.expected_utility("variance", utility=EXPO_POWER), False),
    (rk.expected_utility(utility=EXPONENTIAL), True),
    (rk.cpt(weighting=PRELEC), True),
    (rk.cpt(tie={}, utility=EXPO_POWER, weighting="log_odds"), True),
    (rk.cpt(tie={}, weighting=PRELEC_MIXTURE, rank_dependent=False), True),
    (rk.cpt(tie={}, utility=EXPONENTIAL, weighting=PRELEC_MIXTURE, lapse=True), True),
]
