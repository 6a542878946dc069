"""Run a trial list in the real programs, and check their exports against the simulated choices.

Each program's latest release is installed in a temporary directory. jsPsych needs npm and chromium
on PATH. For PsychoPy, uv finds or downloads Python 3.11 (under pyenv, list it in PYENV_VERSION).
"""

import argparse
import json
import shutil
import tempfile
import textwrap
import time
from pathlib import Path

import riskkit as rk
from tools.round_trip.browser import run_jspsych
from tools.round_trip.comparison import (
    check_missed_counts,
    check_negative_controls,
    check_trials,
    list_trials,
)
from tools.round_trip.python_programs import run_otree, run_psychopy
from tools.round_trip.recipes import RECIPE_NAMES, run_recipe
from tools.round_trip.simulation import (
    MISSED_PAIR_INDICES,
    build_pairs,
    build_responses,
    simulate_trials,
)

EXPERIMENTS_DIRECTORY = Path(__file__).with_name("experiments")
RUNNERS = {"jspsych": run_jspsych, "otree": run_otree, "psychopy": run_psychopy}


def run_round_trip(program: str, directory: Path, output_directory: Path | None) -> None:
    """Run `program` in `directory`. Copy its exports to `output_directory`, then check them."""
    start_time = time.monotonic()
    pairs = build_pairs()
    simulated = simulate_trials(pairs)
    responses = build_responses(pairs, simulated)
    shutil.copytree(EXPERIMENTS_DIRECTORY / program, directory, dirs_exist_ok=True)
    rk.write_trial_list(pairs, directory / "trials.csv")
    (directory / "responses.json").write_text(json.dumps(responses), "utf-8")

    version = RUNNERS[program](directory)
    if output_directory is not None:
        shutil.copytree(directory / "data", output_directory / program / "data")
        shutil.copy(directory / "trials.csv", output_directory / program)

    expected = list_trials(simulated)
    missed_counts = {name: len(indices) for name, indices in MISSED_PAIR_INDICES.items()}
    for name in RECIPE_NAMES[program]:
        choices = run_recipe(name, directory)
        actual = list_trials(choices)
        check_trials(actual, expected)
        check_missed_counts(choices, missed_counts)
        check_negative_controls(actual, expected)
        print(f"{name}: {choices!r} as simulated; negative controls rejected")
        assert choices.record is not None
        print(textwrap.indent("\n".join(choices.record.warnings), "  "))
    print(f"{program} {version}: passed in {time.monotonic() - start_time:.0f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.round_trip", description=__doc__)
    parser.add_argument("programs", nargs="*", choices=list(RUNNERS), help="default: all")
    parser.add_argument(
        "--output-directory",
        type=Path,
        help="keep the trial list and the exports here, in a new subdirectory per program",
    )
    arguments = parser.parse_args()
    for program in arguments.programs or RUNNERS:
        with tempfile.TemporaryDirectory() as directory:
            run_round_trip(program, Path(directory), arguments.output_directory)


if __name__ == "__main__":
    main()
