"""Seconds to read a CSV file of a million trials: python -m benchmarks.reading."""

import json
import tempfile
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from riskkit import read_choices

RESULTS_PATH = Path(__file__).parent / "results" / "reading.json"
ROW_COUNT = 1_000_000
TRIALS_PER_PARTICIPANT = 200
REPEAT_COUNT = 5
PAIR_COUNTS = {"200 distinct pairs": 200, "Every pair distinct": ROW_COUNT}


def generate_trials(row_count: int, pair_count: int) -> pd.DataFrame:
    """Return a trial table that also has a condition and a response time."""
    rng = np.random.default_rng(1)
    pair_index = np.arange(row_count) % pair_count
    participants = [f"s{row // TRIALS_PER_PARTICIPANT}" for row in range(row_count)]
    frame = pd.DataFrame({"participant": participants})
    ev_differences = np.zeros(row_count)
    for side, sign in (("a", -1), ("b", 1)):
        percentages = rng.integers(1, 100, pair_count)[pair_index]
        for outcome_number, p in enumerate([percentages / 100, (100 - percentages) / 100], 1):
            x = rng.uniform(-100, 100, pair_count).round(2)[pair_index]
            frame[f"{side}_x{outcome_number}"] = x
            frame[f"{side}_p{outcome_number}"] = p
            ev_differences += sign * x * p
    return frame.assign(
        choice=np.where(ev_differences + rng.logistic(0, 20, row_count) > 0, "B", "A"),
        condition=rng.choice(["calm", "stress"], row_count),
        rt=rng.uniform(0.3, 5, row_count).round(4),
    )


def main() -> None:
    seconds = {}
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "trials.csv"
        for name, pair_count in PAIR_COUNTS.items():
            generate_trials(ROW_COUNT, pair_count).to_csv(path, index=False)
            timings = timeit.repeat(partial(read_choices, path), number=1, repeat=REPEAT_COUNT)
            seconds[name] = float(np.median(timings))
    RESULTS_PATH.write_text(json.dumps(seconds, indent=1) + "\n", "utf-8")
    print(seconds)


if __name__ == "__main__":
    main()
