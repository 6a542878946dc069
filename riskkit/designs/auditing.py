"""`audit`: what a choice set can measure, before any data are collected."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from riskkit.arrays import Floats
from riskkit.data.choices import Choices
from riskkit.data.dominance import label_dominant_gambles
from riskkit.data.gambles import ChoiceSet
from riskkit.data.structure import PAIR_KINDS, classify_pairs, identify_pairs
from riskkit.designs import findings
from riskkit.designs.precision import compute_precision
from riskkit.designs.switch_points import find_switch_points
from riskkit.display import Displayable, DisplayParts
from riskkit.likelihood.trials import AggregatedTrials
from riskkit.models.model import Model
from riskkit.models.preparation import compute_pair_stakes, compute_typical_stake, prepare_model
from riskkit.models.values import Params
from riskkit.populations.planning import Population


@dataclass(frozen=True, repr=False, eq=False)
class Audit(Displayable):
    """The result of `audit`.

    Attributes
    ----------
    findings : tuple of str
        What was found, in plain words.
    pairs : pandas.DataFrame
        A row for each pair: its `kind`; the `dominant` gamble ("A", "B", "equal" or ""); the
        earlier row that it is a `duplicate_of`; and `switch_alpha` and so on, the value at which
        the median participant would be indifferent if only that parameter were changed.
    precision : pandas.DataFrame
        By parameter: the expected `standard_error` of one participant's estimate, as the median
        over the population, with its 10th and 90th percentiles `best_tenth` and `worst_tenth`.
        Where `scale` is "log" it is that of the logarithm, roughly a relative error. It is infinite
        for what cannot be identified. These are large-sample values; `recover` gives the real
        errors.
    correlations : pandas.DataFrame
        The expected correlations between the errors of the estimates, as medians over participants.
    unidentified : tuple of str
        The parameters that these pairs cannot identify.
    stake : float
        The typical stake.

    Examples
    --------
    >>> pairs = rk.ChoiceSet([[[40, 0], [100, 0]]], [[[1, 0], [0.5, 0.5]]])
    >>> rk.audit(rk.expected_utility(), pairs).pairs["switch_alpha"].round(3).tolist()
    [0.756]
    """

    findings: tuple[str, ...]
    pairs: pd.DataFrame
    precision: pd.DataFrame
    correlations: pd.DataFrame
    unidentified: tuple[str, ...]
    stake: float

    def _get_display_parts(self) -> DisplayParts:
        heading = f"Expected standard errors for one person (the typical stake is {self.stake:g}):"
        return [*self.findings, heading, self.precision]


def audit(
    model: Model,
    pairs: ChoiceSet | Choices,
    population: Params | None = None,
    *,
    pair_numbers: ArrayLike | None = None,
) -> Audit:
    """Report what these pairs can and cannot measure.

    Parameters
    ----------
    pairs : ChoiceSet or Choices
        Of `Choices`, only who saw which pair how often is used, never what they chose. The
        result's rows are then those of `pairs.pairs`, and precision is for participants' own
        trials.
    population : table with a row for each participant, or mapping, optional
        The participants you expect. The default is `plausible_people` at the typical stake. Of a
        larger table, 1,000 rows are used.
    pair_numbers : list, optional
        Each pair's number in a trial list. The result then names pairs by these, not by row.

    Examples
    --------
    >>> report = rk.audit(rk.cpt(), rk.ChoiceSet(
    ...     [[[sure, 0], [100, 0]] for sure in range(20, 70, 5)], [[[1, 0], [0.5, 0.5]]] * 10
    ... ))
    >>> report.unidentified
    ('gamma', 'delta', 'lam')
    """
    data = pairs if isinstance(pairs, Choices) else None
    pairs = pairs.pairs if isinstance(pairs, Choices) else pairs
    stake = compute_typical_stake(pairs, None if data is None else data.pair_index)
    participants = Population.from_params(model, pairs, population, stake).with_context(pairs)
    prepared = prepare_model(participants.model, pairs)
    restricted = prepared.restricted_model
    trials = None
    if data is not None:
        # The default population is defined at a stake, which differs between currencies.
        stakes = _compute_participant_stakes(data) if population is None else None
        trials = AggregatedTrials.from_choices(data, data.person_index, stakes)
    precision, correlations = compute_precision(participants, prepared, trials or pairs)
    switch_points = {
        name: find_switch_points(participants, pairs, name)
        for name in map(model.get_unit_free_name, prepared.identified_parameters)
        if model.get_spec(name).is_preference
    }
    table = _tabulate_pairs(pairs)
    for name, points in switch_points.items():
        table[f"switch_{name}"] = points
    if pair_numbers is not None:
        table = _number_pairs(table, np.asarray(pair_numbers))
    sentences = [*findings.describe_structure(table, data), *prepared.notes]
    if trials:
        sentences += findings.describe_participant_restrictions(prepared, trials)
    sentences += findings.describe_switch_points(switch_points, participants, population is None)
    sentences += findings.describe_precision(prepared, precision, correlations)
    if population is None:
        sentences.append("This assumes riskkit's default population of plausible people.")
    errors = precision["standard_error"]
    unidentified = tuple(name for name in model.parameters if np.isinf(errors[name]))
    stake = restricted.stake or stake
    return Audit(tuple(sentences), table, precision, correlations, unidentified, stake)


def _number_pairs(table: pd.DataFrame, numbers: np.ndarray) -> pd.DataFrame:
    if numbers.shape != (len(table),):
        raise ValueError(f"pair_numbers must hold a number for each of {len(table):,} pairs.")
    first_rows = table["duplicate_of"].to_numpy(np.int64, na_value=-1)
    first_numbers = pd.array(numbers).take(first_rows, allow_fill=True)
    return table.assign(duplicate_of=first_numbers).set_axis(pd.Index(numbers, name="pair"))


def _compute_participant_stakes(data: Choices) -> Floats:
    stakes = compute_pair_stakes(data.pairs)[data.pair_index]
    medians = pd.Series(stakes).where(stakes > 0).groupby(data.person_index).median()
    return np.asarray(medians.fillna(1.0), np.float64)


def _tabulate_pairs(pairs: ChoiceSet) -> pd.DataFrame:
    x = pairs.outcomes
    p = pairs.probabilities
    identities = identify_pairs(x, p)
    first_rows = pd.Series(np.unique(identities, return_index=True)[1][identities], dtype="Int64")
    columns = {
        "kind": np.array(PAIR_KINDS)[classify_pairs(x, p)],
        "dominant": label_dominant_gambles(x, p),
        "duplicate_of": first_rows.where(first_rows != first_rows.index),
    }
    return pd.DataFrame(columns)
