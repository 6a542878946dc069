"""Seeded property tests of valuation and of stored tables."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import find, given, settings
from hypothesis import strategies as st

import riskkit as rk
from riskkit.data.structure import identify_pairs
from riskkit.models.responses import CHOICE_RULES
from riskkit.models.standardizations import STANDARDIZATIONS
from riskkit.models.utility import UTILITY_FUNCTIONS
from riskkit.models.weighting import WEIGHTING_FUNCTIONS
from riskkit.posterior.stored_tables import decode_table, encode_table
from tests import oracle
from tests.generators import MIXED_MODELS, USER_MODEL_CASES, draw_params

SETTINGS = settings(derandomize=True, database=None, deadline=None, max_examples=150)
MODELS = MIXED_MODELS + [model for model, losses in USER_MODEL_CASES if losses]
RANK_DEPENDENT_MODELS = [model for model in MODELS if model.rank_dependent]

amounts = st.integers(-10_000, 10_000).map(lambda cents: cents / 100)
seeds = st.integers(0, 10_000)


@st.composite
def draw_gamble(draw):
    outcomes = st.tuples(amounts, st.integers(1, 1000))
    x, weights = np.array(draw(st.lists(outcomes, min_size=1, max_size=5))).T
    return x, weights / weights.sum()


@st.composite
def draw_improvement(draw):
    """Draw a gamble, and a dominating one in which part of an outcome's probability pays more."""
    x, p = draw(draw_gamble())
    index = draw(st.integers(0, len(x) - 1))
    moved = p[index] * draw(st.floats(0.01, 1))
    improved_x = np.append(x, x[index] + draw(st.integers(1, 5000)) / 100)
    improved_p = np.append(p, moved)
    improved_p[index] -= moved
    return (x, p), (improved_x, improved_p)


def compute_value_change(model, gambles, seed):
    before, after = (model.value(x, p, draw_params(model, seed)) for x, p in gambles)
    return after - before


@SETTINGS
@given(st.sampled_from(MODELS), draw_gamble(), st.integers(0, 4), st.integers(1, 5000), seeds)
def test_value_increases_with_each_outcome(model, gamble, index, cents, seed):
    x, p = gamble
    params = draw_params(model, seed)
    improved = x.copy()
    improved[index % len(x)] += cents / 100
    assert model.value(improved, p, params) > model.value(x, p, params)


@SETTINGS
@given(st.sampled_from(RANK_DEPENDENT_MODELS), draw_improvement(), seeds)
def test_rank_dependent_value_respects_stochastic_dominance(model, gambles, seed):
    assert compute_value_change(model, gambles, seed) > -1e-12  # a tiny weight rounds to 0


def test_dominance_check_rejects_separable_weights():
    model = rk.cpt(rank_dependent=False)
    cases = st.tuples(draw_improvement(), seeds)
    counterexample = find(
        cases, lambda case: compute_value_change(model, *case) < -1e-3, settings=SETTINGS
    )
    assert compute_value_change(rk.cpt(), *counterexample) > 0


@SETTINGS
@given(st.sampled_from(RANK_DEPENDENT_MODELS), draw_gamble(), seeds)
def test_certainty_equivalent_inverts_value(model, gamble, seed):
    x, p = gamble
    params = draw_params(model, seed)
    equivalent = model.certainty_equivalent(x, p, params)
    assert x.min() - 1e-6 <= equivalent <= x.max() + 1e-6
    expected = model.value(x, p, params)
    assert model.value([equivalent], [1], params) == pytest.approx(expected, rel=1e-9, abs=1e-9)


@st.composite
def draw_pairs(draw):
    gambles = draw(st.lists(st.tuples(draw_gamble(), draw_gamble()), min_size=1, max_size=4))
    x, p = np.zeros((2, len(gambles), 2, 5))
    for row, pair in enumerate(gambles):
        for side, (outcomes, probabilities) in enumerate(pair):
            x[row, side, : len(outcomes)] = outcomes
            p[row, side, : len(outcomes)] = probabilities
    return rk.ChoiceSet(x, p)


@SETTINGS
@given(draw_pairs())
def test_pair_identity_is_invariant_to_sides_order_and_splitting(pairs):
    x = np.dstack([pairs.outcomes, np.zeros_like(pairs.outcomes)])
    p = np.dstack([pairs.probabilities, np.zeros_like(pairs.probabilities)])
    split_x = np.dstack([pairs.outcomes] * 2)[:, ::-1, ::-1]
    split_p = np.dstack([pairs.probabilities / 2] * 2)[:, ::-1, ::-1]
    identities = identify_pairs(np.vstack([x, split_x, x + 0.001]), np.vstack([p, split_p, p]))
    original, equivalent, different = identities.reshape(3, -1)
    assert (original == equivalent).all()
    assert not set(original) & set(different)


@settings(SETTINGS, max_examples=40)
@given(draw_pairs())
@pytest.mark.filterwarnings("ignore::riskkit.data.record.ReadWarning")
def test_trial_list_reads_back(tmp_path_factory, pairs):
    path = tmp_path_factory.mktemp("trial_list") / "trials.csv"
    rk.write_trial_list(pairs, path)
    lines = path.read_text().splitlines()
    rows = [f"{lines[0]},participant,choice", *(f"{line},1,A" for line in lines[1:])]
    path.write_text("\n".join(rows))
    data = rk.read_choices(path)
    actual = data.pairs[data.pair_index]
    width = actual.outcomes.shape[2]
    np.testing.assert_allclose(actual.outcomes, pairs.outcomes[..., :width], rtol=1e-12)
    np.testing.assert_allclose(actual.probabilities, pairs.probabilities[..., :width], rtol=1e-12)
    assert not pairs.probabilities[..., width:].any()


@SETTINGS
@given(
    st.lists(
        st.tuples(st.none() | st.text(), st.floats(), st.integers(-(2**62), 2**62), st.booleans()),
        min_size=1,
    ),
    st.lists(st.text(), min_size=5, max_size=5, unique=True),
)
def test_stored_table_reads_back(rows, labels):
    frame = pd.DataFrame(rows).astype({0: "str"})
    frame[4] = pd.Categorical(frame[2], frame[2].unique(), ordered=True)
    frame.columns = pd.Index(labels)
    pd.testing.assert_frame_equal(decode_table(encode_table(frame)), frame)


@pytest.mark.parametrize(
    ("components", "entries"),
    [
        (UTILITY_FUNCTIONS, oracle.UTILITIES),
        (WEIGHTING_FUNCTIONS.keys() | {"linear"}, oracle.WEIGHTS),
        (STANDARDIZATIONS, oracle.STANDARDIZED_DIFFERENCES),
        (CHOICE_RULES, oracle.LOG_CDFS),
    ],
    ids=["utility", "weighting", "standardization", "rule"],
)
def test_every_component_has_oracle_entry(components, entries):
    assert set(components) == set(entries)


@SETTINGS
@given(st.sampled_from(list(WEIGHTING_FUNCTIONS.values())), st.floats(0.001, 0.999))
def test_weighting_function_is_linear_at_neutral_values(function, probability):
    neutral = [gain.neutral for gain, _ in function.parameters]
    assert oracle.WEIGHTS[function.name](probability, *neutral) == pytest.approx(probability)
