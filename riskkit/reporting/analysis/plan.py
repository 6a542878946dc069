"""The analysis plan: the model and the effects, chosen from the design before any fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from riskkit.data.choices import Choices
from riskkit.models.model import Model
from riskkit.models.parameters import RATIO_NAMES
from riskkit.models.preparation import prepare_fit
from riskkit.models.responses import SENSITIVITY
from riskkit.plots.labels import QuantityLabels
from riskkit.populations.contrasts import reject_missing_values
from riskkit.populations.design import HierarchicalDesign
from riskkit.populations.effects import find_identified_at_every_level
from riskkit.populations.priors import for_model
from riskkit.readers.summary import assign_aliases
from riskkit.reporting.analysis.columns import (
    DEFAULT_FACTORS,
    find_column,
    find_default_factors,
    validate_numeric_covariate,
)
from riskkit.reporting.analysis.model_choice import (
    PlanNote,
    build_model,
    change_weighting,
    choose_model,
)
from riskkit.reporting.analysis.numbering import number_pairs
from riskkit.reporting.study.specification import Study
from riskkit.validation import validate_integer

DEFAULT_MAX_TRIALS = 200_000
_LINEAR_WEIGHTS_ASSUMPTION = "linear weights"


@dataclass(frozen=True)
class AnalysisPlan:
    """The data, the model options, the sampling limits and the effects to estimate."""

    choices: Choices  # participants are aliased, so that no fit, figure or table identifies them
    identifiers: Mapping[str, Any]  # alias -> participant identifier
    trial_pair_numbers: pd.Series  # by trial
    model_options: Mapping[str, Any]  # arguments of `build_model`
    seed: int
    max_draws: int
    max_trials: int
    factors: tuple[str, ...] = ()
    effects: Mapping[str, list[str]] = field(default_factory=dict)  # parameter -> columns
    notes: tuple[PlanNote, ...] = ()
    study: Study | None = None
    model_deviations: tuple[str, ...] = ()  # from the study's model
    forces_linear_weights: bool = False  # whether the design, and not the user, chose them

    @property
    def pair_numbers(self) -> np.ndarray:
        """The number of each of `choices.pairs`."""
        return self.trial_pair_numbers.groupby(self.choices.pair_index).min().to_numpy()

    @property
    def model(self) -> Model:
        """The requested model."""
        return build_model(self.model_options)

    @property
    def prepared_model(self) -> Model:
        """The model restricted to the parameters that the pairs identify, with its stake set."""
        return prepare_fit(self.model, self.choices, None).restricted_model

    @cached_property
    def labels(self) -> QuantityLabels:
        """The estimates' names, with the assumptions that the pairs or this plan forced."""
        prepared = prepare_fit(self.model, self.choices, None)
        model = prepared.restricted_model
        labels = QuantityLabels.from_restrictions(model, prepared.restrictions, self.choices.pairs)
        if not self.forces_linear_weights:
            return labels
        names = [name for name in model.parameters if model.get_spec(name).is_preference]
        assumptions = dict.fromkeys([*names, *RATIO_NAMES], _LINEAR_WEIGHTS_ASSUMPTION)
        return replace(labels, assumptions=assumptions | dict(labels.assumptions))

    @property
    def participant_count(self) -> int:
        return len(self.choices.participants)

    @property
    def effect_columns(self) -> list[str]:
        """The factors and covariates that have an effect on any parameter."""
        columns = (column for columns in self.effects.values() for column in columns)
        return list(dict.fromkeys(columns))

    def replace_model_options(self, **changes: Any) -> Self:
        options = {**self.model_options, **changes}
        if "weighting" not in changes:
            return replace(self, model_options=options)
        options = change_weighting(options, changes["weighting"])
        return replace(self, model_options=options, forces_linear_weights=False)


