"""The options of the analysis model: the user's, then the study's, then the design's."""

from collections.abc import Container, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from riskkit.data.choices import Choices
from riskkit.designs.auditing import audit
from riskkit.models.model import Model
from riskkit.models.parameters import Role
from riskkit.models.preparation import prepare_fit
from riskkit.models.presets import cpt
from riskkit.models.responses import BIAS, LAPSE_RATE
from riskkit.models.utility import LOSS_AVERSION
from riskkit.models.weighting import LINEAR_WEIGHTING, WEIGHTING_FUNCTIONS
from riskkit.reporting.study.specification import Study

AUTO = "auto"
_AUTO_TIE = {"beta": AUTO}  # an empty mapping frees beta, so it cannot mean "not given"
_SWITCH_VALUES = {"true": True, "yes": True, "false": False, "no": False, AUTO: None}
# Of the estimation errors of weighting and curvature. A Holt-Laury list gives 0.95.
_MIN_CONFOUNDED_CORRELATION = 0.9
# One trial that only a lapse can fail gives a standard error of 0.31 at a rate of 0.05.
_MAX_LAPSE_STANDARD_ERROR = 0.25
_MIN_TRIALS_FOR_LAPSE = 20  # in a shorter list, asymptotic errors do not hold
_CURVATURE_FORM = WEIGHTING_FUNCTIONS["tk"]
_ELEVATION_FORM = WEIGHTING_FUNCTIONS["log_odds"]
# The options `fix` and `tie` may name the parameters of any weighting function.
WEIGHTING_NAMES = {
    spec.name for function in WEIGHTING_FUNCTIONS.values() for spec in function.specs
}
ELEVATION_NAMES = WEIGHTING_NAMES - {spec.name for spec in _CURVATURE_FORM.specs}


@dataclass(frozen=True)
class PlanNote:
    """A decision that the plan made. The methods section omits the `advice` to the user."""

    decision: str
    advice: str = ""

    def __str__(self) -> str:
        return f"{self.decision} {self.advice}" if self.advice else self.decision


_WEIGHTING_NOTES = {
    LINEAR_WEIGHTING.name: PlanNote(
        "Probabilities are taken as they are (linear weights): on these pairs, as on a price list, "
        "weighting and curvature predict nearly the same choices. Curvature therefore stands for "
        "both.",
        advice="Set weighting to fit a form all the same.",
    ),
    _CURVATURE_FORM.name: PlanNote(
        "The weights are Tversky and Kahneman's, since these trials measure a separate elevation "
        "too imprecisely.",
        advice="Set weighting to log_odds to fit one all the same.",
    ),
    _ELEVATION_FORM.name: PlanNote(
        "The weights are log-odds weights, since these trials measure both their curvature and "
        "their elevation.",
        advice="Set weighting for another form.",
    ),
}
_LAPSE_NOTES = {
    True: PlanNote(
        "A lapse rate is fitted, since some pairs are easy enough to show random choices.",
        advice="Set lapse to false to leave it out.",
    ),
    False: PlanNote(
        "No lapse rate is fitted, since too few trials are easy enough to show random choices.",
        advice="Set lapse to true to fit one all the same.",
    ),
}


class ModelChoice(NamedTuple):
    options: dict[str, Any]  # arguments of `build_model`
    notes: tuple[PlanNote, ...]
    deviations: tuple[str, ...]  # from the study's model
    forces_linear_weights: bool  # whether the design, and not the user, chose them


def build_model(options: Mapping[str, Any]) -> Model:
    """Return `cpt(**options)`, where "weighting" may also be "linear"."""
    options = dict(options)
    if options["weighting"] == LINEAR_WEIGHTING.name:
        options["weighting"] = _CURVATURE_FORM.name
        options["tie"] = omit_keys(options["tie"], WEIGHTING_NAMES)
        neutral_values = {spec.name: spec.neutral for spec in _CURVATURE_FORM.specs}
        options["fix"] = neutral_values | options["fix"]
    return cpt(**options)


def change_weighting(options: Mapping[str, Any], weighting: str) -> dict[str, Any]:
    """Return `options` without the fixed values and ties that are specific to their own form."""
    fix = omit_keys(options["fix"], WEIGHTING_NAMES)
    tie = omit_keys(options["tie"], ELEVATION_NAMES)
    return {**options, "weighting": weighting, "fix": fix, "tie": tie}


def omit_keys[T](mapping: Mapping[str, T], keys: Container[str]) -> dict[str, T]:
    return {key: value for key, value in mapping.items() if key not in keys}


