"""The fits of an analysis plan, with their cost limited according to the number of trials."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from riskkit.data.choices import Choices
from riskkit.mcmc.hierarchical import fit_hierarchical
from riskkit.mcmc.pooled import fit_posterior
from riskkit.mle.fitting import Fit, fit
from riskkit.models.parameters import RATIO_NAMES
from riskkit.populations.coding import EffectCoding, compute_level_stakes
from riskkit.posterior.predictive import PredictiveCheck
from riskkit.posterior.results import BasePosterior, Posterior
from riskkit.reporting.analysis.plan import DEFAULT_MAX_TRIALS, AnalysisPlan

_TRIAL_DRAW_BUDGET = 60_000_000  # trials * draws; limits a non-converging fit to minutes
_MIN_DRAW_LIMIT = 500
_MAX_DRAW_LIMIT = 10_000


@dataclass(frozen=True)
class ProfiledFit:
    """A maximum-likelihood fit, with its profile-likelihood intervals unless they were skipped."""

    fit: Fit
    intervals: pd.DataFrame | None


@dataclass(frozen=True)
class IndividualFits(ProfiledFit):
    """The fit to all trials, and one for each level of each within-participant factor."""

    by_level: dict[tuple[str, str], ProfiledFit]  # keyed by (factor, level)


def fit_individuals(plan: AnalysisPlan) -> IndividualFits:
    """Fit each participant separately by maximum likelihood.

    As in the hierarchical fit, levels whose stakes differ each have their own typical stake.
    """
    common_stake = plan.prepared_model.stake
    computes_intervals = len(plan.choices) <= max(plan.max_trials, DEFAULT_MAX_TRIALS)

    def fit_and_profile(choices: Choices, stake: float | None) -> ProfiledFit:
        result = fit(plan.model, choices, stake=stake)
        return ProfiledFit(result, result.intervals() if computes_intervals else None)

    trials = plan.choices.to_frame()
    stake_factors = EffectCoding.from_data(plan.choices, plan.factors).stake_factors
    by_level = {}
    for factor in plan.factors:
        is_within_participant = trials.groupby("participant")[factor].nunique().max() > 1
        if not is_within_participant:
            continue
        trial_stakes = compute_level_stakes(plan.choices, trials, [factor])
        for level, level_trials in trials.groupby(factor, observed=True):
            is_at_level = trials.index.isin(level_trials.index)
            stake = trial_stakes[is_at_level][0] if factor in stake_factors else common_stake
            level_choices = plan.choices.select_trials(is_at_level)
            by_level[factor, str(level)] = fit_and_profile(level_choices, stake)
    overall = fit_and_profile(plan.choices, common_stake)
    return IndividualFits(overall.fit, overall.intervals, by_level)


def sample_posterior(plan: AnalysisPlan, **options: Any) -> BasePosterior | None:
    """Sample the hierarchical posterior, or a single participant's; None above `max_trials`."""
    if len(plan.choices) > plan.max_trials:
        return None
    if plan.max_draws:
        options.setdefault("max_draws", plan.max_draws)
    if plan.participant_count == 1:
        return fit_posterior(plan.model, plan.choices, seed=plan.seed, **options)
    draw_limit = np.clip(_TRIAL_DRAW_BUDGET / len(plan.choices), _MIN_DRAW_LIMIT, _MAX_DRAW_LIMIT)
    options.setdefault("max_draws", int(draw_limit))
    free_parameters = plan.prepared_model.parameters
    effects = {name: columns for name, columns in plan.effects.items() if name in free_parameters}
    return fit_hierarchical(plan.model, plan.choices, seed=plan.seed, effects=effects, **options)


def run_predictive_check(posterior: BasePosterior | None) -> PredictiveCheck | None:
    """Return the posterior predictive check; None without a converged posterior."""
    return posterior.predictive() if posterior is not None and posterior.converged else None


def get_converged_hierarchical(posterior: BasePosterior | None) -> Posterior | None:
    """Return `posterior` if it is hierarchical and has converged, else None."""
    return posterior if isinstance(posterior, Posterior) and posterior.converged else None


def sort_ratios_first(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: name not in RATIO_NAMES)


def list_reported_names(posterior: BasePosterior) -> list[str]:
    """Return the ratios, then the free parameters in the unit of their priors."""
    ratios = [name for name in RATIO_NAMES if name in posterior.median_draws]
    return [*ratios, *posterior.priors]


def get_reported_estimates(fit: Fit) -> pd.DataFrame:
    """Return the ratios, then the unit-free estimates."""
    return fit.estimates.filter(RATIO_NAMES).join(get_unit_free_estimates(fit))


def get_unit_free_estimates(fit: Fit) -> pd.DataFrame:
    """Return the free parameters' estimates, in the form that participants can be compared on."""
    return fit.estimates[[fit.model.get_unit_free_name(name) for name in fit.model.parameters]]


def has_estimates_for_majority(fit: Fit) -> bool:
    """Return whether most participants have an estimate.

    Otherwise a median describes only the minority whose choices are not perfectly predicted.
    """
    has_estimate = get_unit_free_estimates(fit).notna().any(axis=1)
    return bool(has_estimate.mean() > 0.5)
