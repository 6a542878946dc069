"""The result of a recovery study, with Monte Carlo errors."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from riskkit.arrays import Bools, Floats
from riskkit.display import Displayable, DisplayParts
from riskkit.intervals import estimate_mean, estimate_quantile
from riskkit.models.model import Model
from riskkit.models.parameters import ParameterSpec, strip_unit

_MAX_BATCH_COUNT = 40
_MIN_BATCH_SIZE = 25
_LARGE_ERROR = 0.2
_DISPLAYED = ["truth", "mean", "median", "lower", "upper", "abs_dev", "median_abs_dev", "on_bound"]


@dataclass(frozen=True, repr=False, eq=False)
class Recovery(Displayable):
    """The result of `recover`.

    Attributes
    ----------
    estimates, truth : pandas.DataFrame
        A row for each simulation. Theta and lam also appear at the typical stake, where that
        differs. `estimates` has the `log_likelihood` too.
    on_bound : pandas.DataFrame
        For each simulation and parameter, whether the fit ended on a bound.
    perfect : pandas.Series
        Whether each simulation's choices are perfectly predicted, so that `fit` gives no point.
    reached_step_limit : pandas.Series
        Whether the optimizer stopped at its step limit, possibly short of the maximum.
    model : Model
        The model as fitted, with its typical stake.
    n_trials : int
        The choices in one simulation.
    notes : tuple of str
        Which parameters were fixed or dropped because the pairs cannot identify them.

    Examples
    --------
    >>> truth = {"alpha": 0.8, "theta": 0.18}
    >>> rec = rk.recover(rk.expected_utility(), rk.designs.random, truth, n_sims=500, seed=1)
    >>> list(rec.summary().index)
    ['alpha', 'theta', 'theta_at_stake']
    >>> print(rec.correlations().loc[("alpha", "theta"), "spearman"] < -0.8)
    True
    """

    estimates: pd.DataFrame
    truth: pd.DataFrame
    on_bound: pd.DataFrame
    model: Model
    n_trials: int
    notes: tuple[str, ...]
    perfect: pd.Series
    reached_step_limit: pd.Series

    def summary(self) -> pd.DataFrame:
        """For each parameter, how close the estimates came. An error is estimate minus truth.

        - `truth`, `mean`, `median`; `lower` and `upper` hold the middle 95% of the estimates.
        - `bias` and `abs_dev`: the mean error and the mean size of the error. `rel_bias` and
          `rel_abs_dev` first divide each error by its truth.
        - `median_bias` and `median_abs_dev`: medians instead, which a bound seldom moves.
        - `log_bias`, `log_abs_dev` and `median_log_abs_dev`: errors of the natural logarithm.
        - `off_by_0.2`: the proportion of errors larger than 0.2.
        - `misclassified`: the proportion on the wrong side of 1, such as risk seeking for risk
          averse.
        - `on_bound`: the proportion on a bound. Unless it is small, the means depend on the bounds.

        A measure that has no meaning for a parameter is NaN.
        """
        values, _ = self._measures
        return values.copy()

    def monte_carlo_errors(self) -> pd.DataFrame:
        """The standard error of each entry of `summary`, from the finite number of simulations."""
        _, errors = self._measures
        return errors.copy()

    def correlations(self) -> pd.DataFrame:
        """For each two parameters, the correlations of their errors, with Monte Carlo errors."""
        errors = {str(n): (self.estimates[n] - self.truth[n]).to_numpy() for n in self.truth}
        rows = {}
        for first, second in combinations(errors, 2):
            if strip_unit(first) != strip_unit(second):
                both = np.stack([errors[first], errors[second]])
                rows[first, second] = [*_correlate(both, False), *_correlate(both, True)]
        index = pd.MultiIndex.from_tuples(list(rows), names=["first", "second"])
        columns = ["pearson", "pearson_error", "spearman", "spearman_error"]
        return pd.DataFrame(list(rows.values()), index, columns)

    @cached_property
    def _measures(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        names = pd.Index(self.truth.columns, name="parameter")
        rows = [
            _compute_measures(
                self.model.get_spec(name),
                self.estimates[name].to_numpy(),
                self.truth[name].to_numpy(),
                self.on_bound[strip_unit(name)].to_numpy(),
            )
            for name in names
        ]
        values, errors = np.array([list(row.values()) for row in rows]).transpose(2, 0, 1)
        return pd.DataFrame(values, names, list(rows[0])), pd.DataFrame(
            errors, names, list(rows[0])
        )

    def _get_display_parts(self) -> DisplayParts:
        heading = f"{len(self.truth):,} simulations of {self.n_trials:,} choices. {self.model}."
        parts: DisplayParts = [heading, *self.notes]
        if any(map(self.model.has_unit, self.model.parameters)):
            parts.append(f"The typical stake is {self.model.stake:g}.")
        if separated_count := self.perfect.sum():
            parts.append(
                f"In {separated_count:,} simulations the choices are perfectly predicted, so the "
                "estimate is one of many that fit as well."
            )
        if unfinished_count := self.reached_step_limit.sum():
            parts.append(
                f"In {unfinished_count:,} simulations the optimizer reached its step limit."
            )
        errors = self.monte_carlo_errors()["abs_dev"]
        return [*parts, self.summary()[_DISPLAYED].assign(abs_dev_error=errors)]


def _compute_measures(
    spec: ParameterSpec, estimate: Floats, truth: Floats, on_bound: Bools
) -> dict[str, tuple[float, float]]:
    """Return each measure with its Monte Carlo error. An undefined one is that of no values."""
    undefined = np.empty(0)
    error = estimate - truth
    is_positive = spec.domain.lower >= 0 and (truth > 0).all()
    relative_error = error / truth if is_positive else undefined
    log_error = np.log(estimate / truth) if is_positive and spec.is_ratio_scale else undefined
    is_large = np.abs(error) > _LARGE_ERROR if spec.is_preference else undefined
    is_misclassified = (estimate > spec.neutral) != (truth > spec.neutral)
    is_classifiable = (truth != spec.neutral) & (spec.is_preference and spec.has_neutral)
    return {
        "truth": (truth.mean(), 0.0),
        "mean": estimate_mean(estimate),
        "median": estimate_quantile(estimate),
        "lower": estimate_quantile(estimate, 0.025),
        "upper": estimate_quantile(estimate, 0.975),
        "bias": estimate_mean(error),
        "abs_dev": estimate_mean(np.abs(error)),
        "rel_bias": estimate_mean(relative_error),
        "rel_abs_dev": estimate_mean(np.abs(relative_error)),
        "median_bias": estimate_quantile(error),
        "median_abs_dev": estimate_quantile(np.abs(error)),
        "log_bias": estimate_mean(log_error),
        "log_abs_dev": estimate_mean(np.abs(log_error)),
        "median_log_abs_dev": estimate_quantile(np.abs(log_error)),
        "off_by_0.2": estimate_mean(is_large),
        "misclassified": estimate_mean(is_misclassified[is_classifiable]),
        "on_bound": estimate_mean(on_bound),
    }


def _correlate(variables: Floats, uses_ranks: bool) -> tuple[float, float]:
    """Return the correlation of two rows, and its error by the method of (interleaved) batches."""

    def correlate_batches(values: Floats) -> Floats:
        if uses_ranks:
            values = np.reshape(
                [pd.DataFrame(row).rank().to_numpy() for row in values], values.shape
            )
        centred = values - values.mean(axis=1, keepdims=True)
        norms = np.sqrt((centred**2).sum(axis=1).prod(axis=0))
        with np.errstate(invalid="ignore"):  # a constant has no correlation
            return centred.prod(axis=0).sum(axis=0) / norms

    size = variables.shape[1]
    batch_count = int(np.clip(size // _MIN_BATCH_SIZE, 1, _MAX_BATCH_COUNT))
    batches = variables[:, : size - size % batch_count].reshape(2, -1, batch_count)
    _, error = estimate_mean(correlate_batches(batches))
    return float(correlate_batches(variables)), error
