"""The tables that an analysis writes as CSV."""

import pandas as pd

from riskkit.intervals import compute_interval
from riskkit.models.assumptions import add_labels, format_assumptions, list_labels
from riskkit.models.parameters import ASSUMPTION_COLUMN
from riskkit.posterior.results import BasePosterior, Posterior
from riskkit.reporting.analysis.catch_trials import CatchScores
from riskkit.reporting.analysis.fits import IndividualFits, ProfiledFit, get_converged_hierarchical
from riskkit.reporting.analysis.numbering import PAIR_COLUMN, add_pair_numbers
from riskkit.reporting.analysis.plan import AnalysisPlan
from riskkit.reporting.analysis.preregistered import PreregisteredResult, SkippedTest
from riskkit.reporting.analysis.robustness import Robustness
from riskkit.reporting.analysis.trial_values import compute_trial_values
from riskkit.reporting.analysis.variants import VARIANT_TITLES


def build_result_tables(
    plan: AnalysisPlan,
    individuals: IndividualFits,
    posterior: BasePosterior | None,
    robustness: Robustness,
    preregistered: PreregisteredResult | SkippedTest | None = None,
    catch_scores: CatchScores | None = None,
) -> dict[str, pd.DataFrame]:
    """Return the non-empty tables by file stem. An unconverged posterior gives only diagnostics."""
    hierarchical = get_converged_hierarchical(posterior)
    trial_values = compute_trial_values(plan.choices, individuals.fit, hierarchical)
    tables = {
        "trial_values": add_pair_numbers(trial_values, plan.trial_pair_numbers),
        "individual_ml": _tabulate_ml_estimates(plan, individuals),
    }
    if isinstance(preregistered, PreregisteredResult):
        tables["preregistered_test"] = _tabulate_test(preregistered)
        estimates = preregistered.estimates.set_axis(["baseline", "treatment"], axis=1)
        labels = [preregistered.assumption] * len(estimates)
        tables["preregistered_estimates"] = add_labels(estimates, labels)
    if catch_scores is not None:
        tables["catch_trials"] = catch_scores.by_participant
    if individuals.by_level:
        by_level = {
            key: _tabulate_ml_estimates(plan, profiled).assign(typical_stake=profiled.fit.stake)
            for key, profiled in individuals.by_level.items()
        }
        tables["individual_ml_by_level"] = pd.concat(by_level, names=["factor", "level"])
    if posterior is not None:
        tables["diagnostics"] = posterior.all_diagnostics.rename_axis("parameter")
        if posterior.converged:
            stem = "population" if plan.participant_count > 1 else "posterior"
            tables[stem] = _label_rows(plan, posterior.group)
            tables["predictive_by_pair"] = _tabulate_pair_predictions(plan, posterior)
    if hierarchical is not None:
        tables["individual_shrunken"] = _tabulate_shrunken_estimates(plan, hierarchical)
        tables["effects"] = _label_rows(plan, hierarchical.effects)
    if not robustness.refits.empty:
        tables["robustness"] = robustness.refits.rename(index=VARIANT_TITLES, level="variant")
    tables = {stem: _restore_identifiers(table, plan) for stem, table in tables.items()}
    if record := plan.choices.record:
        tables["left_out"] = record.left_out
    tables["report_key"] = _tabulate_aliases(plan)
    return {stem: table for stem, table in tables.items() if len(table)}


def _tabulate_test(result: PreregisteredResult) -> pd.DataFrame:
    planned = result.planned
    baseline, treatment = result.levels
    row = {
        "parameter": planned.parameter,
        "test": planned.significance_test.name,
        "factor": result.factor,
        "baseline": baseline,
        "treatment": treatment,
        "estimate": result.estimate,
        "statistic": result.statistic,
        "p_value": result.p_value,
        "level": planned.level,
        "n_people": sum(result.participant_counts),
        "n_tested": sum(result.tested_counts),
        "n_planned": planned.participant_count
        and planned.participant_count * len(result.participant_counts),
        "planned_power": planned.power,
        "deviations": " ".join(deviation.description for deviation in result.deviations),
    }
    return add_labels(pd.DataFrame([row]), [result.assumption])


def _label_rows(plan: AnalysisPlan, table: pd.DataFrame) -> pd.DataFrame:
    """Add the plan's assumptions to a table with a row for each parameter."""
    names = table.index.get_level_values("parameter")
    return add_labels(table, list_labels(names, plan.labels.assumptions))


def _label_participants(plan: AnalysisPlan, table: pd.DataFrame) -> pd.DataFrame:
    """Add the plan's linear weights to a fit's table, which has the other assumptions."""
    if not plan.forces_linear_weights:
        return table
    return add_labels(
        table, [format_assumptions(plan.labels.assumptions, table.columns)] * len(table)
    )


def _tabulate_pair_predictions(plan: AnalysisPlan, posterior: BasePosterior) -> pd.DataFrame:
    """Return the predictive check, with a row for each way in which a pair was shown."""
    table = plan.choices.pairs.to_frame().join(posterior.predictive().by_pair)
    table["converged"] = posterior.converged
    return table.set_axis(pd.Index(plan.pair_numbers, name=PAIR_COLUMN)).sort_index(kind="stable")


def _restore_identifiers(table: pd.DataFrame, plan: AnalysisPlan) -> pd.DataFrame:
    if "participant" in table.index.names:
        return table.rename(index=plan.identifiers, level="participant")
    if "participant" in table.columns:
        return table.assign(participant=table["participant"].map(plan.identifiers))
    return table


def _tabulate_aliases(plan: AnalysisPlan) -> pd.DataFrame:
    """Return the participant or file that each alias denotes, and the exclusion reasons."""
    record = plan.choices.record
    if record is None or record.anonymized is None:
        return pd.DataFrame(plan.identifiers.items(), columns=["alias", "identifier"])
    participants = record.anonymized.participants
    rows = [(alias, name, record.excluded.get(name)) for name, alias in participants.items()]
    rows += [(alias, name, None) for name, alias in record.anonymized.files.items()]
    return pd.DataFrame(rows, columns=["alias", "identifier", "exclusion_reason"])


def _tabulate_ml_estimates(plan: AnalysisPlan, profiled: ProfiledFit) -> pd.DataFrame:
    """Return the estimates, with columns for profile intervals and perfect-prediction ranges."""
    table = _label_participants(plan, profiled.fit.estimates)
    for suffix, bounds in (("", profiled.intervals), ("_perfect", profiled.fit.ranges)):
        if bounds is None or bounds.empty:
            continue
        for name, rows in bounds.groupby(level="parameter", sort=False):
            columns = rows.droplevel("parameter").drop(
                columns=["estimate", ASSUMPTION_COLUMN], errors="ignore"
            )
            table = table.join(columns.add_prefix(f"{name}{suffix}_"))
    return table


def _tabulate_shrunken_estimates(plan: AnalysisPlan, posterior: Posterior) -> pd.DataFrame:
    table = _label_participants(plan, posterior.individual.copy())
    for name, draws in posterior.individual_draws.items():
        _, lower, upper = compute_interval(draws.reshape(-1, len(table)))
        table[f"{name}_lower"] = lower
        table[f"{name}_upper"] = upper
    return table
