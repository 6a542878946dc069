"""The refusal of choices that contradict their own coding."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import riskkit as rk
from riskkit.mle.coding import validate_coding
from tests.mle.studies import GAIN_PAIRS, MIXED_PAIRS, PARAMS, simulate_choices

GRID = rk.ChoiceSet(
    [[[0, 0], [gain, -loss]] for gain in range(10, 42, 4) for loss in range(5, 21, 2)],
    [[[1, 0], [0.5, 0.5]]] * 64,
)
PRICE_LIST = rk.designs.holt_laury()
DATASETS = ["rieskamp2008", "sokol_hessner2009", "gloeckner_pachur2012"]


def create_choices(pairs, chose_b):
    """`chose_b` has shape (participants, pairs)."""
    frame = pd.concat([pairs.to_frame().assign(participant=i) for i in range(len(chose_b))])
    return rk.Choices.from_frame(frame.assign(choice=np.where(np.ravel(chose_b), "B", "A")))


def reverse_choices(data, participants=None):
    is_reversed = True if participants is None else np.isin(data.person_index, participants)
    choice = np.where(data.chose_b ^ is_reversed, "B", "A")
    return rk.Choices.from_frame(data.to_frame().assign(choice=choice))


def simulate_grid(indifference_ratio=2.0):
    gain, loss = GRID.outcomes[:, 1].T
    probabilities = expit(5 * np.log(gain / (-indifference_ratio * loss)))
    return create_choices(GRID, np.random.default_rng(1).random((20, len(GRID))) < probabilities)


def simulate_price_list(min_safe_count=3, max_safe_count=8):
    counts = np.random.default_rng(1).integers(min_safe_count, max_safe_count + 1, 30)
    return create_choices(PRICE_LIST, np.arange(len(PRICE_LIST)) >= counts[:, None])


def simulate_population(pairs, **params):
    return rk.simulate(rk.cpt(), pairs, pd.DataFrame(PARAMS | params, range(20)), seed=1)


@pytest.mark.parametrize("fit", [rk.fit, rk.fit_hierarchical, rk.fit_posterior])
@pytest.mark.parametrize("design", ["grid", "price list", "rieskamp2008"])
def test_reversed_coding_is_refused(fit, design, dataset):
    simulators = {"grid": simulate_grid, "price list": simulate_price_list}
    data = simulators[design]() if design in simulators else dataset(design)
    with pytest.raises(ValueError, match=r"coding is reversed.*Exchange them"):
        fit(rk.cpt(), reverse_choices(data))


@pytest.mark.parametrize("name", DATASETS)
def test_published_data_are_accepted_only_as_coded(name, dataset):
    data = dataset(name)
    validate_coding(data)
    with pytest.raises(ValueError, match="reversed"):
        validate_coding(reverse_choices(data))


@pytest.mark.parametrize(
    "data",
    [
        simulate_grid(0.9),
        simulate_grid(5),
        simulate_price_list(1, 2),
        simulate_price_list(8, 9),
        simulate_population(GAIN_PAIRS, alpha=0.15, theta=20),
        simulate_population(GAIN_PAIRS, alpha=2.5, theta=1e-3),
        simulate_population(MIXED_PAIRS, lam=8, gamma=0.35),
    ],
)
def test_extreme_populations_are_accepted_only_as_coded(data):
    validate_coding(data)
    with pytest.raises(ValueError, match="reversed"):
        validate_coding(reverse_choices(data))


@pytest.mark.parametrize("pairs", [GRID, PRICE_LIST, MIXED_PAIRS[:40]])
@pytest.mark.parametrize("probability_b", [0, 0.1, 0.5, 1])
@pytest.mark.parametrize("participant_count", [2, 25])
def test_choices_that_ignore_the_pairs_are_fitted(pairs, probability_b, participant_count):
    chose_b = np.random.default_rng(1).random((participant_count, len(pairs))) < probability_b
    fit = rk.fit(rk.expected_utility(), create_choices(pairs, chose_b))
    assert len(fit.estimates) == participant_count


def test_restricted_model_that_fits_better_reversed_is_not_refused():
    """Risk-averse participants prefer sure amounts that are below the gamble's expected value."""
    outcomes = [[[amount, 0], [100, 0]] for amount in np.linspace(25, 45, 40)]
    pairs = rk.ChoiceSet(outcomes, [[[1, 0], [0.5, 0.5]]] * len(outcomes))
    data = simulate_population(pairs, alpha=0.3, theta=5)
    fit = rk.fit(rk.expected_utility(fix={"alpha": 1}), data)
    assert fit.participant_flags[rk.Flag.REVERSED].mean() > 0.5


@pytest.mark.parametrize(("count", "step"), [(12, 6), (100, 4)])
def test_minority_of_reversed_participants_is_flagged_and_not_refused(count, step):
    reversed_participants = np.arange(0, count, step)
    data = reverse_choices(simulate_choices(MIXED_PAIRS, count), reversed_participants)
    flags = rk.fit(rk.cpt(), data).participant_flags[rk.Flag.REVERSED]
    np.testing.assert_array_equal(np.flatnonzero(flags), reversed_participants)


def test_reversed_majority_is_refused_whatever_its_order():
    reversed_participants = np.flatnonzero(np.arange(100) % 4)
    data = reverse_choices(simulate_choices(MIXED_PAIRS, 100), reversed_participants)
    with pytest.raises(ValueError, match="reversed"):
        validate_coding(data)


@pytest.mark.parametrize("fit", [rk.fit, rk.fit_hierarchical, rk.fit_posterior])
def test_losses_written_as_positive_amounts_are_refused(fit):
    frame = simulate_grid().to_frame()
    frame["b_x2"] = frame["b_x2"].abs()
    with pytest.raises(ValueError, match=r"Gamble B is better for anyone in 1,280 of.*negate"):
        fit(rk.cpt(), rk.Choices.from_frame(frame))


def test_dominant_gamble_that_is_rarely_refused_is_accepted():
    pairs = rk.ChoiceSet(np.abs(GRID.outcomes), GRID.probabilities)
    chose_b = np.random.default_rng(1).random((4, len(pairs))) < 0.9
    assert len(rk.fit(rk.expected_utility(), create_choices(pairs, chose_b)).estimates) == 4
