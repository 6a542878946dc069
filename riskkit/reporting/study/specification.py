"""A study's model, trials, population and preregistered test."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from riskkit.models.model import Model
from riskkit.models.presets import cpt, expected_utility
from riskkit.reporting.study.trials import TrialList
from riskkit.simulation.significance import TESTS, SignificanceTest

DEFAULT_MODEL = "cpt"
_MODEL_FACTORIES: dict[str, Callable[..., Model]] = {
    "cpt": cpt,
    "expected_utility": expected_utility,
}


@dataclass(frozen=True)
class PlannedTest:
    """The test that `rk.power` simulated, and the sample that it requires."""

    parameter: str  # at the typical stake, if it has a unit
    effect: float  # on the scale of the test
    effect_sd: float
    is_example_effect: bool  # the user specified no effect
    design: str
    test: str
    level: float
    stake: float
    # In each group, between participants. The three are None if no sample reaches the goal.
    participant_count: int | None
    power: float | None
    power_mc_error: float | None

    @property
    def is_paired(self) -> bool:
        return self.design == "within"

    @property
    def significance_test(self) -> SignificanceTest:
        return TESTS[self.design, self.test]


@dataclass(frozen=True, eq=False)
class Study:
    model_name: str
    model_options: Mapping[str, Any]
    trials: TrialList  # of one participant in one condition
    population: pd.DataFrame
    test: PlannedTest | None = None

    @property
    def model(self) -> Model:
        return create_model(self.model_name, self.model_options)


def create_model(name: str, options: Mapping[str, Any]) -> Model:
    if name not in _MODEL_FACTORIES:
        raise ValueError(f"Unknown model {name!r}; choose from {', '.join(_MODEL_FACTORIES)}.")
    return _MODEL_FACTORIES[name](**options)
