"""Small studies drawn from the prior, and fault injection, for validating the sampler.

Parameters drawn from the prior are an exact posterior draw given the choices simulated from them.
The invariance tests (Geweke, 2004) and simulation-based calibration both rely on that.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

import riskkit as rk
from riskkit.arrays import Bools, Floats
from riskkit.data.blocks import PairBlocks
from riskkit.mcmc.chains import ChainBatch
from riskkit.models.predictor import Predictor
from riskkit.models.preparation import prepare_fit
from riskkit.populations.design import HierarchicalDesign
from riskkit.populations.effects import resolve_effects
from riskkit.populations.priors import Priors, get_prior_coordinates, resolve_priors

EFFECTS = {"lam": "condition", "alpha": "age"}  # one within participants and one between them


class SmallStudy:
    """Participants of different ages, each of whom sees the same mixed pairs in two conditions.

    `effects` have shape (..., participants, terms), and `hyperparameters` (..., hyperparameters).
    """

    def __init__(
        self, model: rk.Model, priors: Priors, participant_count: int, pair_count: int
    ) -> None:
        self.pairs = rk.designs.no_dominance(pair_count, "mixed", seed=1)
        strata = pd.MultiIndex.from_product(
            [range(participant_count), ["first", "second"]], names=["participant", "condition"]
        )
        self.frame = strata.to_frame(index=False).merge(self.pairs.to_frame(), how="cross")
        self.frame["age"] = 20 + self.frame["participant"] ** 2
        self.placeholder_data = self.create_choices(np.zeros(len(self.frame), bool))
        prepared = prepare_fit(model, self.placeholder_data, None)
        self.model = prepared.restricted_model
        self.priors = resolve_priors(prepared, priors)
        columns, _ = resolve_effects(prepared, self.placeholder_data, EFFECTS)
        self.design = HierarchicalDesign.from_data(self.placeholder_data, self.priors, columns)
        self.hyperpriors = [hyperparameter.prior for hyperparameter in self.design.hyperparameters]
        self.term_count = len(self.design.hierarchy.term_coordinates)

    def create_choices(self, chose_b: Bools) -> rk.Choices:
        return rk.Choices.from_frame(self.frame.assign(choice=np.where(chose_b, "B", "A")))

    def compute_population_moments(self, hyperparameters: Floats) -> tuple[Floats, Floats]:
        """Return the effects' means (..., participants, terms) and SDs (..., 1, terms)."""
        hierarchy = self.design.hierarchy
        coefficients = hyperparameters[..., None, : -self.term_count]
        sds = hyperparameters[..., None, -self.term_count :]
        term_indicators = np.eye(self.term_count)[hierarchy.coefficient_terms]
        return (coefficients * hierarchy.participant_design) @ term_indicators, sds

    def tabulate_params(self, effects: Floats) -> pd.DataFrame:
        """Return a row of parameters for each draw, participant and condition."""
        points = self.design.compute_stratum_points(effects)
        params = get_prior_coordinates(self.priors).decode(points)
        return pd.DataFrame({name: values.ravel() for name, values in params.items()})

    def compute_log_likelihood(self, effects: Floats, chose_b: Bools) -> Floats:
        # `Model.predict` would refuse the rare draw whose alpha overflows the plain utility.
        blocks = PairBlocks.from_arrays(self.pairs.outcomes, self.pairs.probabilities)
        predictor = Predictor(self.model, get_prior_coordinates(self.priors), blocks)
        points = self.design.compute_stratum_points(effects)
        prediction = predictor.predict(points.reshape(-1, points.shape[-1]))
        shape = *effects.shape[:-2], -1
        log_b = prediction.log_b.reshape(shape)
        log_a = prediction.log_a.reshape(shape)
        return np.where(chose_b, log_b, log_a).sum(axis=-1)

    def draw_studies(self, count: int, rng: np.random.Generator) -> tuple[Floats, Floats, Bools]:
        """Return the hyperparameters, effects and choices of `count` studies."""
        hyperparameters = np.column_stack([prior.draw(rng, count) for prior in self.hyperpriors])
        effects = rng.normal(*self.compute_population_moments(hyperparameters))
        prob_b = self.model.prob_b(self.pairs, self.tabulate_params(effects)).reshape(count, -1)
        return hyperparameters, effects, rng.random(prob_b.shape) < prob_b


def _draw_overdispersed_normal(rng: np.random.Generator, *args: Any, **options: Any) -> Floats:
    values = rng.standard_normal(*args, **options)
    values *= 1.1  # in place, since the caller may pass `out`
    return values


# By name: the method of the random generator, and its replacement.
FAULTS: dict[str, tuple[str, Callable[..., Any]]] = {
    "always accept": ("standard_exponential", lambda rng, size: np.full(size, np.inf)),
    "normal SD times 1.1": ("standard_normal", _draw_overdispersed_normal),
    "degrees of freedom minus 1": ("chisquare", lambda rng, df, size: rng.chisquare(df - 1, size)),
    "degrees of freedom halved": ("chisquare", lambda rng, df, size: rng.chisquare(df / 2, size)),
}


class FaultyGenerator:
    """A proxy for a random generator that has one of the `FAULTS`."""

    def __init__(self, rng: np.random.Generator, fault: str) -> None:
        self.rng = rng
        method_name, replacement = FAULTS[fault]
        setattr(self, method_name, partial(replacement, rng))

    def __getattr__(self, name: str) -> Any:
        return getattr(self.rng, name)


def inject_fault(update_class: type, fault: str) -> AbstractContextManager:
    """Return a context in which every update of `update_class` has one of the `FAULTS`."""
    apply_update = update_class.__call__

    def apply_with_fault(self: Any, batch: ChainBatch, rng: np.random.Generator) -> Any:
        return apply_update(self, batch, FaultyGenerator(rng, fault))

    return patch.object(update_class, "__call__", apply_with_fault)
