"""The results of `fit_hierarchical` and `fit_posterior`."""

# xarray is optional, and inspect.signature would evaluate a deferred DataTree annotation.
from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from riskkit.arrays import Floats, Ints
from riskkit.display import DisplayParts
from riskkit.likelihood.flags import ParticipantFlags
from riskkit.models.assumptions import add_labels, format_assumptions
from riskkit.parallel import split_range
from riskkit.populations.coding import EffectCoding
from riskkit.populations.design import HierarchicalDesign, Hyperparameter, list_population_means
from riskkit.posterior.diagnostics import compute_diagnostics, screen_chains
from riskkit.posterior.draws import PosteriorDraws
from riskkit.posterior.summaries import (
    EffectDraws,
    compute_effect_draws,
    flag_by_agreement,
    tabulate_effects,
)

if TYPE_CHECKING:
    from xarray import DataTree

_DIAGNOSTIC_BATCH_SIZE = 100  # participants; bounds the memory


class BasePosterior(PosteriorDraws):
    """A posterior that can be exported. The modules that do so import xarray, which is optional."""

    def to_arviz(self, log_likelihood: bool = True, n_draws: int | None = None) -> DataTree:
        """The posterior for ArviZ, with each trial's log-likelihood. It needs `riskkit[arviz]`.

        All groups hold the same evenly thinned draws: at most `n_draws`, by default 4,000 or what
        fits in 200 MB. With `log_likelihood=False` it holds every draw, of the hyperparameters
        alone. The result is an `xarray.DataTree`. Its draws times trials is at most 250,000,000.
        """
        from riskkit.posterior.arviz_export import export_posterior

        return export_posterior(self, self._get_individual_draws(), log_likelihood, n_draws)

    def save(self, path: str | Path) -> None:
        """Write the whole fit to a netCDF file, for `load_posterior`. It needs `riskkit[arviz]`.

        The file holds the choices, but no code. It replaces a saved posterior, but no other file.
        A failed write raises OSError and keeps the earlier file. Without h5py, the error is an
        ImportError.
        """
        from riskkit.posterior.serialization import encode_posterior
        from riskkit.posterior.storage import write_tree

        write_tree(encode_posterior(self, *self._get_effect_settings()), Path(path))

    def _get_individual_draws(self) -> dict[str, Floats]:
        return {}

    def _get_effect_settings(self) -> tuple[dict[str, list[str]] | None, EffectCoding]:
        return None, EffectCoding()


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Posterior(BasePosterior):
    """The result of `fit_hierarchical`. Estimates are medians with 95% credible intervals.

    The tables `group`, `effects` and `individual` have a column `converged`, and a column
    `assumption` if the pairs force a restriction that changes what an estimate means.

    Attributes
    ----------
    model : Model
        The model as fitted, with its typical stake and its standardization's constants.
    priors : dict
        Each parameter's prior, under the name that says in which unit it holds.
    group_draws : dict of arrays, shape (chains, draws)
        `mu_*`, `sigma_*` and the effects `b_*`, on the scale and in the unit of their priors.
    person_draws : array, shape (chains, kept draws, participants, terms)
        On the same scales: the parameters, then each within-participant effect. Kept draw i belongs
        to draw i * `thinning` of the group.
    notes : tuple of str
        What was fixed, dropped or added, and why.

    Examples
    --------
    >>> model, pairs = rk.expected_utility(), rk.designs.switching(60, seed=1)
    >>> people = pd.DataFrame({"alpha": np.linspace(0.7, 1.0, 8), "theta": 0.3})
    >>> post = rk.fit_hierarchical(model, rk.simulate(model, pairs, people, seed=1), seed=1)
    >>> list(post.group.index), post.individual.columns.name
    (['alpha', 'theta', 'theta_at_stake', 'certainty_equivalent_ratio'], 'shrunken')
    """

    effect_columns: dict[str, list[str]]
    effect_coding: EffectCoding
    person_draws: Floats

    @cached_property
    def individual_draws(self) -> dict[str, Floats]:
        """Each participant's parameters and ratios: (chains, kept draws, participants)."""
        return self._report_participants(self.person_draws)

    @cached_property
    def individual(self) -> pd.DataFrame:
        """Each participant's parameters and `flags`. A t-test on shrunken estimates is invalid."""
        values = self._report_participants(self._median_effects)
        table = pd.DataFrame(values, index=self.data.participants)
        table["flags"] = self.participant_flags.format_texts()
        table["converged"] = self.converged
        labels = [format_assumptions(self._assumptions, values)] * len(table)
        return add_labels(table, labels).rename_axis(columns="shrunken")

    @cached_property
    def participant_flags(self) -> ParticipantFlags:
        """The `flags` as data: index it by a `Flag` to get a boolean Series."""
        individual = self._median_effects
        population = np.broadcast_to(np.median(individual, axis=0), individual.shape)
        predictors = self._predict(np.stack([individual, population])).linear_predictor
        return flag_by_agreement(self.data, *predictors)

    @cached_property
    def effects(self) -> pd.DataFrame:
        """By parameter or ratio and by contrast, the effect on the median participant.

        `baseline` and `compared` are the parameter's two values. `estimate`, `lower` and `upper`
        give their ratio or difference, as `scale` says. `p_higher` is the posterior probability
        that `compared` is the higher one.
        """
        return self._mark_rows(tabulate_effects(self._effect_draws))

    @cached_property
    def design(self) -> HierarchicalDesign:
        return HierarchicalDesign.from_data(
            self.data, self.priors, self.effect_columns, self.effect_coding
        )

    @cached_property
    def _median_effects(self) -> Floats:
        return np.median(self.person_draws, axis=(0, 1))

    def get_kept_draws(self) -> Floats:
        return self.person_draws

    def get_trial_strata(self) -> Ints:
        return self.design.trial_strata

    def get_hyperparameters(self) -> Sequence[Hyperparameter]:
        return self.design.hyperparameters

    def _compute_points(self, draws: Floats) -> Floats:
        return self.design.compute_stratum_points(draws)

    def _get_individual_draws(self) -> dict[str, Floats]:
        return self.individual_draws

    def _get_effect_settings(self) -> tuple[dict[str, list[str]], EffectCoding]:
        return self.effect_columns, self.effect_coding

    def get_stratum_stakes(self) -> Floats | None:
        return self.design.stratum_stakes

    def _get_mean_stake(self) -> Floats | None:
        stakes = self.design.stratum_stakes
        return None if stakes is None else np.exp(np.log(np.unique(stakes)).mean())

    def _report_participants(self, effects: Floats, rows: slice = slice(None)) -> dict[str, Floats]:
        """Return the values at `rows` of `effects`, whose shape is (..., participants, terms)."""
        stakes = self.design.participant_stakes
        values = self.coordinates.decode(effects[..., rows, :])
        return self._ratios.append_to(values, None if stakes is None else stakes[rows])

    @cached_property
    def _effect_draws(self) -> dict[tuple[str, str], EffectDraws]:
        draws = self.get_hyperparameter_draws()
        return compute_effect_draws(self._ratios, self.coordinates, draws, self._get_mean_stake())

    def _get_population_draws(self) -> dict[str, Floats]:
        effects = {f"{name}[{label}]": x.change for (name, label), x in self._effect_draws.items()}
        # The effect on a ratio that is always infinite is constant, and has no R-hat.
        return self.median_draws | {name: x for name, x in effects.items() if (x != 1).any()}

    def _screen_participants(self) -> float:
        return screen_chains(np.moveaxis(self.person_draws, (0, 1), (-2, -1)))

    def _diagnose_participants(self) -> Iterator[pd.DataFrame]:
        participants = self.data.participants
        for rows in split_range(len(participants), _DIAGNOSTIC_BATCH_SIZE):
            draws = {
                f"{name} of participant {participant!r}": values[..., k]
                for name, values in self._report_participants(self.person_draws, rows).items()
                for k, participant in enumerate(participants[rows].tolist())
            }
            yield compute_diagnostics(draws)

    def _get_display_parts(self) -> DisplayParts:
        heading = f"Hierarchical fit of {len(self.data.participants)} people. {self.model}."
        parts: DisplayParts = [heading, self.message, *self.notes]
        if flagged_count := self.participant_flags.to_frame().any(axis=1).sum():
            parts.append(f"{flagged_count} of the people have flags: see `individual`.")
        parts += [f"The typical stake is {self.stake:g}.", self.group]
        return [*parts, self.effects] if len(self.effects) else parts


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class PooledPosterior(BasePosterior):
    """The result of `fit_posterior`: one set of parameters for all the choices.

    Attributes
    ----------
    group_draws : dict of arrays, shape (walkers, draws)
        `mu_*`, on the scale and in the unit of the priors. Each run of `walker_count` walkers is
        one ensemble, and the diagnostics compare the ensembles.
    model : Model
        As in `Posterior`, like `priors` and `notes`.

    Examples
    --------
    >>> model, pairs = rk.expected_utility(), rk.designs.switching(60, seed=1)
    >>> data = rk.simulate(model, pairs, {"alpha": 0.8, "theta": 0.4}, seed=1)
    >>> list(rk.fit_posterior(model, data, seed=1).estimates.index)
    ['alpha', 'theta', 'theta_at_stake', 'certainty_equivalent_ratio']
    """

    @property
    def draws(self) -> dict[str, Floats]:
        """Each parameter on its own scale, shape (walkers, draws)."""
        return self.median_draws

    @property
    def estimates(self) -> pd.DataFrame:
        """Each parameter's posterior median, with a 95% credible interval."""
        return self.group.rename_axis(columns=None)

    @cached_property
    def flags(self) -> pd.Series:
        """For each participant, "one-sided", "random" or "reversed", if that is how they chose."""
        return pd.Series(self.participant_flags.format_texts(), self.data.participants)

    @cached_property
    def participant_flags(self) -> ParticipantFlags:
        """The `flags` as data: index it by a `Flag` to get a boolean Series."""
        median = np.median(self.get_kept_draws(), axis=(0, 1))
        predictor = self._predict(median[None]).linear_predictor[0]
        return flag_by_agreement(self.data, predictor, predictor)

    def get_kept_draws(self) -> Floats:
        return np.stack(list(self.group_draws.values()), axis=-1)

    def get_trial_strata(self) -> Ints:
        return np.zeros(len(self.data), np.int64)

    def get_hyperparameters(self) -> Sequence[Hyperparameter]:
        return list_population_means(self.priors)

    def _compute_points(self, draws: Floats) -> Floats:
        return draws[:, None]

    def _get_display_parts(self) -> DisplayParts:
        count = len(self.data.participants)
        heading = "Posterior of one person" if count == 1 else f"Pooled posterior of {count} people"
        parts: DisplayParts = [f"{heading}. {self.model}.", self.message, *self.notes]
        flagged_count = self.participant_flags.to_frame().any(axis=1).sum()
        if flagged_count and count == 1:
            parts.append(f"The choices look {self.flags.iloc[0]}.")
        elif flagged_count:
            parts.append(f"{flagged_count} of the people have flags: see `flags`.")
        return [*parts, f"The typical stake is {self.stake:g}.", self.estimates]
