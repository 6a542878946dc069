"""What hierarchical and pooled posteriors compute from their draws in the same way."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil

import numpy as np
import pandas as pd

from riskkit.arrays import Floats, Ints
from riskkit.data.choices import Choices
from riskkit.display import Displayable
from riskkit.intervals import INTERVAL_COLUMNS, compute_interval
from riskkit.kernels.lanes import LANES
from riskkit.kernels.likelihood import Prediction
from riskkit.likelihood.binary import TrialLikelihood
from riskkit.likelihood.trials import AggregatedTrials
from riskkit.models.assumptions import add_labels, find_assumptions, list_labels
from riskkit.models.coordinates import Coordinates
from riskkit.models.identification import Restriction, compute_coverage
from riskkit.models.model import Model
from riskkit.models.predictor import MAX_PREDICTIONS
from riskkit.models.priors import Prior
from riskkit.models.ratios import Ratios
from riskkit.parallel import split_range
from riskkit.populations.design import Hyperparameter
from riskkit.populations.priors import get_prior_coordinates
from riskkit.posterior import diagnostics
from riskkit.posterior.predictive import PredictiveCheck, check_predictions
from riskkit.validation import validate_integer, validate_product

MIN_PREDICTIVE_DRAWS = 40  # for a 95% interval
MAX_PREDICTIVE_DRAWS = 1_000_000
_BATCH_CELLS = 500_000  # draws times trials that are predicted at once


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class PosteriorDraws(Displayable):
    """A subclass defines the strata of trials, and their parameter values at a kept draw."""

    model: Model
    data: Choices
    priors: dict[str, Prior]
    group_draws: dict[str, Floats]
    restrictions: tuple[Restriction, ...]
    notes: tuple[str, ...]
    seed: int
    min_ess: float
    thinning: int = 1
    walker_count: int = 1  # the consecutive chains that form one ensemble

    @property
    def stake(self) -> float | None:
        """The typical stake."""
        return self.model.stake

    @cached_property
    def diagnostics(self) -> pd.DataFrame:
        """For each of `group_draws`: mean, SD, Monte Carlo error, bulk and tail ESS, R-hat."""
        return diagnostics.compute_diagnostics(self.group_draws, self.walker_count)

    @cached_property
    def all_diagnostics(self) -> pd.DataFrame:
        """`diagnostics`, followed by those of every estimate in the other tables.

        `required_ess` is `min_ess`, but at most 400 for participants, whose draws are thinned.
        """
        reported = diagnostics.compute_diagnostics(self._get_population_draws(), self.walker_count)
        population = pd.concat([self.diagnostics, reported])
        population[diagnostics.REQUIRED_ESS_COLUMN] = self.min_ess
        requirement = {diagnostics.REQUIRED_ESS_COLUMN: min(self.min_ess, diagnostics.MIN_ESS)}
        tables = [table.assign(**requirement) for table in self._diagnose_participants()]
        return pd.concat([population, *tables])

    @property
    def converged(self) -> bool:
        """Whether every estimate has an R-hat of at most 1.01, and enough bulk and tail ESS."""
        return diagnostics.estimate_required_growth(self.all_diagnostics) <= 1

    @property
    def message(self) -> str:
        """A sentence on convergence, with the remedy if there is none."""
        return diagnostics.describe_convergence(self.all_diagnostics, self.min_ess)

    @cached_property
    def median_draws(self) -> dict[str, Floats]:
        """The median participant's parameters and ratios, each of shape (chains, draws)."""
        means = np.stack(list(self.group_draws.values())[: len(self.priors)], axis=-1)
        return self._ratios.append_to(self.coordinates.decode(means), self._get_mean_stake())

    @cached_property
    def group(self) -> pd.DataFrame:
        """The population median (not its mean) of each parameter, averaged over any conditions.

        The last rows are the two ratios at those medians, which `fit` defines.
        """
        rows = {name: compute_interval(draws.ravel()) for name, draws in self.median_draws.items()}
        table = pd.DataFrame(rows, index=INTERVAL_COLUMNS).T
        return self._mark_rows(table.rename_axis(index="parameter", columns="population median"))

    @cached_property
    def coordinates(self) -> Coordinates:
        return get_prior_coordinates(self.priors)

    def predictive(self, n_draws: int = 1000, seed: int | None = None) -> PredictiveCheck:
        """Replicate the study from `n_draws` draws, and compare that with the observed choices.

        `n_draws` is from 40 to 1,000,000. The seed is by default the fit's own.
        """
        n_draws = validate_integer("n_draws", n_draws, MIN_PREDICTIVE_DRAWS, MAX_PREDICTIVE_DRAWS)
        rng = np.random.default_rng(self.seed if seed is None else seed)
        kept = self.get_kept_draws()
        rows = np.resize(rng.permutation(kept.shape[0] * kept.shape[1]), n_draws)
        probability_batches = (
            np.exp(self._predict(kept[np.unravel_index(rows[batch], kept.shape[:2])]).log_b)
            for batch in _split_draws(n_draws, self._likelihood)
        )
        check = check_predictions(self.data, probability_batches, rng)
        return check if self.converged else replace(check, notes=(self.message,), converged=False)

    def predict_trials(self, draws: slice = slice(None)) -> Prediction:
        """Predictions (chains * draws, trials) for the fitted trials, at some of the kept draws.

        Chains times draws times trials is at most 100,000,000.
        """
        selected = self.get_kept_draws()[:, draws]
        chain_count, draw_count = selected.shape[:2]
        trial_count = self._likelihood.padded_trial_count
        counts = {"chains": chain_count, "draws": draw_count, "trials": trial_count}
        validate_product(counts, MAX_PREDICTIONS)
        return self._predict(selected.reshape(-1, *selected.shape[2:]))

    # The following serve other packages, and have comments so that the API page omits them.

    # The factor by which the chains should grow; at most 1 only if they have converged. Cheap
    # checks come first, since `all_diagnostics` ranks every participant's draws.
    def estimate_required_growth(self) -> float:
        table = self.diagnostics.assign(**{diagnostics.REQUIRED_ESS_COLUMN: self.min_ess})
        factor = diagnostics.estimate_required_growth(table)
        if factor <= 1:
            factor = self._screen_participants()
        return factor if factor > 1 else diagnostics.estimate_required_growth(self.all_diagnostics)

    # Evenly spaced kept draws: at most `max_count` over all chains, but at least one of each.
    def select_draws(self, max_count: int) -> slice:
        chain_count, draw_count = self.get_kept_draws().shape[:2]
        return slice(None, None, ceil(draw_count / max(1, max_count // chain_count)))

    # Shape (chains, draws, trials), at a cost that depends on `trials` alone.
    def compute_pointwise_log_likelihood(self, draws: slice, trials: Ints) -> Floats:
        data = self.data
        kept = self.get_kept_draws()[:, draws]
        rows = kept.reshape(-1, *kept.shape[2:])
        strata, trial_strata = np.unique(self.get_trial_strata()[trials], return_inverse=True)
        stakes = self.get_stratum_stakes()
        stakes = None if stakes is None else stakes[strata]
        subset = AggregatedTrials.from_arrays(
            data.pairs, data.pair_index[trials], data.chose_b[trials], trial_strata, stakes
        )
        likelihood = TrialLikelihood(self.model, self.coordinates, subset)
        values = np.empty((len(rows), len(trials)))
        for batch in _split_draws(len(rows), likelihood):
            values[batch] = likelihood.evaluate_pointwise(
                self._compute_points(rows[batch])[:, strata]
            )
        return values.reshape(*kept.shape[:2], -1)

    # The draws from which predictions are made, of shape (chains, kept draws, ...).
    def get_kept_draws(self) -> Floats:
        raise NotImplementedError

    def get_trial_strata(self) -> Ints:
        raise NotImplementedError

    # In the order of `group_draws`.
    def get_hyperparameters(self) -> Sequence[Hyperparameter]:
        raise NotImplementedError

    def get_hyperparameter_draws(self) -> list[tuple[Hyperparameter, Floats]]:
        return list(zip(self.get_hyperparameters(), self.group_draws.values(), strict=True))

    # Each stratum's own typical stake, if they differ.
    def get_stratum_stakes(self) -> Floats | None:
        return None

    def _get_mean_stake(self) -> Floats | None:
        return None

    def _get_population_draws(self) -> dict[str, Floats]:
        return dict(self.median_draws)

    def _screen_participants(self) -> float:
        return 0.0

    def _diagnose_participants(self) -> Iterable[pd.DataFrame]:
        return ()

    @cached_property
    def _ratios(self) -> Ratios:
        return Ratios.from_coverage(self.model, compute_coverage(self.model, self.data.pairs))

    @cached_property
    def _assumptions(self) -> dict[str, str]:
        return find_assumptions(self.model, self.restrictions, self.data.pairs)

    def _mark_rows(self, table: pd.DataFrame) -> pd.DataFrame:
        """Add the convergence mark and the assumptions to a table with a row for each parameter."""
        labels = list_labels(table.index.get_level_values("parameter"), self._assumptions)
        return add_labels(table.assign(converged=self.converged), labels)

    def _compute_points(self, draws: Floats) -> Floats:
        """Return points of shape (draws, strata, coordinates) for kept draws."""
        raise NotImplementedError

    def _predict(self, draws: Floats) -> Prediction:
        return self._likelihood.predict_trials(self._compute_points(draws))

    @cached_property
    def _likelihood(self) -> TrialLikelihood:
        trials = AggregatedTrials.from_choices(
            self.data, self.get_trial_strata(), self.get_stratum_stakes()
        )
        return TrialLikelihood(self.model, self.coordinates, trials)


def _split_draws(draw_count: int, likelihood: TrialLikelihood) -> list[slice]:
    return split_range(draw_count, max(LANES, _BATCH_CELLS // likelihood.padded_trial_count))
