"""Simulation-based calibration of `fit_hierarchical` (Talts et al., 2018).

    python -m benchmarks.calibration

Each study is drawn from the default priors and fitted. If the sampler is correct, the true value's
rank among the posterior draws is uniform. No fit is excluded, and each stops at 125 draws a chain,
converged or not. The negative control repeats every fourth study with a fault injected into the
Gibbs update. The book shows the figure.
"""

import json
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from functools import cache, partial
from pathlib import Path
from typing import Any
from warnings import catch_warnings

import click
import numba
import numpy as np
import pandas as pd
from scipy.stats import binom, chisquare
from tqdm import tqdm

import riskkit as rk
from benchmarks.small_studies import EFFECTS, SmallStudy, inject_fault
from riskkit.arrays import Floats
from riskkit.mcmc.moves import GibbsUpdate
from riskkit.plots.style import ESTIMATE, subplots

RESULT_PATH = Path(__file__).parent / "results" / "calibration.json"
FIGURE_PATH = Path(__file__).parents[1] / "book" / "calibration.png"
PARTICIPANT_COUNT = 6
PAIR_COUNT = 15
MAX_DRAWS = 125
THINNED_DRAW_COUNT = 99  # ranks run from 0 to 99
BIN_COUNT = 10
FAULT = "degrees of freedom halved"
CONTROL_STRIDE = 4
SIGNIFICANCE_LEVEL = 0.01


@cache
def _get_study() -> SmallStudy:
    return SmallStudy(rk.cpt(), None, PARTICIPANT_COUNT, PAIR_COUNT)


def _thin_draws(chains: Floats) -> Floats:
    """Return evenly spaced draws, which are nearly independent."""
    draws = chains.reshape(-1, *chains.shape[2:])
    return draws[np.linspace(0, len(draws) - 1, THINNED_DRAW_COUNT).astype(int)]


def _compute_ranks(fault: str | None, seed: int) -> dict[str, float]:
    """Return the rank of each true value in one study, and the fit's minimum ESS and CPU time."""
    numba.config.NUMBA_NUM_THREADS = 1  # the process pool already uses every core
    study = _get_study()
    start_time = time.process_time()
    simulated = study.draw_studies(1, np.random.default_rng([seed, 1]))
    hyperparameters, effects, chose_b = (array[0] for array in simulated)
    data = study.create_choices(chose_b)
    fault_context = inject_fault(GibbsUpdate, fault) if fault else nullcontext()
    with fault_context, catch_warnings(action="ignore"):
        posterior = rk.fit_hierarchical(
            rk.cpt(), data, seed=seed, effects=EFFECTS, max_draws=MAX_DRAWS, progress=False
        )
    effect_draws = _thin_draws(posterior.person_draws)
    draws = {name: _thin_draws(chains) for name, chains in posterior.group_draws.items()}
    draws["first person's alpha"] = effect_draws[:, 0, 0]
    draws["log-likelihood"] = study.compute_log_likelihood(effect_draws, chose_b)
    true_log_likelihood = study.compute_log_likelihood(effects, chose_b)
    true_values = np.r_[hyperparameters, effects[0, 0], true_log_likelihood]
    ranks = (pd.DataFrame(draws) < true_values).sum().to_dict()
    min_ess = posterior.diagnostics["ess"].min()
    return ranks | {"ess": min_ess, "cpu": time.process_time() - start_time}


def run_calibration(seeds: range, fault: str | None = None) -> dict[str, Any]:
    """Return the rank histograms, and a chi-squared test of their uniformity."""
    with ProcessPoolExecutor() as pool:
        rows = pool.map(partial(_compute_ranks, fault), seeds)
        ranks = pd.DataFrame(list(tqdm(rows, total=len(seeds), disable=None)))
    min_ess = ranks.pop("ess")
    cpu_seconds = ranks.pop("cpu")
    bins = ranks * BIN_COUNT // (THINNED_DRAW_COUNT + 1)
    counts = {name: np.bincount(bins[name], minlength=BIN_COUNT).tolist() for name in bins}
    min_p_value = float(chisquare(list(counts.values()), axis=1).pvalue.min())
    return {
        "studies": len(seeds),
        "median_smallest_ess": round(min_ess.median()),
        "cpu_seconds": round(cpu_seconds.sum()),
        "p_value": min(1.0, len(counts) * min_p_value),  # Bonferroni correction
        "counts": counts,
    }


def save_figure(result: dict[str, Any]) -> None:
    figure, axes = subplots(1, 2, sharey=True)
    runs = {"riskkit's sampler": result["ours"], "With an injected fault": result["broken"]}
    deciles = np.arange(1, BIN_COUNT + 1)
    for ax, (title, run) in zip(axes, runs.items(), strict=True):
        study_count = run["studies"]
        uniform_band = binom.ppf([0.005, 0.995], study_count, 1 / BIN_COUNT) / study_count
        ax.axhspan(*uniform_band, color="#DDDDDD")
        proportions = np.array(list(run["counts"].values())) / study_count
        ax.plot(deciles, proportions.T, linewidth=0.8, alpha=0.7, **ESTIMATE)
        ax.set(title=f"{title}\n{study_count} studies, p = {run['p_value']:.2g}", xticks=deciles)
        ax.set_xlabel("Rank decile of the true value")
    axes[0].set_ylabel("Proportion of studies")
    figure.savefig(FIGURE_PATH, dpi=144, metadata={"Software": None})


@click.command(help=__doc__)
@click.option("--studies", default=200, show_default=True, type=click.IntRange(1))
@click.option("--seed", default=1, show_default=True, type=click.IntRange(0))
def main(studies: int, seed: int) -> None:
    seeds = range(seed * studies, (seed + 1) * studies)
    result: dict[str, Any] = {
        "people": PARTICIPANT_COUNT,
        "trials": 2 * PAIR_COUNT,
        "seed": seed,
        "fault": FAULT,
        "ours": run_calibration(seeds),
        "broken": run_calibration(seeds[::CONTROL_STRIDE], FAULT),
    }
    RESULT_PATH.write_text(json.dumps(result) + "\n", "utf-8")
    save_figure(result)
    for name in ("ours", "broken"):
        summary = {key: value for key, value in result[name].items() if key != "counts"}
        click.echo(f"{name}: {summary}")
    p_value = result["ours"]["p_value"]
    control_p_value = result["broken"]["p_value"]
    if p_value < SIGNIFICANCE_LEVEL or control_p_value >= SIGNIFICANCE_LEVEL:
        raise click.ClickException(
            f"Expected p >= {SIGNIFICANCE_LEVEL} for the sampler and p < {SIGNIFICANCE_LEVEL} for "
            f"the negative control; got {p_value:.2g} and {control_p_value:.2g}."
        )


if __name__ == "__main__":
    main()
