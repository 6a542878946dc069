"""This checkout against another: python -m benchmarks.versions BASELINE_DIRECTORY [NAME ...].

Both run in one environment, each in its own single-threaded process. The processes alternate, and a
ratio is the median over alternations of CPU seconds, this checkout's over the baseline's.
"""

import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np

import riskkit as rk
from benchmarks import interfaces

ROOT = Path(__file__).parents[1]
MIN_ALTERNATIONS = 5
MAX_ALTERNATIONS = 200
TARGET_SECONDS = 1.5  # of each call, in each checkout
RECOVERY_COUNT = 10_000


def recover_expected_utility(standardization: str | None, is_fixed: bool) -> None:
    pairs = rk.designs.switching(seed=1) if is_fixed else rk.designs.random
    model = rk.expected_utility(standardization)
    rk.recover(model, pairs, interfaces.EU_PARAMS, RECOVERY_COUNT, seed=1)


CALLS: dict[str, Callable[[Any], Any]] = {
    "fit_hierarchical, Rieskamp": lambda inputs: rk.fit_hierarchical(
        rk.cpt(tie={}), rk.datasets.rieskamp2008(), "nilsson2011", 1, max_draws=125, progress=False
    ),
    "recover, fixed set": lambda inputs: recover_expected_utility(None, True),
    "recover, new sets": lambda inputs: recover_expected_utility(None, False),
    "recover, monetary": lambda inputs: recover_expected_utility("monetary", True),
    **{name: call for name, call in interfaces.CALLS.items() if not name.startswith("define_")},
}


def serve_calls(directory: Path) -> None:
    """Print the CPU seconds of each call that a line of standard input names."""
    warnings.simplefilter("ignore")
    interfaces.write_inputs(1, directory)
    for line in sys.stdin:
        call = CALLS[line.strip()]
        inputs = interfaces.load_inputs(call, directory)
        start_time = time.process_time()
        call(inputs)
        print(time.process_time() - start_time, flush=True)
        plt.close("all")


@contextmanager
def start_worker(checkout: Path) -> Iterator[Callable[[str], float]]:
    """Yield a function that times a call in a process that imports riskkit from `checkout`."""
    with tempfile.TemporaryDirectory() as directory:
        script = (
            f"import sys; sys.path[0] = {str(checkout)!r}; import riskkit; "
            f"sys.path[0] = {str(ROOT)!r}; from benchmarks.versions import Path, serve_calls; "
            f"serve_calls(Path({directory!r}))"
        )
        environment = os.environ | {"NUMBA_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        command = [sys.executable, "-c", script]
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment, text=True
        ) as process:
            yield partial(_time_call, process)


def _time_call(process: Any, name: str) -> float:
    print(name, file=process.stdin, flush=True)
    return float(process.stdout.readline())


def compare_call(name: str, timers: list[Callable[[str], float]]) -> dict[str, float]:
    for time_call in timers:  # includes imports and compilation
        time_call(name)
    estimate = max(timers[0](name), 1e-6)
    count = int(np.clip(TARGET_SECONDS / estimate, MIN_ALTERNATIONS, MAX_ALTERNATIONS))
    baseline, current = np.transpose([[timer(name) for timer in timers] for _ in range(count)])
    return {
        "baseline_seconds": float(np.median(baseline)),
        "seconds": float(np.median(current)),
        "ratio": float(np.median(current / baseline)),
    }


def main(baseline: Path, names: list[str]) -> None:
    with start_worker(baseline) as time_baseline, start_worker(ROOT) as time_current:
        for name in names or CALLS:
            print(name, compare_call(name, [time_baseline, time_current]), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:])
