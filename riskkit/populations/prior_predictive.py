"""Prior predictive simulation."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from riskkit.arrays import Floats
from riskkit.data.blocks import PairBlocks
from riskkit.data.choices import Choices
from riskkit.data.gambles import ChoiceSet, validate_pairs
from riskkit.display import Displayable, DisplayParts
from riskkit.intervals import compute_interval
from riskkit.models.model import Model
from riskkit.models.predictor import Predictor
from riskkit.models.preparation import prepare_fit
from riskkit.populations.priors import Priors, get_prior_coordinates, resolve_priors
from riskkit.validation import validate_integer, validate_product

MAX_PRIOR_PREDICTIONS = 20_000_000


@dataclass(frozen=True, repr=False, eq=False)
class PriorDraws(Displayable):
    """The result of `predictive`. Each draw is one population, and one participant from it.

    Attributes
    ----------
    medians, people : pandas.DataFrame
        A row a draw: the population's median participant, and the participant who was drawn.
    prob_b : array, shape (draws, pairs)
        That participant's probability of choosing B.
    model, notes
        As a fit to these pairs would have them.

    Examples
    --------
    >>> rk.priors.predictive(rk.expected_utility(), rk.designs.holt_laury(), seed=1).prob_b.shape
    (1000, 10)
    """

    medians: pd.DataFrame
    people: pd.DataFrame
    prob_b: Floats
    model: Model
    notes: tuple[str, ...]

    @property
    def consistency(self) -> Floats:
        """For each participant, the expected proportion of choices of the preferred gamble."""
        return np.maximum(self.prob_b, 1 - self.prob_b).mean(axis=1)

    def _get_display_parts(self) -> DisplayParts:
        draws = self.people.assign(consistency=self.consistency)
        intervals = compute_interval(draws.to_numpy()).T
        table = pd.DataFrame(intervals, draws.columns, ["median", "lower", "upper"])
        heading = f"{len(draws):,} participants drawn from the priors. {self.model}."
        return [heading, *self.notes, table]


def predictive(
    model: Model,
    pairs: ChoiceSet,
    priors: Priors = None,
    seed: int | None = None,
    *,
    n_draws: int = 1000,
    stake: float | None = None,
) -> PriorDraws:
    """Draw participants from the priors, and predict their choices in these pairs.

    `n_draws` times the number of pairs is at most 20,000,000.

    Examples
    --------
    >>> prior = rk.priors.predictive(rk.expected_utility(), rk.designs.holt_laury(), seed=1)
    >>> bool(0.4 < (prior.people["alpha"] > 1).mean() < 0.6)  # risk seeking is not ruled out
    True
    """
    validate_pairs(pairs)
    n_draws = validate_integer("n_draws", n_draws)
    validate_product({"n_draws": n_draws, "pairs": len(pairs)}, MAX_PRIOR_PREDICTIONS)
    placeholder = Choices.from_frame(pairs.to_frame().assign(participant=0, choice="A"))
    prepared = prepare_fit(model, placeholder, stake)
    prepared.require_free_parameters()
    model = prepared.restricted_model
    resolved = resolve_priors(prepared, priors)
    coordinates = get_prior_coordinates(resolved)
    rng = np.random.default_rng(seed)
    means = np.column_stack([prior.mean.draw(rng, n_draws) for prior in resolved.values()])
    sds = np.column_stack([prior.spread.draw(rng, n_draws) for prior in resolved.values()])
    points = rng.normal(means, sds)
    blocks = PairBlocks.from_arrays(pairs.outcomes, pairs.probabilities)
    probabilities = np.exp(Predictor(model, coordinates, blocks).predict(points).log_b)
    with np.errstate(all="ignore"):  # plain theta overflows at an extreme exponent
        medians = pd.DataFrame(model.reported(coordinates.decode(means)))
        participants = pd.DataFrame(model.reported(coordinates.decode(points)))
    return PriorDraws(medians, participants, probabilities, model, prepared.notes)
