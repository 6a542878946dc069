"""The designs and the true populations of the coverage study."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

import numpy as np
import pandas as pd
from scipy.special import ndtri

import riskkit as rk
from riskkit.arrays import Floats

RANDOM_RESPONDER_PROPORTION = 0.1
# The amount at which the sensitivity has its plausible range, where that is not the typical stake.
REFERENCE_STAKES = {"Stakes from 1 to a million": 80.0}


def _create_sure_pairs(rows: list[tuple[float, float, float, float]]) -> rk.ChoiceSet:
    """Each row is a sure amount, and a gamble's first outcome, its probability and the second."""
    outcomes = [[[sure, 0], [first, second]] for sure, first, _, second in rows]
    return rk.ChoiceSet(outcomes, [[[1, 0], [p, 1 - p]] for _, _, p, _ in rows])


def _create_grid(gains: Floats, losses: Floats) -> rk.ChoiceSet:
    return _create_sure_pairs([(0, gain, 0.5, -loss) for gain in gains for loss in losses])


def _create_grid_with_gains() -> rk.ChoiceSet:
    """After Sokol-Hessner and colleagues (2009)."""
    multipliers = np.linspace(0.25, 2, 15)
    mixed = [(0, gain, 0.5, -gain * k) for gain in (2, 4, 5, 6, 8, 9, 10, 12) for k in multipliers]
    gains = [(gain * k, gain, 0.5, 0) for gain in (4, 8, 12, 20, 30) for k in (0.3, 0.4, 0.5, 0.6)]
    return _create_sure_pairs(mixed + gains)


def _create_holt_laury() -> rk.ChoiceSet:
    pairs = rk.designs.holt_laury()
    return rk.ChoiceSet.concat([pairs, rk.ChoiceSet(2 * pairs.outcomes, pairs.probabilities)])


def _create_price_lists(signs: tuple[int, ...]) -> rk.ChoiceSet:
    """Lists of ten sure amounts against a gamble for 100, and with losses one of mixed gambles."""
    probabilities = (0.1, 0.25, 0.5, 0.75, 0.9)
    amounts = range(5, 100, 10)
    rows = [(s * sure, s * 100, p, 0) for s in signs for p in probabilities for sure in amounts]
    if -1 in signs:
        rows += [(0, 100, 0.5, -loss) for loss in amounts]
    return _create_sure_pairs(rows)


def _optimize(pair_count: int) -> rk.ChoiceSet:
    population = rk.plausible_people(rk.cpt(), stake=50, n=20)
    return rk.optimize_design(rk.cpt(), population, n_pairs=pair_count, amounts=(-50, 50), seed=1)


def _create_wide_stakes() -> rk.ChoiceSet:
    pairs = rk.datasets.rieskamp2008().pairs[np.arange(120) * 3 // 2]
    scales = np.resize([0.1, 1, 10, 1e3, 1e4], len(pairs))
    return rk.ChoiceSet(pairs.outcomes * scales[:, None, None], pairs.probabilities)


DESIGNS: dict[str, Callable[[], rk.ChoiceSet]] = {
    "50/50 grid, short": lambda: _create_grid(np.linspace(10, 40, 5), np.linspace(5, 25, 5)),
    "50/50 grid": lambda: _create_grid(np.arange(10, 42, 2.0), np.arange(5, 21, 2.0)),
    "50/50 grid with gains": _create_grid_with_gains,
    "Two Holt-Laury lists": _create_holt_laury,
    "Price lists, gains": lambda: _create_price_lists((1,)),
    "Price lists, all signs": lambda: _create_price_lists((1, -1)),
    "Rieskamp, a third": lambda: rk.datasets.rieskamp2008().pairs[::3],
    "Rieskamp, no mixed pairs": lambda: rk.datasets.rieskamp2008().pairs[:120],
    "Rieskamp": lambda: rk.datasets.rieskamp2008().pairs,
    "Optimized, short": lambda: _optimize(20),
    "Optimized": lambda: _optimize(40),
    "Optimized, long": lambda: _optimize(200),
    "Stakes from 1 to a million": _create_wide_stakes,
}


@cache
def get_pairs(design: str) -> rk.ChoiceSet:
    return DESIGNS[design]()


@dataclass(frozen=True)
class Truth:
    """A population. Its parameters are independent, with the ranges of `plausible_people`."""

    model: rk.Model
    ranges: dict[str, tuple[float, float]] = field(default_factory=dict)
    is_fitted_model: bool = False
    has_random_responders: bool = False

    def compute_parameters(self, z_scores: Floats, stake: float) -> pd.DataFrame:
        """Return plain values for `z_scores` of shape (participants, parameters)."""
        model = self.model.with_stake(stake)
        values = {}
        for name, column in zip(model.parameters, z_scores.T, strict=True):
            spec = model.get_spec(name)
            link = spec.prior.link
            lower, upper = link.to_coordinate(self.ranges.get(name, spec.population_range))
            coordinates = (lower + upper) / 2 + column * (upper - lower) / (2 * ndtri(0.975))
            values[model.get_unit_free_name(name)] = link.to_parameter(coordinates)
        return pd.DataFrame(model.in_both_units(values))[list(model.parameters)]


TRUTHS = {
    "Default model": Truth(rk.cpt(), is_fitted_model=True),
    "Lapse model": Truth(rk.cpt(lapse=True), is_fitted_model=True),
    "Prelec": Truth(rk.cpt(weighting="prelec")),
    "Pessimism": Truth(
        rk.cpt(weighting="log_odds"), {"eta_gain": (0.4, 1.2), "eta_loss": (0.8, 1.8)}
    ),
    "Lapses": Truth(rk.cpt(lapse=True), {"lapse": (0.02, 0.2)}),
    "Bias": Truth(rk.cpt(bias=True), {"bias": (-1.0, 0.0)}),
    "Random responders": Truth(rk.cpt(), has_random_responders=True),
}
