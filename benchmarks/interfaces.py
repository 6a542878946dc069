"""Time every public function and every tool: python -m benchmarks.interfaces [NAME ...].

Each function runs in a new process with a warm kernel cache: twice on a small input, and once on an
input ten times larger. The first call includes its lazy imports. Each tool runs as a command at
both sizes. Times are wall-clock seconds; memory is the process's peak (Linux only).
"""

import json
import os
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

import riskkit as rk

RESULTS_PATH = Path(__file__).parent / "results" / "interfaces.json"
SCALES = {"small": 1, "large": 10}
CPT_PARAMS = {"alpha": 0.7, "gamma": 0.8, "delta": 0.9, "lam": 1.4, "theta": 0.5}
EU_PARAMS = {"alpha": 0.7, "theta": 0.5}
USER_WEIGHTING_PARAMS = EU_PARAMS | {"curvature": 0.8, "curvature_loss": 0.9, "lam": 1.4}


def compute_exponential_utility(x: Any, rho: Any) -> Any:
    return (1 - np.exp(-rho * x)) / rho


def compute_prelec_weight(p: Any, curvature: Any = 1) -> Any:
    return np.exp(-((-np.log(p)) ** curvature))


def render_figure(figure: Any) -> None:
    figure.savefig(os.devnull, format="png")


# `write_inputs` defines the attributes of `inputs`. A call must name those that it uses in its own
# body, where `load_inputs` finds them.
CALLS: dict[str, Callable[[Any], Any]] = {
    "read_choices": lambda inputs: rk.read_choices(inputs.csv_path),
    "datasets.rieskamp2008": lambda inputs: rk.datasets.rieskamp2008(),
    "datasets.gloeckner_pachur2012": lambda inputs: rk.datasets.gloeckner_pachur2012(),
    "datasets.sokol_hessner2009": lambda inputs: rk.datasets.sokol_hessner2009(),
    "designs.random": lambda inputs: rk.designs.random(70 * inputs.scale, seed=2),
    "designs.no_dominance": lambda inputs: rk.designs.no_dominance(70 * inputs.scale, seed=2),
    "designs.switching": lambda inputs: rk.designs.switching(70 * inputs.scale, seed=2),
    "designs.holt_laury": lambda inputs: rk.designs.holt_laury(),
    "designs.repeat": lambda inputs: rk.designs.repeat(inputs.pairs, 4),
    "expected_utility": lambda inputs: rk.expected_utility().prob_b(inputs.pairs, EU_PARAMS),
    "cpt": lambda inputs: rk.cpt().prob_b(inputs.pairs, CPT_PARAMS),
    "define_utility": lambda inputs: rk.expected_utility(
        utility=rk.define_utility(compute_exponential_utility, rho=(0.0001, 0.1))
    ).prob_b(inputs.pairs, {"rho": 0.02, "theta": 0.5}),
    "define_weighting": lambda inputs: rk.cpt(
        weighting=rk.define_weighting(compute_prelec_weight, curvature=(0.05, 3))
    ).prob_b(inputs.pairs, USER_WEIGHTING_PARAMS),
    "simulate": lambda inputs: rk.simulate(rk.cpt(), inputs.data.pairs, inputs.population, seed=2),
    "fit": lambda inputs: rk.fit(rk.cpt(), inputs.data),
    "Fit.intervals": lambda inputs: inputs.fits["cpt"].intervals(),
    "fit_posterior": lambda inputs: rk.fit_posterior(rk.cpt(), inputs.data, seed=2, progress=False),
    "fit_hierarchical": lambda inputs: rk.fit_hierarchical(
        rk.cpt(), inputs.data, seed=2, progress=False
    ),
    "Posterior.predictive": lambda inputs: inputs.posterior.predictive(),
    "Posterior.to_arviz": lambda inputs: inputs.posterior.to_arviz(),
    "Posterior.save": lambda inputs: inputs.posterior.save(inputs.directory / "copy.nc"),
    "load_posterior": lambda inputs: rk.load_posterior(inputs.directory / "fit.nc"),
    "compare": lambda inputs: rk.compare(inputs.fits),
    "compare (LOO)": lambda inputs: rk.compare(
        {"first": inputs.posterior, "second": inputs.posterior}
    ),
    "priors.for_model": lambda inputs: rk.priors.for_model(rk.cpt()),
    "priors.normal": lambda inputs: rk.priors.normal(0, 1),
    "priors.half_normal": lambda inputs: rk.priors.half_normal(1),
    "priors.uniform": lambda inputs: rk.priors.uniform(0, 1),
    "priors.predictive": lambda inputs: rk.priors.predictive(rk.cpt(), inputs.pairs, seed=2),
    "plots.forest": lambda inputs: render_figure(rk.plots.forest(inputs.posterior)),
    "plots.effects": lambda inputs: render_figure(rk.plots.effects(inputs.posterior)),
    "plots.trace": lambda inputs: render_figure(rk.plots.trace(inputs.posterior)),
    "plots.curves": lambda inputs: render_figure(rk.plots.curves(inputs.posterior)),
    "plots.predictive": lambda inputs: render_figure(rk.plots.predictive(inputs.predictive_check)),
    "plots.shrinkage": lambda inputs: render_figure(
        rk.plots.shrinkage(inputs.posterior, inputs.fits["cpt"])
    ),
    "calibrate": lambda inputs: rk.calibrate(rk.expected_utility(), inputs.pairs, {"alpha": 0.7}),
    "recover": lambda inputs: rk.recover(
        rk.cpt(), inputs.data.pairs, CPT_PARAMS, 500 * inputs.scale, seed=2
    ).summary(),
    "discrimination": lambda inputs: rk.discrimination(
        rk.expected_utility(),
        inputs.pairs,
        {"alpha": (0.5, 1.5), "theta": (0.05, 1)},
        20_000,
        seed=2,
    ),
    "plausible_people": lambda inputs: rk.plausible_people(rk.cpt(), 50, n=1000 * inputs.scale),
    "audit": lambda inputs: rk.audit(rk.cpt(), inputs.pairs),
    "optimize_design": lambda inputs: rk.optimize_design(
        rk.cpt(), n_pairs=24 * inputs.scale, amounts=(-50, 50), seed=2
    ),
    "write_trial_list": lambda inputs: rk.write_trial_list(
        inputs.pairs, inputs.directory / "trials.csv", overwrite=True
    ),
    "plan_trials": lambda inputs: rk.plan_trials(
        rk.cpt(), inputs.data.pairs, None, {"alpha": 0.1}, n_sims=200 * inputs.scale, seed=2
    ),
    "power": lambda inputs: rk.power(
        rk.cpt(), inputs.data.pairs, None, {"lam": -0.2}, n_sims=200 * inputs.scale, seed=2
    ),
    "recover_models": lambda inputs: rk.recover_models(
        {"eu": rk.expected_utility(), "cpt": rk.cpt()},
        inputs.data.pairs,
        n_sims=200 * inputs.scale,
        seed=2,
    ),
}
# Each tool's parameters, for a scale and the directory of its inputs.
TOOLS: dict[str, Callable[[int, Path], dict[str, Any]]] = {
    "analyse": lambda scale, directory: {"data": directory / "choices.csv"},
    "design": lambda scale, directory: {"n_pairs": 24 * scale},
    "plan": lambda scale, directory: {"n_sims": 200 * scale},
}


