"""`compare`: several models of the same choices, by information criteria or by PSIS-LOO."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from riskkit.arrays import Ints
from riskkit.data.choices import Choices
from riskkit.data.gambles import ChoiceSet
from riskkit.display import Displayable, DisplayParts
from riskkit.evaluation.criteria import CRITERIA, compute_criterion
from riskkit.evaluation.loo import compute_loo
from riskkit.likelihood.flags import Flag
from riskkit.mle.fitting import Fit
from riskkit.posterior.results import BasePosterior
from riskkit.text import format_names

_TIE_TOLERANCE = 1e-6


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Displayable):
    """The result of `compare`.

    Attributes
    ----------
    table : pandas.DataFrame
        A row a model, the best first. For `fit`: `log_likelihood`, `n_parameters`, `aic` and `bic`
        (lower is better), each summed over participants, and how many participants each criterion
        gives to the model (a tie counts for both). For posteriors: `elpd_loo` (higher is better)
        with its `se`, the effective number of parameters `p_loo`, the `difference` from the best
        with its `se_difference`, the largest Pareto k, the trials whose k is too high to trust, and
        `converged`.
    by_person : pandas.DataFrame
        Each participant's AIC, or their part of `elpd_loo`, under each model.
    notes : tuple of str
        What is left out, and what to distrust.

    Examples
    --------
    >>> model, pairs = rk.expected_utility(), rk.designs.switching(60, seed=1)
    >>> data = rk.simulate(model, pairs, {"alpha": 0.8, "theta": 0.4}, seed=1)
    >>> fits = {"power": rk.fit(model, data), "bias": rk.fit(rk.expected_utility(bias=True), data)}
    >>> rk.compare(fits).by_person.shape
    (1, 2)
    """

    table: pd.DataFrame
    by_person: pd.DataFrame
    notes: tuple[str, ...]

    def _get_display_parts(self) -> DisplayParts:
        return [self.table, *self.notes]


def compare(fits: Mapping[str, Fit | BasePosterior] | Sequence[Fit | BasePosterior]) -> Comparison:
    """Compare fits of the same choices: results of `fit` by AIC and BIC, posteriors by PSIS-LOO.

    Parameters
    ----------
    fits : mapping from names to fits
        The fits of a list are numbered from 1.

    Examples
    --------
    >>> model, pairs = rk.expected_utility(), rk.designs.switching(200, seed=1)
    >>> data = rk.simulate(model, pairs, {"alpha": 0.8, "theta": 0.4}, seed=1)
    >>> neutral = rk.expected_utility(fix={"alpha": 1})
    >>> rk.compare({"neutral": rk.fit(neutral, data), "power": rk.fit(model, data)}).table.index[0]
    'power'
    """
    named: Any = fits
    if isinstance(fits, list | tuple):
        named = {f"model {number}": fit for number, fit in enumerate(fits, 1)}
    if not isinstance(named, Mapping) or len(named) < 2:
        raise ValueError("Give at least two fits, as in compare({'tied': first, 'free': second}).")
    are_point_fits = all(isinstance(fit, Fit) for fit in named.values())
    if not are_point_fits and not all(isinstance(fit, BasePosterior) for fit in named.values()):
        types = ", ".join(f"{name!r} is a {type(fit).__name__}" for name, fit in named.items())
        raise TypeError(f"Compare results of fit with each other, or posteriors; but {types}.")
    orders = _align_trials({name: fit.data for name, fit in named.items()})
    return _compare_by_criteria(named) if are_point_fits else _compare_by_loo(named, orders)


def _align_trials(datasets: Mapping[str, Choices]) -> dict[str, Ints]:
    """Return an order of each data set's trials in which all are equal, or raise ValueError."""
    reference_name, reference = next(iter(datasets.items()))
    identifiers = reference.participants.map(str)
    _, pair_codes = ChoiceSet.concat(data.pairs for data in datasets.values()).distinct()
    orders = {}
    sorted_keys = {}
    for name, data in datasets.items():
        codes, pair_codes = np.split(pair_codes, [len(data.pairs)])
        participants = identifiers.get_indexer(data.participants.map(str))
        keys = np.stack([data.chose_b, codes[data.pair_index], participants[data.person_index]])
        orders[name] = np.lexsort(keys)
        sorted_keys[name] = keys[:, orders[name]]
        if unmatched := set(identifiers) ^ set(map(str, data.participants)):
            problem = f"only one has the participants {format_names(sorted(unmatched))}"
        elif len(data) != len(reference):
            problem = f"they have {len(reference):,} and {len(data):,} trials"
        elif not np.array_equal(sorted_keys[name][1:], sorted_keys[reference_name][1:]):
            problem = "their gambles differ"
        elif not np.array_equal(sorted_keys[name], sorted_keys[reference_name]):
            problem = "their choices differ"
        else:
            continue
        raise ValueError(f"{reference_name!r} and {name!r} are fits of different data: {problem}.")
    return dict(orders)


