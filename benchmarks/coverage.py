"""The coverage of default intervals, and the error of the two ratios under wrong models.

    python -m benchmarks.coverage

A full run replaces the result that book/coverage.md shows. It needs the data of Rieskamp (2008).
"""

import argparse
import json
import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

import riskkit as rk
from benchmarks.coverage_designs import (
    DESIGNS,
    RANDOM_RESPONDER_PROPORTION,
    REFERENCE_STAKES,
    TRUTHS,
    Truth,
    get_pairs,
)
from riskkit.arrays import Floats
from riskkit.models.identification import Cause
from riskkit.models.parameters import CERTAINTY_EQUIVALENT_RATIO, INDIFFERENCE_RATIO, RATIO_NAMES
from riskkit.models.preparation import compute_typical_stake, prepare_model
from riskkit.populations.planning import sample_stratified_normal
from riskkit.posterior.diagnostics import ConvergenceWarning
from riskkit.reporting.analysis import create_plan
from riskkit.simulation.chunks import draw_seed

RESULTS_PATH = Path(__file__).parent / "results" / "coverage.json"
# By whether the fitted model is the true one.
PARTICIPANT_COUNTS = {True: 15, False: 30}
STUDY_COUNTS = {True: 20, False: 3}
POPULATION_SIZE = 20_000  # of the sample that gives the ratios' true medians
MAX_DRAWS = 125  # in each of eight chains
SEED = 20270108
EVEN_ODDS = [0.5, 0.5]


def compute_true_values(model: rk.Model, params: pd.DataFrame, stake: float) -> pd.DataFrame:
    """Return the parameters in both units, and the ratios from their definitions."""
    values = pd.DataFrame(model.with_stake(stake).in_both_units(dict(params.items())))
    equivalent = model.certainty_equivalent([stake, 0], EVEN_ODDS, params)
    values[CERTAINTY_EQUIVALENT_RATIO] = equivalent / (stake / 2)
    gain = model.value([stake, 0], EVEN_ODDS, params)
    loss = model.value([-stake, 0], EVEN_ODDS, params)
    values[INDIFFERENCE_RATIO] = (-loss / gain) ** (1 / params["alpha"])
    return values


def restrict_truth(truth: Truth, pairs: rk.ChoiceSet) -> Truth:
    """Give the population the linear weights that the pairs force on a fit, if they do."""
    restrictions = prepare_model(truth.model, pairs).restrictions
    fixed = {r.parameter: r.value for r in restrictions if r.cause is Cause.SINGLE_PROBABILITY}
    return replace(truth, model=replace(truth.model, fixed=fixed))


def score_intervals(source: str, table: pd.DataFrame, truth: pd.Series) -> pd.DataFrame:
    """`truth` has the index of `table`, whose last level is the quantity."""
    truth = truth.reindex(table.index)
    columns = {
        "source": source,
        "quantity": table.index.get_level_values(-1),
        "value": (table["lower"] <= truth) & (truth <= table["upper"]),
    }
    return pd.DataFrame(columns).reset_index(drop=True)


def measure_coverage(
    model: rk.Model, data: rk.Choices, truth: pd.DataFrame, medians: pd.Series, seed: int
) -> pd.DataFrame:
    fit = rk.fit(model, data)
    intervals = fit.intervals()
    names = list(intervals.index.unique("parameter"))
    is_separated = fit.participant_flags[rk.Flag.SEPARATED]
    separated = intervals[intervals.index.isin(is_separated.index[is_separated], level=0)]
    posterior = rk.fit_hierarchical(model, data, seed=seed, max_draws=MAX_DRAWS, progress=False)
    credible = {}
    for label, level in (("lower", 0.025), ("upper", 0.975)):
        limits = {
            name: np.quantile(posterior.individual_draws[name], level, (0, 1)) for name in names
        }
        credible[label] = pd.DataFrame(limits).stack()
    tables = [
        score_intervals("profile", intervals, truth.stack()),
        score_intervals("separated", separated, truth.stack()),
        score_intervals("participant", pd.DataFrame(credible), truth.stack()),
        score_intervals("population", posterior.group.loc[names], medians),
    ]
    return pd.concat(tables)