def choose_model(
    choices: Choices,
    study: Study | None,
    *,
    weighting: str = AUTO,
    fix: Mapping[str, float] | None = None,
    tie: Mapping[str, str] | None = None,
    rule: str = AUTO,
    lapse: bool | str = AUTO,
    bias: bool | str = AUTO,
) -> ModelChoice:
    """Resolve each "auto". Of `choices`, only the pairs and the trial counts are used."""
    forms = (AUTO, LINEAR_WEIGHTING.name, *WEIGHTING_FUNCTIONS)
    if weighting not in forms:
        raise ValueError(f"Unknown weighting {weighting!r}; choose from {', '.join(forms)}.")
    requested = {
        "weighting": None if weighting == AUTO else weighting,
        "tie": None if tie == _AUTO_TIE else tie,
        "rule": None if rule == AUTO else rule,
        "lapse": _parse_switch("lapse", lapse),
        "bias": _parse_switch("bias", bias),
    }
    given = {name: value for name, value in requested.items() if value is not None}
    defaults = _get_default_options(study)
    options = defaults
    if study and given.get("weighting", defaults["weighting"]) != defaults["weighting"]:
        options = change_weighting(defaults, weighting)
    options = options | given
    options["fix"] = options["fix"] | dict(fix or {})
    options["tie"] = omit_keys(options["tie"], options["fix"])
    deviations = _describe_deviations(study, defaults, options) if study else []

    notes = []
    has_automatic_lapse = options["lapse"] is None and LAPSE_RATE.name not in options["fix"]
    options["lapse"] = bool(options["lapse"])
    has_automatic_weighting = options["weighting"] is None
    if has_automatic_weighting:
        options["weighting"], weighting_notes = _choose_weighting(choices, options)
        notes += weighting_notes
    if has_automatic_lapse:
        options["lapse"] = _identifies_lapse_rate(choices, options)
        notes.append(_LAPSE_NOTES[options["lapse"]])
    is_forced = has_automatic_weighting and options["weighting"] == LINEAR_WEIGHTING.name
    return ModelChoice(options, tuple(notes), tuple(deviations), is_forced)


def _parse_switch(name: str, value: bool | str) -> bool | None:
    text = str(value).lower()
    if text not in _SWITCH_VALUES:
        raise ValueError(f"{name} must be true, false or auto; got {value!r}.")
    return _SWITCH_VALUES[text]


def _get_default_options(study: Study | None) -> dict[str, Any]:
    """Return the options of the study's model, or of `cpt`. The design decides those at None."""
    model = study.model if study else cpt()
    options: dict[str, Any] = {
        "weighting": model.weighting if study else None,
        "fix": dict(model.fixed),
        "tie": dict(model.tied),
        "rule": model.rule,
        "lapse": study.model_options.get("lapse") if study else None,
        "bias": BIAS.name in model.parameters,
    }
    if study and LOSS_AVERSION.name not in model.names:  # expected utility
        options["tie"] = dict(cpt().tied)
        if study.trials.pairs.possible_outcomes().min() < 0:
            options["fix"][LOSS_AVERSION.name] = LOSS_AVERSION.neutral
    return options


def _describe_deviations(
    study: Study, planned: Mapping[str, Any], options: Mapping[str, Any]
) -> list[str]:
    deviations = [
        f"{name} is {options[name]}, where the study file has {value}."
        for name, value in planned.items()
        if value is not None and options[name] != value
    ]
    if planned["lapse"] is None and options["lapse"]:
        deviations.append("lapse is True, where the study file has no lapse rate.")
    if standardization := study.model.standardization:
        deviations.append(f"The study file's {standardization} standardization is not applied.")
    if not study.model.rank_dependent:
        deviations.append("The weights are rank-dependent, where the study file's are not.")
    return deviations


def _choose_weighting(choices: Choices, options: Mapping[str, Any]) -> tuple[str, list[PlanNote]]:
    """Return the most flexible form that the trials identify, with a note if they decided it."""
    if not ELEVATION_NAMES.isdisjoint([*options["fix"], *options["tie"]]):
        return _ELEVATION_FORM.name, []
    model = build_model({**options, "weighting": _CURVATURE_FORM.name})
    fixes_curvature = not WEIGHTING_NAMES.isdisjoint(options["fix"])
    if fixes_curvature or prepare_fit(model, choices, None).restricted_model.is_linear:
        return _CURVATURE_FORM.name, []
    if _is_weighting_confounded(model, choices):
        form = LINEAR_WEIGHTING.name
    elif _identifies_elevation(choices, options):
        form = _ELEVATION_FORM.name
    else:
        form = _CURVATURE_FORM.name
    return form, [_WEIGHTING_NOTES[form]]


def _is_weighting_confounded(model: Model, choices: Choices) -> bool:
    """Return whether every weighting parameter's error is highly correlated with a curvature's."""
    weighting_names = [spec.name for spec in model.components.weighting.specs]
    utility_names = [spec.name for spec in model.components.utility.specs]
    correlations = audit(model, choices).correlations
    block = correlations.filter(weighting_names, axis=0).filter(utility_names)
    if block.empty:
        return False
    return bool((block.abs().max(axis=1) >= _MIN_CONFOUNDED_CORRELATION).all())


def _identifies_elevation(choices: Choices, options: Mapping[str, Any]) -> bool:
    """Return whether log-odds weights leave no utility or weighting parameter barely measured.

    The standard errors are those of the population's mean, which the hierarchical fit estimates.
    """
    model = build_model({**options, "weighting": _ELEVATION_FORM.name})
    individual_errors = audit(model, choices).precision["standard_error"]
    errors = individual_errors / np.sqrt(len(choices.participants))
    free_names = prepare_fit(model, choices, None).restricted_model.parameters
    specs = [model.get_spec(name) for name in free_names]
    shape_specs = [spec for spec in specs if spec.role in (Role.UTILITY, Role.WEIGHTING)]
    return all(errors[spec.name] <= spec.max_standard_error for spec in shape_specs)


def _identifies_lapse_rate(choices: Choices, options: Mapping[str, Any]) -> bool:
    if np.median(np.bincount(choices.person_index)) < _MIN_TRIALS_FOR_LAPSE:
        return False
    model = build_model({**options, "lapse": True})
    errors = audit(model, choices).precision["standard_error"]
    return bool(errors[LAPSE_RATE.name] <= _MAX_LAPSE_STANDARD_ERROR)