def _compare_by_criteria(fits: Mapping[str, Fit]) -> Comparison:
    participants = next(iter(fits.values())).estimates.index
    identifiers = participants.map(str)  # reading a file turns numbers into text

    def tabulate(get_column: Callable[[Fit], pd.Series]) -> pd.DataFrame:
        columns = {name: get_column(fit).rename(index=str) for name, fit in fits.items()}
        return pd.DataFrame(columns, identifiers)

    def count_parameters(fit: Fit) -> pd.Series:
        return len(fit.model.parameters) - fit.participant_flags.count_unidentified()

    def is_irregular(fit: Fit) -> pd.Series:
        return fit.participant_flags[Flag.SEPARATED] | (fit.participant_flags.count_on_bound() > 0)

    log_likelihoods = tabulate(lambda fit: fit.estimates["log_likelihood"])
    is_usable = log_likelihoods.gt(-np.inf).all(axis=1).to_numpy()
    if not is_usable.any():
        raise ValueError("No participant has a finite likelihood under every model.")
    log_likelihoods = log_likelihoods[is_usable]
    trial_counts = tabulate(lambda fit: fit.estimates["n_trials"])[is_usable]
    parameter_counts = tabulate(count_parameters)[is_usable]
    table = pd.DataFrame(
        {"log_likelihood": log_likelihoods.sum(), "n_parameters": parameter_counts.sum()}
    )
    criteria = {
        name: compute_criterion(name, log_likelihoods, parameter_counts, trial_counts)
        for name in CRITERIA
    }
    for name, values in criteria.items():
        table[name] = values.sum()
        table[f"{name}_difference"] = table[name] - table[name].min()
        table[f"people_by_{name}"] = values.le(values.min(axis=1) + _TIE_TOLERANCE, axis=0).sum()
    notes = [
        f"AIC and BIC are summed over {is_usable.sum():,} separate fits, and lower is better. No "
        "choice is left out: they charge for each parameter instead."
    ]
    if not is_usable.all():
        names = format_names(identifiers[~is_usable])
        notes.append(f"Left out, since some model can't fit them: {names}.")
    if irregular_count := tabulate(is_irregular)[is_usable].any(axis=1).sum():
        notes.append(
            f"For {irregular_count} of the people a fit is on a bound or predicts perfectly; both "
            "criteria are only rough there."
        )
    table = table.sort_values("aic", kind="stable").rename_axis("model")
    return Comparison(table, criteria["aic"].set_axis(participants[is_usable]), tuple(notes))


def _compare_by_loo(
    posteriors: Mapping[str, BasePosterior], orders: Mapping[str, Ints]
) -> Comparison:
    loos = {name: compute_loo(fit).iloc[orders[name]] for name, fit in posteriors.items()}
    elpd = pd.DataFrame({name: loo["elpd"].to_numpy() for name, loo in loos.items()})
    differences = elpd.sub(elpd[elpd.sum().idxmax()], axis=0)
    columns = {
        "elpd_loo": elpd.sum(),
        "se": np.sqrt(len(elpd) * elpd.var(ddof=0)),
        "p_loo": {name: loo["p_loo"].sum() for name, loo in loos.items()},
        "difference": differences.sum(),
        "se_difference": np.sqrt(len(elpd) * differences.var(ddof=0)),
        "largest_k": {name: loo["pareto_k"].max() for name, loo in loos.items()},
        "unreliable_trials": {name: loo["unreliable"].sum() for name, loo in loos.items()},
        "converged": {name: posterior.converged for name, posterior in posteriors.items()},
    }
    table = pd.DataFrame(columns).sort_values("elpd_loo", ascending=False, kind="stable")
    notes = [
        "PSIS-LOO leaves out one trial at a time, and higher is better. It says how well a model "
        "predicts another choice of these people, not the choices of a new person. A difference "
        "under 4, or under twice its standard error, decides nothing."
    ]
    for name, row in table.iterrows():
        if not row["converged"]:
            notes.append(f"{name} has NOT CONVERGED, so don't rely on its row.")
        if row["unreliable_trials"]:
            notes.append(
                f"{name}: {row['unreliable_trials']} of {len(elpd):,} trials have too high a "
                "Pareto k, so their part of elpd_loo is unreliable and likely too good."
            )
    first_name, first = next(iter(posteriors.items()))
    by_participant = elpd.groupby(first.data.person_index[orders[first_name]]).sum()
    by_participant.index = first.data.participants
    return Comparison(table.rename_axis("model"), by_participant, tuple(notes))
