"""User-defined against built-in Prelec weighting: python -m benchmarks.user_functions.

Both are fitted to the data of Rieskamp (2008) with the same bounds and priors. The kernels are
compiled from an empty cache with the built-in model, and then the copy is used for the first time.
"""

import json
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import riskkit as rk
from benchmarks.interfaces import compute_prelec_weight

RESULTS_PATH = Path(__file__).parent / "results" / "user_functions.json"
SEEDS = range(1, 6)
BUILT_IN_NAMES = {"curvature": "gamma", "curvature_loss": "delta"}


def measure_cpu_seconds(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    start_time = time.process_time()
    result = function(*arguments)
    return result, time.process_time() - start_time


def create_copy() -> Any:
    return rk.cpt(weighting=rk.define_weighting(compute_prelec_weight, curvature=(0.05, 3)))


def measure_first_use(create_model: Callable[[], Any]) -> dict[str, float]:
    """Time the definition, a simulation, and both kinds of fit to a small study."""
    from numba.core import event  # after NUMBA_CACHE_DIR is set

    start_time = time.perf_counter()
    with event.install_recorder("numba:compile") as recorder:
        model = create_model()
        pairs = rk.designs.no_dominance(20, "mixed", seed=1)
        data = rk.simulate(model, pairs, rk.plausible_people(model, 70, n=4), seed=1)
        rk.fit(model, data)
        rk.fit_hierarchical(model, data, seed=1, min_ess=1, progress=False)
    compiled_count = sum(record.is_start for _, record in recorder.buffer)
    return {"seconds": time.perf_counter() - start_time, "compiled_functions": compiled_count}


def compare_fits() -> dict[str, Any]:
    data = rk.datasets.rieskamp2008()
    models = {"built_in": rk.cpt(weighting="prelec"), "user_defined": create_copy()}
    copy_priors = rk.priors.for_model(models["user_defined"])
    built_in_priors = {BUILT_IN_NAMES.get(name, name): prior for name, prior in copy_priors.items()}
    priors = {"built_in": built_in_priors, "user_defined": copy_priors}
    fit_seconds: dict[str, list[float]] = {name: [] for name in models}
    speeds: dict[str, list[float]] = {name: [] for name in models}
    estimates = {}
    for seed in SEEDS:
        for name, model in models.items():
            fit, seconds = measure_cpu_seconds(rk.fit, model, data)
            fit_seconds[name].append(seconds)
            estimates[name] = fit.estimates[list(model.parameters)].to_numpy()
            posterior, seconds = measure_cpu_seconds(
                rk.fit_hierarchical, model, data, priors[name], seed
            )
            speeds[name].append(posterior.diagnostics["ess"].min() / seconds)
    differences = estimates["user_defined"] / estimates["built_in"] - 1
    return {
        "fit_cpu_seconds": {name: np.median(values) for name, values in fit_seconds.items()},
        "ess_per_cpu_second": {name: np.median(values) for name, values in speeds.items()},
        "max_relative_difference": np.abs(differences).max(),
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        os.environ["NUMBA_CACHE_DIR"] = directory
        first_use = {
            "built_in": measure_first_use(lambda: rk.cpt(weighting="prelec")),
            "user_defined": measure_first_use(create_copy),
        }
        results = {"first_use": first_use} | compare_fits()
    RESULTS_PATH.write_text(json.dumps(results, indent=1) + "\n", "utf-8")
    print(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
