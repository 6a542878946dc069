"""Parameter recovery against Nelder-Mead and JAX: python -m benchmarks.recovery [--quick].

All three fit the same simulated choices of a participant with alpha 0.8 and 80% consistency, on 60
pairs, under the first paper's bounds. Times are wall-clock seconds for 10,000 recoveries, without
compilation. riskkit's include generating the pairs and the choices; the others' cover only fitting.
Nelder-Mead is a loop on one core, as in the paper, timed on fewer simulations and extrapolated. JAX
takes the minimum number of steps that meets the same accuracy criterion.
"""

import argparse
import json
import platform
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import riskkit as rk
from benchmarks.recovery_peers import fit_with_jax, fit_with_nelder_mead
from riskkit.arrays import Floats
from riskkit.parallel import get_thread_count, map_threads, split_range
from riskkit.replication.olschewski import METHODS, build_model, get_paper_bounds
from riskkit.simulation.sources import Pairs
from tests.simulation.dense_search import maximize_log_likelihood
from tests.simulation.replay import replay_simulations


class Sizes(NamedTuple):
    simulations: int
    dense_search: int
    nelder_mead: int
    timing_repeats: int
    memory_simulations: int


RESULTS_DIRECTORY = Path(__file__).parent / "results"
FULL_SIZES = Sizes(10_000, 2000, 1000, timing_repeats=5, memory_simulations=1_000_000)
QUICK_SIZES = Sizes(1000, 40, 20, timing_repeats=1, memory_simulations=10_000)
REPORTED_SIMULATION_COUNT = 10_000
# The accuracy criterion: this proportion of fits is within the tolerance of the maximum.
MIN_CONVERGED_PROPORTION = 0.995
LOG_LIKELIHOOD_TOLERANCE = 1e-4
JAX_STEP_COUNTS = (2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 25, 30, 40)
DENSE_SEARCH_BATCH_SIZE = 20
_MEMORY_SCRIPT = """
import sys
import riskkit as rk

truth = {"alpha": 0.8, "theta": 0.18}
result = rk.recover(rk.expected_utility(), rk.designs.random, truth, int(sys.argv[1]), seed=1)
result.summary()
result.correlations()
print(open("/proc/self/status").read())
"""


def time_simulations(
    run_simulations: Callable[[], Any], simulation_count: int, repeat_count: int
) -> tuple[float, float]:
    """Return the minimum wall-clock and CPU seconds, scaled to REPORTED_SIMULATION_COUNT."""
    wall_seconds = []
    cpu_seconds = []
    for _ in range(repeat_count):
        wall_start = time.perf_counter()
        cpu_start = time.process_time()
        run_simulations()
        wall_seconds.append(time.perf_counter() - wall_start)
        cpu_seconds.append(time.process_time() - cpu_start)
    scale = REPORTED_SIMULATION_COUNT / simulation_count
    return scale * min(wall_seconds), scale * min(cpu_seconds)


def compute_converged_proportion(log_likelihoods: Floats, maxima: Floats) -> float:
    return float(np.mean(log_likelihoods > maxima - LOG_LIKELIHOOD_TOLERANCE))


