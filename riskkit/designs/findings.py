"""The sentences of an audit."""

from collections import Counter
from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pandas as pd

from riskkit.arrays import Floats
from riskkit.data.choices import Choices
from riskkit.data.structure import PAIR_KINDS
from riskkit.likelihood.trials import AggregatedTrials
from riskkit.models.identification import compute_block_coverages, restrict_model
from riskkit.models.model import Model
from riskkit.models.preparation import PreparedModel
from riskkit.populations.planning import Population
from riskkit.text import format_list

_MAX_LISTED_ROWS = 8
_TRADE_OFF_CORRELATION = 0.8


def describe_structure(table: pd.DataFrame, data: Choices | None) -> list[str]:
    kinds = ", ".join(f"{kind} {(table['kind'] == kind).sum():,}" for kind in PAIR_KINDS)
    findings = [f"Pairs: {len(table):,} ({kinds})."]
    if data is not None:
        counts = np.bincount(data.person_index)
        trials = " to ".join(f"{count:,}" for count in dict.fromkeys([counts.min(), counts.max()]))
        findings.append(f"People: {len(data.participants):,}, with {trials} trials each.")
    dominant = "a dominant gamble, which checks attention but says little about risk preference"
    earlier = "an earlier pair, perhaps with sides or outcomes exchanged"
    problems = [
        *_describe_rows(table["dominant"].isin(["A", "B"]), "has", "have", dominant),
        *_describe_rows(table["dominant"] == "equal", "has", "have", "two equal gambles"),
        *_describe_rows(table["duplicate_of"].notna(), "repeats", "repeat", earlier),
    ]
    return findings + (problems or ["No pair is dominated or duplicated."])


def _describe_rows(mask: pd.Series, singular: str, plural: str, complement: str) -> list[str]:
    labels = mask.index[mask].unique().sort_values()
    if labels.empty:
        return []
    noun = "number" if mask.index.name else "row"
    listed = format_list(labels, _MAX_LISTED_ROWS)
    if not mask.index.name:
        listed += ", counting from 0"
    if labels.size == 1:
        return [f"1 pair ({noun} {listed}) {singular} {complement}."]
    return [f"{labels.size:,} pairs ({noun}s {listed}) {plural} {complement}."]


def describe_participant_restrictions(
    prepared: PreparedModel[Model], trials: AggregatedTrials
) -> list[str]:
    model = prepared.restricted_model
    coverages = compute_block_coverages(model, trials.blocks)
    counts: Counter[str] = Counter()
    for coverage, count in Counter(coverages[block] for block in trials.counts.blocks).items():
        _, restrictions = restrict_model(model, coverage)
        counts.update(
            {
                str(restriction): count
                for restriction in restrictions
                if restriction not in prepared.restrictions
            }
        )
    total = len(trials.counts.blocks)
    return [
        f"On the pairs that {count:,} of {total:,} people saw, {note}"
        for note, count in counts.items()
    ]


def describe_switch_points(
    switch_points: Mapping[str, Floats], population: Population, is_default_population: bool
) -> list[str]:
    findings = []
    values = population.decode(population.points)
    reference = "a usual range" if is_default_population else "the population's range"
    for name, by_pair in switch_points.items():
        points = pd.Series(by_pair).dropna()
        if points.empty:
            findings.append(
                f"No pair's preferred gamble changes with {name}, so {name} shows only in how "
                "strong preferences are, which is easily mistaken for noise."
            )
            continue
        text = (
            f"The preferred gamble changes with {name} in {len(points):,} of {len(by_pair):,} "
            f"pairs, at values from {points.min():.2f} to {points.max():.2f}"
        )
        lower, upper = np.quantile(values[name], [0.025, 0.975])
        if upper > lower:
            count = points.between(lower, upper).sum()
            text += f"; in {count:,}, within {reference} of {lower:.2f} to {upper:.2f}"
        findings.append(f"{text}.")
    return findings


def describe_precision(
    prepared: PreparedModel[Model], precision: pd.DataFrame, correlations: pd.DataFrame
) -> list[str]:
    model = prepared.restricted_model
    findings = []
    identified = []
    for parameter in prepared.identified_parameters:
        name = model.get_unit_free_name(parameter)
        name = name if name in precision.index else parameter
        error = precision["standard_error"][name]
        if np.isinf(error):
            findings.append(
                f"{name} can't be identified: other values of it, with other parameters changed "
                "to suit, predict the same choices."
            )
            continue
        identified.append(name)
        spec = model.get_spec(name)
        if error > spec.max_standard_error:
            scale = " on the log scale" if spec.is_logarithmic else ""
            findings.append(
                f"{name} is barely measured: one person's standard error is {error:.2f}{scale}."
            )
    for first, second in combinations(identified, 2):
        correlation = correlations[first][second]
        if abs(correlation) >= _TRADE_OFF_CORRELATION:
            findings.append(
                f"{first} and {second} trade off (correlation {correlation:.2f}): when one is "
                f"overestimated, the other is {'too' if correlation > 0 else 'underestimated'}."
            )
    return findings
