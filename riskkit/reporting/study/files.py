"""Study files: a self-contained JSON document, so that no renamed table can invalidate one.

Each chapter writes its own file name, so all three can share an output directory.
"""

import json
import warnings
from collections.abc import Sequence
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from riskkit.data.gambles import ChoiceSet
from riskkit.models.values import resolve_values, validate_free_names
from riskkit.reporting.study.specification import PlannedTest, Study
from riskkit.reporting.study.trials import TrialList
from riskkit.simulation.significance import TESTS
from riskkit.validation import is_finite_number, validate_integer, validate_option

DESIGN_FILE = "study.json"
PLAN_FILE = "planned_study.json"
_FORMAT = "riskkit-study"
_VERSION = 1


class ForeignFileError(ValueError):
    """The file does not declare the format of a study file."""


def write_study(study: Study, directory: str) -> None:
    """Write PLAN_FILE if `study` has a test, or else DESIGN_FILE. The file must not exist."""
    document = {
        "format": _FORMAT,
        "version": _VERSION,
        "model": study.model_name,
        "model_options": dict(study.model_options),
        "test": asdict(study.test) if study.test else None,
        "pair_numbers": study.trials.numbers.tolist(),
        "outcomes": study.trials.pairs.outcomes.tolist(),
        "probabilities": study.trials.pairs.probabilities.tolist(),
        "population": study.population.to_dict("list"),
    }
    try:
        lines = [f' "{key}": {json.dumps(value)}' for key, value in document.items()]
    except TypeError as error:  # a user-defined function
        warnings.warn(f"No study file was written for these model_options: {error}.", stacklevel=2)
        return
    path = Path(directory, PLAN_FILE if study.test else DESIGN_FILE)
    with path.open("x", encoding="utf-8") as file:
        file.write("{\n" + ",\n".join(lines) + "\n}\n")


def read_study(location: str | Path, file_names: Sequence[str] = (PLAN_FILE, DESIGN_FILE)) -> Study:
    """Read the file at `location` or, in a directory, the first of `file_names` that exists."""
    path = _find_study_file(Path(location).expanduser(), file_names)
    problem = f"{path} is not a study file of riskkit run design or riskkit run plan"
    try:
        document = json.loads(path.read_text("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{problem}: it is not valid JSON ({error}).") from None
    if not isinstance(document, dict) or document.get("format") != _FORMAT:
        raise ForeignFileError(f'{problem}: it has no "format": "{_FORMAT}".')
    if (version := document.get("version")) != _VERSION:
        raise ValueError(
            f"{path} has version {version!r}, and this riskkit reads study files of version "
            f"{_VERSION}. Use the riskkit that wrote it."
        )
    try:
        return _parse_study(document)
    except KeyError as error:
        raise ValueError(f"The study file {path} lacks the key {error}.") from None
    except (AttributeError, OverflowError, TypeError, ValueError) as error:
        raise ValueError(f"The study file {path} is invalid: {error}") from None


def _find_study_file(location: Path, file_names: Sequence[str]) -> Path:
    if location.is_file():
        return location
    if not location.is_dir():
        raise ValueError(f"study must name a directory or a file; {location} does not exist.")
    for name in file_names:
        path = location / name
        # A result gets this name if the default one is an input of its run.
        if renamed := sorted(location.glob(f"{path.stem}.new*.json")):
            raise ValueError(f"{location} also has {renamed[-1].name}; set study to one file.")
        if path.is_file():
            return path
    raise ValueError(f"{location} has no {' or '.join(file_names)}; set study to a study file.")


def _parse_study(document: dict[str, Any]) -> Study:
    pairs = ChoiceSet(document["outcomes"], document["probabilities"])
    numbers = [validate_integer("pair_numbers", number, 0) for number in document["pair_numbers"]]
    if len(numbers) != len(pairs):
        raise ValueError(f"it has {len(numbers)} pair_numbers for {len(pairs)} pairs.")
    study = Study(
        model_name=document["model"],
        model_options=document["model_options"],
        trials=TrialList(pairs, np.array(numbers, np.int64)),
        population=pd.DataFrame(document["population"], dtype=float),
        test=None if document["test"] is None else _parse_test(document["test"]),
    )
    if missing := [name for name in study.model.parameters if name not in study.population]:
        raise ValueError(f"population lacks {', '.join(missing)}.")
    resolve_values(study.model, study.population)
    if study.test:
        validate_free_names(study.model.with_stake(study.test.stake), [study.test.parameter])
    return study


def _parse_test(entries: dict[str, Any]) -> PlannedTest:
    test = PlannedTest(**{field.name: entries[field.name] for field in fields(PlannedTest)})
    validate_option("design and test", (test.design, test.test), TESTS)
    validate_option("is_example_effect", test.is_example_effect, (False, True))
    numeric_names = ["effect", "effect_sd", "level"]
    if test.participant_count is not None:
        validate_integer("participant_count", test.participant_count)
        numeric_names += ["power", "power_mc_error"]
    for name in numeric_names:
        if not is_finite_number(entries[name]):
            raise ValueError(f"{name} must be a number; got {entries[name]!r}.")
    if not 0 < test.level < 1:
        raise ValueError(f"level must lie between 0 and 1; got {test.level}.")
    return test