def write_inputs(scale: int, directory: Path) -> None:
    """Pickle each input separately. The study has 20 * `scale` participants and 70 mixed pairs."""
    model = rk.cpt()
    pairs = rk.designs.no_dominance(70 * scale, domain="mixed", seed=7)
    population = rk.plausible_people(model, 70, n=20 * scale, seed=7)
    frame = rk.simulate(model, pairs[:70], population, seed=7).to_frame()
    frame["group"] = (frame["participant"] % 2).map({0: "control", 1: "treated"})
    csv_path = directory / "choices.csv"
    frame.to_csv(csv_path, index=False)
    data = rk.read_choices(csv_path)
    posterior = rk.fit_hierarchical(model, data, seed=7, effects={"lam": "group"}, progress=False)
    posterior.save(directory / "fit.nc")
    inputs = {
        "scale": scale,
        "directory": directory,
        "csv_path": csv_path,
        "pairs": pairs,
        "population": population,
        "data": data,
        "fits": {"cpt": rk.fit(model, data), "eu": rk.fit(rk.expected_utility(), data)},
        "posterior": posterior,
        "predictive_check": posterior.predictive(),
    }
    for name, value in inputs.items():
        (directory / f"{name}.pickle").write_bytes(pickle.dumps(value))


def load_inputs(call: Callable[[Any], Any], directory: Path) -> SimpleNamespace:
    """Load only the inputs that `call` names, so that the others add no time or memory."""
    paths = [directory / f"{name}.pickle" for name in call.__code__.co_names]
    inputs = {path.stem: pickle.loads(path.read_bytes()) for path in paths if path.exists()}
    return SimpleNamespace(**inputs)


def read_peak_megabytes() -> float:
    status = Path("/proc/self/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def measure_call(name: str, input_root: Path) -> dict[str, float]:
    call = CALLS[name]
    measurements = {}
    for label, size in (("first", "small"), ("small", "small"), ("large", "large")):
        start_time = time.perf_counter()
        inputs = load_inputs(call, input_root / size)
        if label != "first":  # the first call includes the imports that unpickling triggers
            start_time = time.perf_counter()
        call(inputs)
        measurements[f"{label}_seconds"] = time.perf_counter() - start_time
        measurements[f"{size}_megabytes"] = read_peak_megabytes()
    return measurements


def measure_tool(name: str, input_root: Path) -> dict[str, float]:
    """Call this in a new process, since a child's peak memory starts at its parent's."""
    executable = Path(sys.executable).with_name("riskkit")
    measurements = {}
    for size, scale in SCALES.items():
        command = [executable, "run", name, "-o", input_root / "output"]
        for key, value in TOOLS[name](scale, input_root / size).items():
            command += ["-p", key, str(value)]
        start_time = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if exit_code := os.waitstatus_to_exitcode(status):
            raise RuntimeError(f"riskkit run {name} failed with exit code {exit_code}.")
        measurements[f"{size}_seconds"] = time.perf_counter() - start_time
        measurements[f"{size}_megabytes"] = usage.ru_maxrss * 1024 / 1e6
    return measurements


def main(names: list[str]) -> None:
    results = json.loads(RESULTS_PATH.read_text("utf-8")) if names and RESULTS_PATH.exists() else {}
    with tempfile.TemporaryDirectory() as directory:
        input_root = Path(directory)
        for size, scale in SCALES.items():
            (input_root / size).mkdir()
            write_inputs(scale, input_root / size)
        for name in ("fit_posterior", "recover_models"):  # compile the remaining kernels
            measure_call(name, input_root)
        for name in names or [*CALLS, *TOOLS]:
            measure = measure_tool if name in TOOLS else measure_call
            with ProcessPoolExecutor(1, get_context("spawn")) as executor:
                measurements = executor.submit(measure, name, input_root).result()
            key = f"riskkit run {name}" if name in TOOLS else name
            results[key] = {label: round(value, 4) for label, value in measurements.items()}
            print(key, results[key], flush=True)
            RESULTS_PATH.write_text(json.dumps(results, indent=1) + "\n", "utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