def compare_optimizers(pairs: Pairs, method: str, sizes: Sizes) -> dict[str, float]:
    model = build_model(method)
    standardization = model.standardization
    truth = {"alpha": 0.8, "theta": rk.calibrate(model, pairs, {"alpha": 0.8})}
    bounds = get_paper_bounds(truth["theta"])
    x, p, chose_b = replay_simulations(model, pairs, truth, sizes.simulations, bounds, seed=1)
    run_riskkit = partial(rk.recover, model, pairs, truth, sizes.simulations, bounds, seed=1)
    riskkit_maxima = run_riskkit().estimates["log_likelihood"].to_numpy()

    def search_batch(rows: slice) -> Floats:
        sets = rows if len(x) > 1 else slice(1)
        return maximize_log_likelihood(standardization, x[sets], p[sets], 1, chose_b[rows], bounds)

    batches = split_range(sizes.dense_search, DENSE_SEARCH_BATCH_SIZE)
    dense_maxima = np.concatenate(list(map_threads(search_batch, batches)))
    riskkit_proportion = compute_converged_proportion(
        riskkit_maxima[: sizes.dense_search], dense_maxima
    )
    # JAX is compared with riskkit's maxima, which the dense search validates on a subset.
    for step_count in JAX_STEP_COUNTS:
        run_jax = partial(fit_with_jax, standardization, x, p, chose_b, bounds, step_count)
        jax_proportion = compute_converged_proportion(run_jax(), riskkit_maxima)
        if jax_proportion >= MIN_CONVERGED_PROPORTION:
            break
    subset = [array[: sizes.nelder_mead] for array in (x, p, chose_b)]
    start = np.array(list(truth.values()))
    run_nelder_mead = partial(fit_with_nelder_mead, standardization, *subset, bounds, start)
    seconds, cpu_seconds = time_simulations(run_riskkit, sizes.simulations, sizes.timing_repeats)
    jax_seconds, jax_cpu_seconds = time_simulations(
        run_jax, sizes.simulations, sizes.timing_repeats
    )
    nelder_mead_seconds, nelder_mead_cpu_seconds = time_simulations(
        run_nelder_mead, sizes.nelder_mead, 1
    )
    return {
        "seconds": seconds,
        "cpu_seconds": cpu_seconds,
        "share_at_dense_best": riskkit_proportion,
        "nelder_mead_seconds": nelder_mead_seconds,
        "nelder_mead_cpu_seconds": nelder_mead_cpu_seconds,
        "times_nelder_mead": nelder_mead_seconds / seconds,
        "jax_seconds": jax_seconds,
        "jax_cpu_seconds": jax_cpu_seconds,
        "jax_steps": step_count,
        "jax_share_at_best": jax_proportion,
        "times_jax": jax_seconds / seconds,
    }


def measure_peak_megabytes(simulation_count: int) -> float:
    """Run and summarize a recovery on generated sets, in a new process (Linux only)."""
    # getrusage would include the parent's memory.
    command = [sys.executable, "-c", _MEMORY_SCRIPT, str(simulation_count)]
    status = subprocess.check_output(command, text=True)
    return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="small sizes; approximate timings")
    quick = parser.parse_args().quick
    sizes = QUICK_SIZES if quick else FULL_SIZES
    # Compile before measuring.
    rk.recover(build_model("Baseline"), rk.designs.holt_laury(), {"alpha": 1, "theta": 1}, 2)
    peak_megabytes = measure_peak_megabytes(sizes.memory_simulations)
    sources: dict[str, Pairs] = {
        "fixed": rk.designs.no_dominance(60, seed=1),
        "new": rk.designs.random,
    }
    rows = [
        {"set": name, "method": method} | compare_optimizers(pairs, method, sizes)
        for name, pairs in sources.items()
        for method in (METHODS[:1] if quick else METHODS)
    ]
    results = {
        "machine": {
            "cores": get_thread_count(),
            "platform": platform.machine(),
            "python": platform.python_version(),
        },
        "sizes": {
            "simulations": sizes.simulations,
            "dense_search": sizes.dense_search,
            "nelder_mead": sizes.nelder_mead,
        },
        "recovery": rows,
        "memory": {"simulations": sizes.memory_simulations, "peak_megabytes": peak_megabytes},
    }
    RESULTS_DIRECTORY.mkdir(exist_ok=True)
    output_path = RESULTS_DIRECTORY / ("recovery-quick.json" if quick else "recovery.json")
    output_path.write_text(json.dumps(results, indent=2) + "\n", "utf-8")
    print(pd.DataFrame(rows).set_index(["set", "method"]).T.round(3).to_string())
    print(f"{sizes.memory_simulations:,} simulations: peak memory {peak_megabytes:.0f} MB")


if __name__ == "__main__":
    main()
