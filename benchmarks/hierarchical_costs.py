"""The memory use, scaling and start-up time of a hierarchical fit."""

import os
import resource
import subprocess
import sys
import tempfile
import time
import timeit
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import riskkit as rk
from riskkit.kernels.lanes import LANES
from riskkit.mcmc.adaptation import create_hamiltonian_update
from riskkit.mcmc.chains import ChainBatch
from riskkit.mcmc.hierarchical import create_target_density
from riskkit.mcmc.initialization import initialize_chains
from riskkit.models.preparation import prepare_fit
from riskkit.populations.design import HierarchicalDesign

_DOMAINS = ("gains", "losses", "mixed")
# The median of each log-normal parameter, and the SD of its logarithm.
_POPULATION = {"alpha": (0.85, 0.15), "gamma": (0.7, 0.2), "delta": (0.75, 0.2), "lam": (1.5, 0.3)}
_THETA_AT_STAKE = (10, 0.5)
_STAKE = 80
_TRIAL_COUNT = 180
_TIMING_REPEAT_COUNT = 9
_PARTICIPANT_GRADIENTS_PER_TIMING = 300
# By the key of the result: (participant count, trial count).
_SCALING_SHAPES = {
    "people": [(count, _TRIAL_COUNT) for count in (30, 100, 300, 1000)],
    "trials": [(100, count) for count in (60, 180, 600, 1800)],
}
_FIRST_STEP_SCRIPT = """
import os, pandas as pd, riskkit as rk
from riskkit.mcmc.moves import BatchMove

def propose_and_exit(*arguments, propose=BatchMove.propose):
    propose(*arguments)
    os._exit(0)

BatchMove.propose = propose_and_exit
trials = pd.read_csv("trials.csv")
rk.fit_hierarchical(rk.cpt(), rk.Choices.from_frame(trials), seed=1, progress=False)
"""


def simulate_individual_designs(participant_count: int, trial_count: int) -> rk.Choices:
    """Simulate participants who each see different pairs, equally many of each domain."""
    rng = np.random.default_rng(1)
    domain_size = trial_count // len(_DOMAINS)
    pools = [
        rk.designs.no_dominance(participant_count * domain_size, domain, seed=seed)
        for seed, domain in enumerate(_DOMAINS)
    ]
    theta_median, theta_sd = _THETA_AT_STAKE
    frames = []
    for participant in range(participant_count):
        params = {name: median * rng.lognormal(0, sd) for name, (median, sd) in _POPULATION.items()}
        params["theta"] = theta_median * rng.lognormal(0, theta_sd) / _STAKE ** params["alpha"]
        rows = slice(participant * domain_size, (participant + 1) * domain_size)
        pairs = rk.ChoiceSet.concat([pool[rows] for pool in pools])
        chose_b = rng.random(len(pairs)) < rk.cpt().prob_b(pairs, params)
        choices = np.where(chose_b, "B", "A")
        frames.append(pairs.to_frame().assign(participant=participant, choice=choices))
    return rk.Choices.from_frame(pd.concat(frames))


def _measure_fit(participant_count: int) -> dict[str, Any]:
    data = simulate_individual_designs(participant_count, _TRIAL_COUNT)
    start_time = time.perf_counter()
    posterior = rk.fit_hierarchical(rk.cpt(), data, seed=1, progress=False)
    return {
        "data": repr(data),
        "wall_seconds": time.perf_counter() - start_time,
        "message": posterior.message,
        "people_summarized": len(posterior.individual),
        "peak_gigabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9,
    }


def measure_memory(quick: bool) -> dict[str, Any]:
    """Run a default fit and its summaries in a new process."""
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        return executor.submit(_measure_fit, 10 if quick else 1000).result()


def _time_gradient(participant_count: int, trial_count: int) -> float:
    """Return the CPU seconds of one chain's gradient, including the reparameterization."""
    data = simulate_individual_designs(participant_count, trial_count)
    model = prepare_fit(rk.cpt(tie={}), data, None).restricted_model
    priors = rk.priors.for_model(model)
    design = HierarchicalDesign.from_data(data, priors, {})
    batch = ChainBatch(create_target_density(model, data, priors, design))
    initialize_chains(batch, np.random.default_rng(1))
    update = create_hamiltonian_update([batch])
    call_count = 1 + _PARTICIPANT_GRADIENTS_PER_TIMING // participant_count
    timings = timeit.repeat(
        lambda: update.evaluate_position(batch),
        timer=time.process_time,
        number=call_count,
        repeat=_TIMING_REPEAT_COUNT,
    )
    return min(timings) / call_count / LANES


def measure_scaling(quick: bool) -> dict[str, Any]:
    """Fit a power law to a gradient's cost in participants and in trials; 1 is linear growth."""
    result = {}
    for axis, (name, shapes) in enumerate(_SCALING_SHAPES.items()):
        if quick:
            shapes = shapes[:2]
        sizes = [shape[axis] for shape in shapes]
        seconds = np.array([_time_gradient(*shape) for shape in shapes])
        labels = [f"{participants} x {trials}" for participants, trials in shapes]
        exponent, _ = np.polyfit(np.log(sizes), np.log(seconds), 1)
        microseconds = dict(zip(labels, seconds * 1e6, strict=True))
        result[name] = {"microseconds": microseconds, "exponent": exponent}
    return result


def _get_child_cpu_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def _time_first_step(directory: str, environment: dict[str, str]) -> dict[str, Any]:
    command = [sys.executable, "-c", _FIRST_STEP_SCRIPT]
    wall_start = time.perf_counter()
    cpu_start = _get_child_cpu_seconds()
    output = subprocess.check_output(
        command, cwd=directory, env=environment, stderr=subprocess.STDOUT
    )
    return {
        "wall_seconds": time.perf_counter() - wall_start,
        "cpu_seconds": _get_child_cpu_seconds() - cpu_start,
        "says_compiling": b"compiling" in output,
    }


def measure_startup(quick: bool) -> dict[str, Any]:
    """Time a new process up to the end of the sampler's first step, with cold and warm caches."""
    with tempfile.TemporaryDirectory() as directory:
        trials = simulate_individual_designs(30, _TRIAL_COUNT).to_frame()
        trials.to_csv(Path(directory) / "trials.csv", index=False)
        environment = os.environ | {
            "PYTHONPATH": os.path.dirname(rk.__path__[0]),
            # As in a new installation, the first process also compiles and caches bytecode.
            "PYTHONDONTWRITEBYTECODE": "",
            "PYTHONPYCACHEPREFIX": directory,
        }
        if not quick:
            environment["NUMBA_CACHE_DIR"] = directory
        cold = _time_first_step(directory, environment)
        warm = [_time_first_step(directory, environment) for _ in range(1 if quick else 3)]
    return {"first": cold, "later": warm}
