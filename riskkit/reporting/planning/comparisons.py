"""Baselines for a user's design and model, and the simulated errors that compare designs."""

from dataclasses import replace

import numpy as np
import pandas as pd

from riskkit import designs
from riskkit.data.gambles import ChoiceSet
from riskkit.data.structure import PAIR_KINDS
from riskkit.models.model import Model
from riskkit.models.presets import cpt
from riskkit.simulation.recovery import recover

_GENERATED_MAX_AMOUNT = 100  # of `designs.no_dominance`


def create_baseline_design(reference: ChoiceSet, seed: int) -> ChoiceSet:
    """Return random pairs without dominance, with the size and outcome range of `reference`."""
    outcomes = reference.possible_outcomes()
    max_gain = outcomes.max()
    max_loss = -outcomes.min()
    is_present = (max_gain > 0, max_loss > 0, max_gain > 0 and max_loss > 0)
    domains = [domain for domain, present in zip(PAIR_KINDS, is_present, strict=True) if present]
    pair_counts = [len(part) for part in np.array_split(range(len(reference)), len(domains))]
    pairs = ChoiceSet.concat(
        designs.no_dominance(pair_count, domain, seed=seed + index)
        for index, (pair_count, domain) in enumerate(zip(pair_counts, domains, strict=True))
        if pair_count
    )
    scale = np.where(pairs.outcomes > 0, max_gain, max_loss) / _GENERATED_MAX_AMOUNT
    return ChoiceSet(pairs.outcomes * scale, pairs.probabilities)


def simulate_median_errors(
    model: Model, pairs: ChoiceSet, population: pd.DataFrame, n_sims: int, seed: int, stake: float
) -> pd.Series:
    """Return each parameter's median absolute error; of its logarithm if it is log-scaled."""
    summary = recover(replace(model, stake=stake), pairs, population, n_sims, seed=seed).summary()
    is_log = np.array([model.get_spec(name).is_logarithmic for name in summary.index])
    return summary["median_log_abs_dev"].where(is_log, summary["median_abs_dev"])


def create_competing_models(
    model: Model, population: pd.DataFrame
) -> tuple[dict[str, Model], dict[str, pd.DataFrame]]:
    """Return the models and populations for `recover_models`, keyed "Yours" and "Rival".

    The alternative is `model` with linear weights or, if it has no free weighting parameter, CPT.
    """
    populations = {"Yours": population}
    neutral_weighting = {
        spec.name: spec.neutral
        for spec in model.components.weighting.specs
        if spec.name in model.parameters
    }
    if neutral_weighting:
        alternative_model = replace(model, fixed={**model.fixed, **neutral_weighting})
        populations["Rival"] = population.drop(columns=list(neutral_weighting), errors="ignore")
    else:
        alternative_model = cpt(rule=model.rule)
    return {"Yours": model, "Rival": alternative_model}, populations
