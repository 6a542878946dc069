"""The false-positive rate and power of the default analysis, for an effect on loss aversion."""

import json
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from riskkit.data.choices import Choices
from riskkit.data.gambles import ChoiceSet
from riskkit.posterior.diagnostics import ConvergenceWarning
from riskkit.posterior.results import Posterior
from riskkit.reporting.analysis.fits import sample_posterior
from riskkit.reporting.analysis.plan import create_plan
from riskkit.reporting.examples.studies import create_mixed_pairs, simulate_two_conditions

RESULTS_PATH = Path(__file__).with_suffix(".json")
PARTICIPANT_COUNT = 12
MAX_DRAWS = 125  # in each chain; enough for the side of zero that an interval is on


def _create_pairs() -> ChoiceSet:
    mixed_pairs = create_mixed_pairs(np.arange(12, 48, 6), np.arange(6, 36, 6))
    # Gain-only pairs identify curvature separately from loss aversion.
    outcomes = np.array([[[sure_amount, 0], [40, 0]] for sure_amount in range(8, 28, 2)])
    probabilities = np.broadcast_to([[1, 0], [0.5, 0.5]], outcomes.shape)
    return ChoiceSet.concat([mixed_pairs, ChoiceSet(outcomes, probabilities)])


PAIRS = _create_pairs()


def load_error_rates() -> dict[str, Any]:
    """Return the stored result of ``python -m benchmarks.effect_errors``."""
    return json.loads(RESULTS_PATH.read_text("utf-8"))


def run_replicate(lam_ratio: float, theta_ratio: float, seed: int) -> dict[str, bool]:
    """Simulate and analyse one study, and classify the 95% interval of the effect on lam."""
    trials = simulate_two_conditions(PAIRS, PARTICIPANT_COUNT, lam_ratio, theta_ratio, seed)
    plan = create_plan(Choices.from_frame(trials), seed=seed)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        posterior = sample_posterior(plan, max_draws=MAX_DRAWS, progress=False)
    assert isinstance(posterior, Posterior)
    (effect,) = posterior.effects.loc[["lam"]].to_dict("records")
    return {
        "higher": effect["lower"] > 1,
        "lower": effect["upper"] < 1,
        "covers_truth": effect["lower"] <= lam_ratio <= effect["upper"],
    }
