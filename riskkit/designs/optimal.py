"""`optimize_design`: the pairs that measure a population most precisely."""

from collections.abc import Mapping, Sequence

import numpy as np

from riskkit.arrays import Floats
from riskkit.data.blocks import PairBlocks
from riskkit.data.gambles import ChoiceSet, validate_pairs
from riskkit.designs.candidates import CandidateGrid, CandidatePool, Candidates, CandidateSource
from riskkit.designs.constraints import create_initial_design
from riskkit.designs.counterbalancing import choose_swaps
from riskkit.designs.criterion import DesignCriterion
from riskkit.designs.exchange import improve_design
from riskkit.designs.precision import compute_precision
from riskkit.models.model import Model
from riskkit.models.parameters import strip_unit
from riskkit.models.preparation import PreparedModel, prepare_model
from riskkit.models.values import Params, validate_free_names
from riskkit.populations.planning import Population
from riskkit.validation import validate_integer

_MAX_PAIRS = 1000
_MAX_PARTICIPANTS = 256
_DEFAULT_PROBABILITIES = (0.01, 0.99)
_DEFAULT_PROBABILITY_STEP = 0.01
_MIN_DEFAULT_STEP_COUNT = 20
# Without some weight on nuisance parameters a design could leave them unidentified, and the
# targets' asymptotic errors would then say little about real ones.
_NUISANCE_WEIGHT = 0.05


def optimize_design(
    model: Model,
    population: Params | None = None,
    n_pairs: int = 60,
    *,
    amounts: tuple[float, float] | None = None,
    target: Sequence[str] | str | None = None,
    amount_step: float | None = None,
    probabilities: tuple[float, float] = _DEFAULT_PROBABILITIES,
    probability_step: float = _DEFAULT_PROBABILITY_STEP,
    sure_amounts: bool = False,
    mix: Mapping[str, int] | None = None,
    n_catch: int | None = None,
    keep: ChoiceSet | None = None,
    pool: ChoiceSet | None = None,
    seed: int | None = None,
) -> ChoiceSet:
    """Choose the pairs that give the smallest standard errors, on average over a population.

    The average is geometric, so a given percentage of error counts the same for each participant
    and parameter. No pair repeats, and none but a catch trial has a dominant gamble. The order is
    random, and B is the riskier, the richer and the preferred gamble about as often as A. The
    search assumes that the model holds and that the pairs leave preferences unchanged; check what
    it finds with `recover`.

    Parameters
    ----------
    population : table with a row for each participant, or mapping, optional
        The participants you expect, such as a pilot's estimates or `plausible_people`, which is the
        default. Of a larger table, 256 random rows are used.
    n_pairs : int
        All pairs, kept ones and catch trials included; at most 1,000.
    amounts : (float, float)
        The lowest and the highest amount; negative ones are losses. Needed unless there is a pool.
    target : list of str, optional
        The parameters to measure; the others are still taken to be unknown. The default is all
        that the constraints let a fit identify, with theta and lam at a stake: the model's own,
        or else the largest amount.
    amount_step, probability_step : float
        Amounts and probabilities are multiples of these. Amounts are integers by default or, if
        their range's bounds are not, multiples of a power of ten that gives 20 to 200 of them. A
        range holds at most 2,000,000 steps.
    probabilities : (float, float)
        The range of both of a gamble's probabilities. (0.5, 0.5) gives 50/50 gambles.
    sure_amounts : bool
        Whether a sure amount may stand for a two-outcome gamble.
    mix : mapping, optional
        Numbers of pairs, such as {"gains": 20, "losses": 20, "mixed": 20}. A mixed pair holds both
        a gain and a loss. The numbers add up to `n_pairs`. By default the search decides.
    n_catch : int, optional
        Pairs with a plainly dominant gamble, to check attention. Kept ones count. At most
        `n_pairs`.
    keep : ChoiceSet, optional
        Pairs that must be in the design as they are, whatever their amounts and probabilities.
    pool : ChoiceSet, optional
        Choose from these pairs, of any number of outcomes, in place of ranges and steps.

    Examples
    --------
    >>> model = rk.expected_utility()
    >>> people = pd.DataFrame({"alpha": [0.6, 0.8, 1.2], "theta": [1.0, 0.4, 0.06]})
    >>> rk.optimize_design(model, people, n_pairs=10, amounts=(1, 99), target=["alpha"], seed=1)
    ChoiceSet(10 pairs, up to 2 outcomes a gamble)
    """
    n_pairs = validate_integer("n_pairs", n_pairs, maximum=_MAX_PAIRS)
    outcome_count = 2
    for name, pairs in {"keep": keep, "pool": pool}.items():
        if pairs is not None:
            validate_pairs(pairs, name)
            outcome_count = max(outcome_count, pairs.outcomes.shape[2])
    source: CandidateSource
    if pool is not None:
        grid_options = tuple(np.ravel(probabilities)), probability_step, sure_amounts
        are_default = grid_options == (_DEFAULT_PROBABILITIES, _DEFAULT_PROBABILITY_STEP, False)
        if amounts is not None or amount_step not in (None, 1) or not are_default:
            raise ValueError(
                "A pool conflicts with amounts, probabilities, their steps and sure_amounts, which "
                "describe new pairs. Give one or the other."
            )
        source = CandidatePool(Candidates.from_pairs(pool, outcome_count))
        description = "the pool"
    elif amounts is None:
        raise ValueError("Give the range of the amounts, such as amounts=(1, 99), or a pool.")
    else:
        amount_step = _choose_amount_step(amounts) if amount_step is None else amount_step
        source = CandidateGrid.from_ranges(
            amounts, amount_step, probabilities, probability_step, sure_amounts, outcome_count
        )
        description = (
            f"a search of amounts={amounts} and probabilities={probabilities}, as rounded,"
        )
    rng = np.random.default_rng(seed)
    kept = Candidates.from_pairs(keep, outcome_count)
    candidates = source.sample_candidates(rng)
    initial = create_initial_design(n_pairs, kept, candidates, mix, n_catch, description, rng)
    feasible = initial.design.concatenate(initial.replacements)
    criterion, targets = _create_criterion(model, population, target, feasible, rng)
    if n_pairs < len(criterion.free):
        raise ValueError(f"n_pairs={n_pairs} can't identify {len(criterion.free)} parameters.")
    design = improve_design(initial, mix is not None, source, criterion, rng)
    pairs = ChoiceSet(design.x, design.p)
    participants = criterion.population.with_context(pairs)
    _validate_precision(participants, pairs, targets)
    return _counterbalance_and_shuffle(pairs, participants, kept.size, rng)


