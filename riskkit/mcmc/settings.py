"""The arguments, notes and warning that both samplers' entry points share."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from riskkit.arrays import Floats
from riskkit.mcmc.stopping import MIN_DRAWS
from riskkit.populations.design import Hyperparameter
from riskkit.posterior.diagnostics import ConvergenceWarning
from riskkit.posterior.results import BasePosterior
from riskkit.validation import validate_integer

MAX_DRAWS = 1_000_000
MAX_ESS = 1_000_000
_PRIOR_EDGE_FRACTION = 0.05  # of a uniform prior's width


@dataclass(frozen=True)
class SamplerSettings:
    seed: int
    min_ess: float
    max_draws: int
    progress: bool = False

    @classmethod
    def from_arguments(
        cls, seed: int | None, min_ess: float, max_draws: int, progress: bool
    ) -> SamplerSettings:
        """Validate a user's arguments. A missing seed is drawn, so that the result records it."""
        return cls(
            seed=int(np.random.default_rng().integers(2**32)) if seed is None else seed,
            max_draws=validate_integer("max_draws", max_draws, MIN_DRAWS, MAX_DRAWS),
            min_ess=validate_integer("min_ess", min_ess, maximum=MAX_ESS),
            progress=progress,
        )

    def open_progress_bar(self) -> tqdm:
        return tqdm(desc="Warming up", disable=not self.progress, leave=False)


def describe_sampling(
    hyperparameters: Sequence[Hyperparameter], draws: Floats, is_interrupted: bool
) -> list[str]:
    """Return a note for each estimate at the edge of a uniform prior, and for an interruption."""
    notes = []
    for hyperparameter, chains in zip(hyperparameters, draws, strict=True):
        prior = hyperparameter.prior
        if prior.family != "uniform":
            continue
        fraction = (np.median(chains) - prior.a) / (prior.b - prior.a)
        is_at_lower_edge = fraction < _PRIOR_EDGE_FRACTION and not hyperparameter.is_sd
        if is_at_lower_edge or fraction > 1 - _PRIOR_EDGE_FRACTION:
            notes.append(
                f"{hyperparameter.name} lies at a bound of its prior, {prior!r}: the prior decides "
                "its value, not the choices."
            )
    if is_interrupted:
        notes.append(f"Sampling was interrupted after {draws.shape[2]} draws a chain.")
    return notes


def warn_unless_converged(posterior: BasePosterior) -> None:
    if not posterior.converged:
        warnings.warn(posterior.message, ConvergenceWarning, stacklevel=3)
