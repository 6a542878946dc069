"""The trials and the participants of a planned study. Catch trials are shown, but not fitted."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from riskkit.reporting.planning.sources import ResolvedStudy
from riskkit.reporting.study.specification import PlannedTest, Study
from riskkit.simulation.power import Power, power
from riskkit.simulation.trial_counts import TrialPlan, estimate_precision, plan_trials

EXAMPLE_EFFECT = {"alpha": -0.05}


def choose_trials(
    resolved: ResolvedStudy, precision: Mapping[str, float], **options: Any
) -> TrialPlan:
    """Return the design as it is, unless `precision` sets a target. See `plan_trials`."""
    pairs = resolved.study.trials.fitted_pairs
    population = resolved.study.population
    if precision:
        return plan_trials(resolved.model, pairs, population, precision, **options)
    return estimate_precision(resolved.model, pairs, population, **options)


def simulate_power(
    resolved: ResolvedStudy,
    trial_plan: TrialPlan,
    effect: Mapping[str, float],
    participant_counts: Sequence[int],
    compared_trial_counts: Sequence[int],
    **options: Any,
) -> Power:
    """Return the power of exactly the planned trials, and of other numbers of the design's."""
    model = resolved.model
    if not effect and not EXAMPLE_EFFECT.keys() <= set(model.parameters):
        raise ValueError(f"Set effect to a change in one of {', '.join(model.parameters)}.")
    arguments = resolved.study.population, effect or EXAMPLE_EFFECT, participant_counts
    planned = power(model, trial_plan.pairs, *arguments, **options)
    pairs = resolved.study.trials.fitted_pairs
    other_counts = set(compared_trial_counts or [len(pairs)]) - {trial_plan.n_trials}
    if not other_counts:
        return planned
    compared = power(model, pairs, *arguments, sorted(other_counts), **options)
    curve = pd.concat([planned.curve, compared.curve]).sort_index()
    needed = pd.concat([planned.needed, compared.needed]).sort_index()
    return replace(planned, curve=curve, needed=needed)


def create_planned_study(
    resolved: ResolvedStudy,
    trial_plan: TrialPlan,
    result: Power,
    effect: Mapping[str, float],
    test_options: Mapping[str, Any],
) -> Study:
    """Return the study with its planned trials and test. `test_options` produced `result`."""
    ((parameter, effect_size),) = (effect or EXAMPLE_EFFECT).items()
    needed = result.needed.to_dict("index")[trial_plan.n_trials]
    is_attainable = pd.notna(needed["n_people"])
    test = PlannedTest(
        parameter=resolved.model.get_unit_free_name(parameter),
        effect=effect_size,
        effect_sd=test_options["effect_sd"],
        is_example_effect=not effect,
        design=test_options["design"],
        test=test_options["test"],
        level=test_options["level"],
        stake=resolved.stake,
        participant_count=int(needed["n_people"]) if is_attainable else None,
        power=needed["power"] if is_attainable else None,
        power_mc_error=needed["power_mc_error"] if is_attainable else None,
    )
    trials = resolved.study.trials.select_fitted_rows(trial_plan.rows)
    return replace(resolved.study, trials=trials, test=test)