def _create_criterion(
    model: Model,
    params: Params | None,
    target: Sequence[str] | str | None,
    feasible: Candidates,
    rng: np.random.Generator,
) -> tuple[DesignCriterion, list[str]]:
    pairs = ChoiceSet(feasible.x, feasible.p)
    max_amount = float(np.abs(pairs.possible_outcomes()).max())
    population = Population.from_params(model, pairs, params, max_amount)
    population = population.subsample(_MAX_PARTICIPANTS, rng)
    targets = validate_free_names(
        model, [target] if isinstance(target, str) else list(target or ())
    )
    if target is not None and not targets:
        raise ValueError("target names no parameter; leave it out to aim at all.")
    prepared = _prepare_targets(population.model, pairs, targets)
    free = prepared.restricted_model.parameters
    targets = targets or list(map(model.get_unit_free_name, prepared.identified_parameters))
    nuisance = [
        model.get_unit_free_name(name) for name in free if name not in map(strip_unit, targets)
    ]
    weights = np.array([1.0] * len(targets) + [_NUISANCE_WEIGHT] * len(nuisance))
    indices = population.get_indices(free)
    contrasts = population.compute_contrasts(targets + nuisance)[..., indices]
    return DesignCriterion(population, indices, contrasts, weights), targets


def _prepare_targets(model: Model, pairs: ChoiceSet, targets: list[str]) -> PreparedModel[Model]:
    """Prepare the model for a fit to `pairs`, which must identify the `targets`."""
    prepared = prepare_model(model, pairs)
    conflicts = [r for r in prepared.restrictions if r.parameter in map(strip_unit, targets)]
    if conflicts or not prepared.restricted_model.parameters:
        causes = " ".join(map(str, conflicts or prepared.restrictions))
        raise ValueError(f"The constraints rule out the target. In a fit, {causes}")
    return prepared


def _validate_precision(population: Population, pairs: ChoiceSet, targets: list[str]) -> None:
    prepared = _prepare_targets(population.model, pairs, targets)
    precision, _ = compute_precision(population, prepared, pairs)
    for name in targets:
        if np.isinf(precision["standard_error"][name]):
            raise ValueError(
                f"The search found no allowed pairs that measure {name} in this population. Loosen "
                "the constraints, and check that its theta is in the unit of these amounts."
            )


def _counterbalance_and_shuffle(
    pairs: ChoiceSet, population: Population, kept_count: int, rng: np.random.Generator
) -> ChoiceSet:
    def predict_mean(x: Floats, p: Floats) -> Floats:
        predictor = population.create_predictor(PairBlocks.from_arrays(x, p))
        return np.exp(predictor.predict(population.points).log_b).mean(axis=0)

    x = pairs.outcomes
    p = pairs.probabilities
    preference_for_b = predict_mean(x, p) - predict_mean(x[:, ::-1], p[:, ::-1])
    is_swapped = choose_swaps(x, p, preference_for_b, kept_count, rng)[:, None, None]
    balanced = ChoiceSet(np.where(is_swapped, x[:, ::-1], x), np.where(is_swapped, p[:, ::-1], p))
    return balanced[rng.permutation(len(pairs))]


def _choose_amount_step(amounts: tuple[float, float]) -> float:
    bounds = np.asarray(amounts, float)
    if not 0 < np.ptp(bounds) < np.inf or (bounds % 1 == 0).all():
        return 1
    return min(1, 10 ** np.floor(np.log10(np.ptp(bounds) / _MIN_DEFAULT_STEP_COUNT)))
