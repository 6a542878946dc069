"""Information criteria: Akaike (1974) and Schwarz (1978). Lower is better."""

from collections.abc import Callable
from typing import Any

import numpy as np

# The penalty for one parameter, as a function of the number of trials.
CRITERIA: dict[str, Callable[[Any], Any]] = {"aic": lambda trial_count: 2, "bic": np.log}


def compute_criterion(
    name: str, log_likelihood: Any, parameter_count: Any, trial_count: Any
) -> Any:
    return parameter_count * CRITERIA[name](trial_count) - 2 * log_likelihood