def measure_ratio_errors(data: rk.Choices, medians: pd.Series, seed: int) -> pd.DataFrame:
    """Return the relative error of each estimate of the population's median ratios."""
    options: dict[str, Any] = {"seed": seed, "max_draws": MAX_DRAWS, "progress": False}
    estimates = {
        "fit": rk.fit(rk.cpt(), data).estimates.filter(RATIO_NAMES).median(),
        "hierarchical": rk.fit_hierarchical(rk.cpt(), data, **options).group["estimate"],
        "analyse": rk.fit_hierarchical(create_plan(data).model, data, **options).group["estimate"],
    }
    rows = [
        (source, name, values[name] / medians[name] - 1)
        for source, values in estimates.items()
        for name in RATIO_NAMES
        if name in values
    ]
    return pd.DataFrame(rows, columns=["source", "quantity", "value"])


def run_study(task: tuple[str, str, int]) -> pd.DataFrame:
    design, truth_name, replicate = task
    cell = list(DESIGNS).index(design), list(TRUTHS).index(truth_name)
    rng = np.random.default_rng([SEED, *cell, replicate])
    pairs = get_pairs(design)
    truth = TRUTHS[truth_name]
    population = restrict_truth(truth, pairs) if truth.is_fitted_model else truth
    model = population.model
    stake = compute_typical_stake(pairs)
    participant_count = PARTICIPANT_COUNTS[truth.is_fitted_model]

    def compute_values(z_scores: Floats) -> pd.DataFrame:
        params = population.compute_parameters(z_scores, REFERENCE_STAKES.get(design, stake))
        return compute_true_values(model, params, stake)

    def sample_stratified(count: int) -> pd.DataFrame:
        columns = [sample_stratified_normal(count, rng) for _ in model.parameters]
        return compute_values(np.column_stack(columns))

    def simulate(values: pd.DataFrame) -> rk.Choices:
        return rk.simulate(model, pairs, values[list(model.parameters)], seed=draw_seed(rng))

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        if truth.is_fitted_model:
            values = compute_values(rng.standard_normal((participant_count, len(model.parameters))))
            medians = compute_values(np.zeros((1, len(model.parameters)))).iloc[0]
            scores = measure_coverage(
                truth.model, simulate(values), values, medians, draw_seed(rng)
            )
        else:  # a stratified sample leaves the error of estimation, without most of sampling's
            values = sample_stratified(participant_count)
            if truth.has_random_responders:
                values.loc[values.index < RANDOM_RESPONDER_PROPORTION * len(values), "theta"] = 0.0
            medians = sample_stratified(POPULATION_SIZE).median()
            scores = measure_ratio_errors(simulate(values), medians, draw_seed(rng))
    return scores.assign(design=design, truth=truth_name).astype({"value": float})


def summarize_scores(scores: pd.DataFrame) -> dict[str, Any]:
    is_coverage = scores["truth"].map(lambda name: TRUTHS[name].is_fitted_model)
    keys = ["truth", "design", "source", "quantity"]
    coverage = scores[is_coverage].groupby(keys, sort=False)["value"].agg(["sum", "size"])
    errors = scores[~is_coverage].groupby(keys, sort=False)["value"].median().round(4)
    return {
        "trial_counts": {design: len(get_pairs(design)) for design in scores["design"].unique()},
        "coverage": coverage.astype(int).reset_index().to_numpy().tolist(),
        "errors": errors.reset_index().to_numpy().tolist(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--designs", nargs="+", choices=DESIGNS, default=list(DESIGNS))
    parser.add_argument("--truths", nargs="+", choices=TRUTHS, default=list(TRUTHS))
    parser.add_argument("--studies", type=int, help="in each cell, for a short run")
    parser.add_argument("--workers", type=int, help="processes; by default one per core")
    arguments = parser.parse_args()
    tasks = [
        (design, name, replicate)
        for name in arguments.truths
        for design in arguments.designs
        for replicate in range(arguments.studies or STUDY_COUNTS[TRUTHS[name].is_fitted_model])
    ]
    with ProcessPoolExecutor(arguments.workers) as executor:
        scores = pd.concat(
            tqdm(executor.map(run_study, tasks), total=len(tasks)), ignore_index=True
        )
    result = summarize_scores(scores)
    text = json.dumps(result).replace("], [", "],\n[")
    print(text)
    is_complete = len(arguments.designs) == len(DESIGNS) and len(arguments.truths) == len(TRUTHS)
    if is_complete and not arguments.studies:
        RESULTS_PATH.write_text(text + "\n", "utf-8")


if __name__ == "__main__":
    main()
