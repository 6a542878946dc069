"""The hierarchical fit against NumPyro's NUTS, and its memory use, scaling and start-up time.

    python -m benchmarks.hierarchical [--quick] [CASE ...]

Speed is the minimum bulk ESS of the hyperparameters per CPU second, including warm-up and excluding
compilation. riskkit's is the median of five default fits, which also require an R-hat of 1.01 and
include their set-up and diagnostics. NumPyro stops at an ESS of 400. It runs two chains, the
minimum for a convergence check, each in a process that is pinned to one core (Linux only).
"""

import json
import os
import platform
import time
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import ExitStack
from importlib.metadata import version
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd

import riskkit as rk
from benchmarks import hierarchical_costs as costs
from riskkit.arrays import Bools, Floats
from riskkit.posterior.diagnostics import MIN_ESS, compute_diagnostics

RESULTS_PATH = Path(__file__).parent / "results" / "hierarchical.json"
REFERENCE_PATH = Path(__file__).parents[1] / "tests" / "reference" / "rieskamp_posterior.csv"
FIT_COUNT = 5
QUICK_MAX_DRAWS = 100
MAX_AGREEMENT_Z_SCORE = 4
NUTS_CHAIN_COUNT = 2
NUTS_WARMUP_ITERATIONS = 300
NUTS_BATCH_ITERATIONS = 100  # between checks of the ESS
NUTS_TIMEOUT_SECONDS = 420  # of CPU time per chain
_chain: Any = None  # set in each worker process


def _start_chain(core: int, *arguments: Any) -> tuple[float, dict[str, float]]:
    global _chain
    os.sched_setaffinity(0, {core})  # before JAX sizes its thread pools, to avoid busy-waiting
    from benchmarks.hierarchical_peer import NutsChain

    _chain = NutsChain(*arguments)
    return _chain.compile_seconds, _chain.gradient_microseconds


def _advance_chain(iteration_count: int) -> tuple[Floats, float]:
    return _chain.run_iterations(iteration_count)


def _advance_chains(executors: Sequence[Executor], iteration_count: int) -> tuple[Floats, float]:
    """Return draws of shape (chains, iterations, columns), and the total CPU seconds."""
    futures = [executor.submit(_advance_chain, iteration_count) for executor in executors]
    draws, seconds = zip(*(future.result() for future in futures), strict=True)
    return np.array(draws), sum(seconds)


def _extract_trials(posterior: rk.Posterior) -> tuple[Floats, Floats, Bools]:
    """Return outcomes in the priors' unit, probabilities and choices, by participant and trial."""
    data = posterior.data
    trials = np.argsort(data.person_index, kind="stable").reshape(len(data.participants), -1)
    pair_index = data.pair_index[trials]
    unit = posterior.stake if "theta_at_stake" in posterior.priors else 1
    outcomes = data.pairs.outcomes[pair_index] / unit
    return outcomes, data.pairs.probabilities[pair_index], data.chose_b[trials]


def run_numpyro(posterior: rk.Posterior, quick: bool) -> tuple[dict[str, Any], pd.DataFrame]:
    """Run NUTS on the data, model and priors of `posterior`; return timings and diagnostics."""
    cores = sorted(os.sched_getaffinity(0))
    warmup_iterations = 100 if quick else NUTS_WARMUP_ITERATIONS
    timeout_seconds = 0 if quick else NUTS_TIMEOUT_SECONDS * NUTS_CHAIN_COUNT
    arguments = (*_extract_trials(posterior), posterior.priors, warmup_iterations)
    with ExitStack() as stack:
        executors = [
            stack.enter_context(ProcessPoolExecutor(1, get_context("spawn")))
            for _ in range(NUTS_CHAIN_COUNT)
        ]
        futures = [
            executor.submit(_start_chain, cores[index % len(cores)], *arguments, index + 1)
            for index, executor in enumerate(executors)
        ]
        compile_seconds, gradient_microseconds = futures[0].result()
        _, warmup_seconds = _advance_chains(executors, warmup_iterations)
        sampling_seconds = 0.0
        batches = []
        while True:
            batch, batch_seconds = _advance_chains(executors, NUTS_BATCH_ITERATIONS)
            batches.append(batch)
            sampling_seconds += batch_seconds
            columns = np.concatenate(batches, axis=1).transpose(2, 0, 1)
            *hyperparameters, step_counts, divergences = columns
            draws = dict(zip(posterior.group_draws, hyperparameters, strict=True))
            diagnostics = compute_diagnostics(draws)
            total_seconds = warmup_seconds + sampling_seconds
            if diagnostics["ess"].min() >= MIN_ESS or total_seconds > timeout_seconds:
                break
    result = _summarize_speed(diagnostics, total_seconds, step_counts.shape[1]) | {
        "warmup_iterations": warmup_iterations,
        "warmup_cpu_seconds": warmup_seconds,
        "speed_without_warmup": diagnostics["ess"].min() / sampling_seconds,
        "compile_cpu_seconds": compile_seconds,
        "gradient_microseconds": gradient_microseconds,
        "microseconds_a_step": sampling_seconds / step_counts.sum() * 1e6,
        "steps_a_draw": step_counts.mean(),
        "divergences": divergences.sum(),
    }
    return result, diagnostics


