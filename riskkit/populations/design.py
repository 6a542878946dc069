"""The hyperparameters and design matrices of the hierarchical model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from riskkit.arrays import Floats, Ints
from riskkit.data.choices import Choices
from riskkit.kernels.hierarchy import PRIOR_FAMILIES, Hierarchy
from riskkit.models.parameters import strip_unit
from riskkit.models.priors import Distribution, Prior, half_normal, normal
from riskkit.populations.coding import EffectCoding, compute_level_stakes
from riskkit.populations.contrasts import Contrast, decompose_column, encode_column
from riskkit.populations.effects import list_columns


class Hyperparameter(NamedTuple):
    """A population mean or SD: of a parameter itself or, given a `contrast`, of an effect on it."""

    parameter: str  # with its unit, as in the priors
    prior: Distribution
    is_sd: bool = False
    contrast: Contrast | None = None

    @property
    def label(self) -> str:
        name = strip_unit(self.parameter)
        return f"{name}[{self.contrast.label}]" if self.contrast else name

    @property
    def name(self) -> str:
        """Its key in a posterior's `group_draws`."""
        prefix = "sigma" if self.is_sd else "b" if self.contrast else "mu"
        return f"{prefix}_{self.label}"


def list_population_means(priors: Mapping[str, Prior]) -> list[Hyperparameter]:
    return [Hyperparameter(name, prior.mean) for name, prior in priors.items()]


@dataclass(frozen=True)
class HierarchicalDesign:
    hierarchy: Hierarchy
    trial_strata: Ints  # a stratum is a participant at one combination of within contrasts
    hyperparameters: tuple[Hyperparameter, ...]  # in the order of a chain's state
    coding: EffectCoding
    stratum_stakes: Floats | None  # None if all strata have the model's typical stake

    @classmethod
    def from_data(
        cls,
        data: Choices,
        priors: Mapping[str, Prior],
        effects: Mapping[str, list[str]],
        coding: EffectCoding | None = None,
    ) -> HierarchicalDesign:
        frame = data.to_frame()
        coding = coding or EffectCoding.from_data(data, list_columns(effects))
        encoded = {}
        for column in list_columns(effects):
            encode = decompose_column if column in coding.decomposed_columns else encode_column
            encoded[column] = encode(data, frame, column)
        within = [each.values for column in encoded.values() for each in column if each.is_within]
        keys = pd.DataFrame(np.column_stack([data.person_index, *within]))
        trial_strata = keys.groupby(list(keys.columns)).ngroup().to_numpy(np.int64)
        stratum_trials = np.unique(trial_strata, return_index=True)[1]
        participant_trials = np.unique(data.person_index, return_index=True)[1]

        # Intercepts come first, so that term j and coefficient j belong to coordinate j.
        ones = np.ones(len(data))
        coefficients = list_population_means(priors)
        coefficient_terms = list(range(len(priors)))
        coefficient_values = [ones] * len(priors)
        sds = [Hyperparameter(name, prior.spread, is_sd=True) for name, prior in priors.items()]
        term_coordinates = list(range(len(priors)))
        term_values = [ones] * len(priors)
        for coordinate, (name, prior) in enumerate(priors.items()):
            columns = effects.get(strip_unit(name), [])
            contrasts = [contrast for column in columns for contrast in encoded[column]]
            for contrast in _select_full_rank(strip_unit(name), contrasts, stratum_trials):
                coefficients.append(Hyperparameter(name, normal(0, prior.effect), False, contrast))
                if contrast.is_within:  # a random slope, whose mean is the coefficient
                    coefficient_terms.append(len(term_coordinates))
                    coefficient_values.append(ones)
                    sds.append(Hyperparameter(name, half_normal(prior.effect), True, contrast))
                    term_coordinates.append(coordinate)
                    term_values.append(contrast.values)
                else:
                    coefficient_terms.append(coordinate)
                    coefficient_values.append(contrast.values)
        hyperparameters = (*coefficients, *sds)
        hyperpriors = [hyperparameter.prior for hyperparameter in hyperparameters]
        stratum_participants = data.person_index[stratum_trials]
        participant_indices = np.arange(len(data.participants) + 1)
        hierarchy = Hierarchy(
            stratum_offsets=np.searchsorted(stratum_participants, participant_indices),
            stratum_design=np.column_stack([values[stratum_trials] for values in term_values]),
            term_coordinates=np.array(term_coordinates),
            participant_design=np.column_stack(
                [values[participant_trials] for values in coefficient_values]
            ),
            coefficient_terms=np.array(coefficient_terms),
            prior_families=np.array([PRIOR_FAMILIES.index(prior.family) for prior in hyperpriors]),
            prior_arguments=np.array([(prior.a, prior.b) for prior in hyperpriors], float),
        )
        stakes = None
        if coding.stake_factors:
            stakes = compute_level_stakes(data, frame, coding.stake_factors)[stratum_trials]
        return cls(hierarchy, trial_strata, hyperparameters, coding, stakes)

    @property
    def participant_stakes(self) -> Floats | None:
        """The geometric mean of the stakes of each participant's strata."""
        if self.stratum_stakes is None:
            return None
        offsets = self.hierarchy.stratum_offsets
        return np.exp(np.add.reduceat(np.log(self.stratum_stakes), offsets[:-1]) / np.diff(offsets))

    def compute_stratum_points(self, effects: Floats) -> Floats:
        """Return points (..., strata, coordinates) for `effects` (..., participants, terms)."""
        hierarchy = self.hierarchy
        by_stratum = np.repeat(effects, np.diff(hierarchy.stratum_offsets), axis=-2)
        indicators = np.eye(hierarchy.term_coordinates.max() + 1)[hierarchy.term_coordinates]
        return (by_stratum * hierarchy.stratum_design) @ indicators


def _select_full_rank(name: str, contrasts: list[Contrast], trials: Ints) -> list[Contrast]:
    """Return the required contrasts, followed by the optional ones that are not collinear."""

    def has_full_rank(selected: list[Contrast]) -> bool:
        columns = np.ones(len(trials)), *(each.values[trials] for each in selected)
        return bool(np.linalg.matrix_rank(np.column_stack(columns)) == len(columns))

    selected = [contrast for contrast in contrasts if not contrast.is_optional]
    if not has_full_rank(selected):
        raise ValueError(
            f"The effects on {name} are collinear, since one of these follows from the others: "
            f"{'; '.join(contrast.label for contrast in selected)}."
        )
    for contrast in contrasts:
        if contrast.is_optional and has_full_rank([*selected, contrast]):
            selected.append(contrast)
    return selected