def create_plan(
    choices: Choices,
    *,
    study: Study | None = None,
    factors: Sequence[str] = DEFAULT_FACTORS,
    covariates: Sequence[str] = (),
    effects_on: Sequence[str] = (),
    seed: int = 1,
    max_draws: int = 0,
    max_trials: int = DEFAULT_MAX_TRIALS,
    **model_options: Any,
) -> AnalysisPlan:
    """Validate the options against `choices`. The notebook's parameters cell documents them."""
    pair_numbers = number_pairs(choices, study.trials if study else None)
    model_choice = choose_model(choices, study, **model_options)
    aliases = assign_aliases(choices.participants, "participant", {})
    plan = AnalysisPlan(
        choices,
        identifiers=dict(zip(aliases, choices.participants, strict=True)),
        trial_pair_numbers=pair_numbers,
        model_options=model_choice.options,
        seed=validate_integer("seed", seed, minimum=0),
        max_draws=validate_integer("max_draws", max_draws, minimum=0),
        max_trials=validate_integer("max_trials", max_trials, minimum=0),
        notes=model_choice.notes,
        study=study,
        model_deviations=model_choice.deviations,
        forces_linear_weights=model_choice.forces_linear_weights,
    )
    return _add_effects(
        plan, _list_unique(factors), _list_unique(covariates), _list_unique(effects_on)
    )


def _list_unique(names: Sequence[str]) -> list[str]:
    if isinstance(names, str):  # papermill's own command passes a single name as a string
        return [names]
    return list(dict.fromkeys(names))


def _add_effects(
    plan: AnalysisPlan, factors: list[str], covariates: list[str], effects_on: list[str]
) -> AnalysisPlan:
    """Return `plan` with aliased participants and the estimable effects.

    A default factor that cannot be estimated gives a note; a requested column raises ValueError.
    """
    model = plan.prepared_model
    targets = _select_effect_targets(plan, effects_on)
    trials = plan.choices.to_frame()
    covariates = [find_column(trials, name) for name in covariates]
    uses_default_factors = tuple(factors) == DEFAULT_FACTORS
    if uses_default_factors:
        factors = find_default_factors(trials, covariates)
        required_columns = covariates
    else:
        factors = [find_column(trials, name) for name in factors]
        required_columns = [*covariates, *factors]
    for covariate in covariates:
        if covariate in factors:
            raise ValueError(f"The column {covariate!r} is in both covariates and factors.")
        validate_numeric_covariate(trials, covariate)
    for column in required_columns:
        reject_missing_values(plan.choices, trials[column])

    aliases = pd.Index(list(plan.identifiers))
    trials["participant"] = aliases[plan.choices.person_index]
    # A categorical dtype sorts the levels, and keeps numeric levels from being fitted as a slope.
    trials = trials.astype(dict.fromkeys(factors, "category"))
    choices = replace(Choices.from_frame(trials), record=plan.choices.record)

    effects: dict[str, list[str]] = {}
    notes = list(plan.notes)
    for column in [*covariates, *factors]:
        identified = targets
        if column in factors:
            identified = find_identified_at_every_level(model, choices, trials[column])
        extended_effects = effects | {
            name: [*effects.get(name, []), column] for name in targets if name in identified
        }
        try:
            HierarchicalDesign.from_data(choices, for_model(model), extended_effects)
        except ValueError as error:
            if column in required_columns:
                raise
            notes.append(PlanNote(f"No effect of {column} is fitted. {error}"))
            continue
        effects = extended_effects
        if unidentified := [name for name in targets if name not in identified]:
            decision = (
                f"No effect of {column} on {', '.join(unidentified)} is fitted: at some of its "
                "levels the pairs can't identify that."
            )
            notes.append(PlanNote(decision))

    plan = replace(plan, choices=choices, effects=effects, notes=tuple(notes))
    return replace(plan, factors=tuple(name for name in factors if name in plan.effect_columns))


def _select_effect_targets(plan: AnalysisPlan, effects_on: list[str]) -> list[str]:
    """Return the parameters in `effects_on` and theta, or all free parameters if it is empty."""
    free_parameters = plan.prepared_model.parameters
    for name in effects_on:
        plan.model.validate_name(name)
        if name not in free_parameters:
            raise ValueError(f"effects_on names {name}, which is not fitted to these data.")
    if not effects_on:
        return list(free_parameters)
    # Without an effect on theta, a change in noise would bias the effects on preferences.
    return [name for name in free_parameters if name in effects_on or name == SENSITIVITY.name]