def _summarize_speed(
    diagnostics: pd.DataFrame, cpu_seconds: float, draw_count: int
) -> dict[str, Any]:
    min_ess = diagnostics["ess"].min()
    return {
        "speed": min_ess / cpu_seconds,
        "ess": min_ess,
        "r_hat": diagnostics["r_hat"].max(),
        "cpu_seconds": cpu_seconds,
        "draws": draw_count,
    }


def _get_fit_options(quick: bool) -> dict[str, Any]:
    return {"max_draws": QUICK_MAX_DRAWS} if quick else {}


def compare_samplers(
    model: rk.Model, data: rk.Choices, priors: str | None, quick: bool
) -> dict[str, Any]:
    with warnings.catch_warnings(action="ignore"):  # compile before timing
        small_data = costs.simulate_individual_designs(2, 30)
        rk.fit_hierarchical(model, small_data, max_draws=4, progress=False)
    options = _get_fit_options(quick)
    fit_count = 1 if quick else FIT_COUNT
    runs = []
    diagnostics = []
    for seed in range(1, fit_count + 1):
        cpu_start = time.process_time()
        wall_start = time.perf_counter()
        posterior = rk.fit_hierarchical(model, data, priors, seed, progress=False, **options)
        cpu_seconds = time.process_time() - cpu_start
        wall_seconds = time.perf_counter() - wall_start
        draw_count = posterior.group_draws["mu_alpha"].shape[1]
        run = _summarize_speed(posterior.diagnostics, cpu_seconds, draw_count)
        runs.append(run | {"wall_seconds": wall_seconds, "converged": posterior.converged})
        diagnostics.append(posterior.diagnostics)
    numpyro_run, numpyro_diagnostics = run_numpyro(posterior, quick)
    means = sum(table["mean"] for table in diagnostics) / fit_count
    sds = sum(table["sd"] for table in diagnostics) / fit_count
    mcses = np.sqrt(sum(table["mcse"] ** 2 for table in diagnostics)) / fit_count
    differences = (means - numpyro_diagnostics["mean"]).abs()
    max_z_score = (differences / np.hypot(mcses, numpyro_diagnostics["mcse"])).max()
    median_run = pd.DataFrame(runs).drop(columns="converged").median()
    return {
        "data": repr(data),
        "ratio": median_run["speed"] / numpyro_run["speed"],
        "both_reached_ess": bool(min(run["ess"] for run in [*runs, numpyro_run]) >= MIN_ESS),
        "posteriors_agree": bool(max_z_score < MAX_AGREEMENT_Z_SCORE),
        "largest_gap_in_monte_carlo_errors": max_z_score,
        "largest_gap_in_posterior_sds": (differences / sds).max(),
        "ours": median_run.to_dict() | {"runs": runs},
        "peer": numpyro_run,
    }


def compare_with_reference(quick: bool) -> dict[str, Any]:
    """Return, by model and seed, the maximum z-score of a mean against an independent posterior."""
    references = pd.read_csv(REFERENCE_PATH, index_col=[0, 1])
    data = rk.datasets.rieskamp2008()
    options = _get_fit_options(quick)
    result = {}
    for name, model in {"free_beta": rk.cpt(tie={}), "tied": rk.cpt()}.items():
        expected = references.loc[name]
        max_z_scores = []
        for seed in (1, 2, 3):
            actual = rk.fit_hierarchical(model, data, "nilsson2011", seed, **options).diagnostics
            errors = np.hypot(actual["mcse"], expected["mcse_of_mean"])
            max_z_scores.append(((actual["mean"] - expected["mean"]).abs() / errors).max())
        result[name] = max_z_scores
    return result


CASES: dict[str, Callable[[bool], dict[str, Any]]] = {
    "six": lambda quick: compare_samplers(
        rk.cpt(tie={}), rk.datasets.rieskamp2008(), "nilsson2011", quick
    ),
    "tied": lambda quick: compare_samplers(
        rk.cpt(), rk.datasets.rieskamp2008(), "nilsson2011", quick
    ),
    "different": lambda quick: compare_samplers(
        rk.cpt(), costs.simulate_individual_designs(20 if quick else 200, 60), None, quick
    ),
    "reference": compare_with_reference,
    "memory": costs.measure_memory,
    "scaling": costs.measure_scaling,
    "startup": costs.measure_startup,
}


@click.command(help=__doc__)
@click.argument("cases", nargs=-1, type=click.Choice(list(CASES)))
@click.option("--quick", is_flag=True, help="Run a smoke test, and store no results.")
def main(cases: tuple[str, ...], quick: bool) -> None:
    results = json.loads(RESULTS_PATH.read_text("utf-8")) if RESULTS_PATH.exists() else {}
    machine = {name: version(name) for name in ("numba", "emcee", "numpyro", "jax")}
    machine |= {
        "python": platform.python_version(),
        "cpu": platform.machine(),
        "cores": os.cpu_count(),
    }
    for case in cases or CASES:
        results[case] = CASES[case](quick) | {"machine": machine}
        click.echo(json.dumps({case: results[case]}, indent=1))
        if not quick:
            RESULTS_PATH.parent.mkdir(exist_ok=True)
            RESULTS_PATH.write_text(json.dumps(results, indent=1) + "\n", "utf-8")


if __name__ == "__main__":
    main()
