"""Effects and participant flags, computed from posterior draws."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from riskkit.arrays import Floats
from riskkit.data.choices import Choices
from riskkit.intervals import INTERVAL_COLUMNS, compute_interval
from riskkit.likelihood.flags import ParticipantFlags, flag_responders
from riskkit.models.coordinates import Coordinates
from riskkit.models.parameters import strip_unit
from riskkit.models.ratios import Ratios, find_ratio_parameters
from riskkit.populations.design import Hyperparameter

_CHANCE_Z = 1.96  # agreement below it is not significantly better than chance
_REVERSAL_Z = -3.0
_EFFECT_COLUMNS = ["scale", *INTERVAL_COLUMNS, "baseline", "compared", "p_higher"]


class EffectDraws(NamedTuple):
    """Draws, of shape (chains, draws), of a quantity at the two levels that a contrast compares."""

    is_ratio: bool
    baseline: Floats
    compared: Floats

    @property
    def change(self) -> Floats:
        if not self.is_ratio:
            return self.compared - self.baseline
        with np.errstate(all="ignore"):  # a ratio can be infinite at both levels
            return np.where(self.compared == self.baseline, 1.0, self.compared / self.baseline)


def compute_effect_draws(
    ratios: Ratios,
    coordinates: Coordinates,
    draws: Sequence[tuple[Hyperparameter, Floats]],
    stake: Floats | None,
) -> dict[tuple[str, str], EffectDraws]:
    """Return the effects on the median participant, by parameter or ratio and by contrast.

    `stake` replaces the model's typical stake.
    """
    model = ratios.model
    coefficients = [(each, values) for each, values in draws if not each.is_sd]
    intercepts = {each.parameter: values for each, values in coefficients if not each.contrast}
    effects = [(each.parameter, each.contrast, x) for each, x in coefficients if each.contrast]
    results = {}
    for name, contrast, effect in effects:
        origin = intercepts[name]
        if contrast.level_count:  # the intercept is the mean of the levels; move to the first
            factor = name, contrast.column, contrast.is_within
            total = sum(
                x for key, each, x in effects if (key, each.column, each.is_within) == factor
            )
            origin = origin - total / contrast.level_count
        link = coordinates.links[name]
        levels = link.to_parameter(origin), link.to_parameter(origin + effect)
        results[name, contrast.label] = EffectDraws(model.get_spec(name).is_ratio_scale, *levels)

    medians = {
        name: link.to_parameter(intercepts[name]) for name, link in coordinates.links.items()
    }
    labels = dict.fromkeys(label for _, label in results)
    changes = {
        label: {name: effect for (name, key), effect in results.items() if key == label}
        for label in labels
    }
    for ratio in ratios.names:
        parameters = set(find_ratio_parameters(model, ratio))
        for label, changed in changes.items():
            if parameters.isdisjoint(map(strip_unit, changed)):
                continue
            baseline = medians | {name: effect.baseline for name, effect in changed.items()}
            compared = medians | {name: effect.compared for name, effect in changed.items()}
            levels = ratios.compute(baseline, stake)[ratio], ratios.compute(compared, stake)[ratio]
            results[ratio, label] = EffectDraws(True, *levels)
    return results


def tabulate_effects(effects: Mapping[tuple[str, str], EffectDraws]) -> pd.DataFrame:
    rows = []
    for key, effect in effects.items():
        scale = "ratio" if effect.is_ratio else "difference"
        interval = compute_interval(effect.change.ravel())
        levels = np.median(effect.baseline), np.median(effect.compared)
        rows.append((*key, scale, *interval, *levels, np.mean(effect.compared > effect.baseline)))
    index = ["parameter", "contrast"]
    return pd.DataFrame(rows, columns=index + _EFFECT_COLUMNS).set_index(index)


def flag_by_agreement(
    data: Choices, individual_predictor: Floats, population_predictor: Floats
) -> ParticipantFlags:
    """Flag participants by their agreement with their own and the population's predictions."""

    def compute_z_scores(linear_predictor: Floats) -> Floats:
        """Return a score that is approximately standard normal under random responding."""
        expected_sign = np.tanh(linear_predictor / 2)
        agreement = np.where(data.chose_b, expected_sign, -expected_sign)
        variance = np.bincount(data.person_index, expected_sign**2)
        return np.bincount(data.person_index, agreement) / np.sqrt(variance + np.finfo(float).tiny)

    individual = compute_z_scores(individual_predictor)
    population = compute_z_scores(population_predictor)
    is_reversed = (population < _REVERSAL_Z) & (individual < -population)
    masks = flag_responders(data, individual < _CHANCE_Z, is_reversed)
    return ParticipantFlags(data.participants, masks)
