"""The kernels against the NumPy oracle, and their derivatives against finite differences."""

import numpy as np
import pytest

import riskkit as rk
from riskkit.data.blocks import PairBlocks
from riskkit.likelihood.binary import Likelihood, create_counts
from riskkit.models.coordinates import Coordinates, Link
from riskkit.models.predictor import Predictor
from tests import oracle
from tests.generators import (
    GAIN_MODELS,
    MODEL_CASES,
    USER_MODEL_CASES,
    draw_params,
    generate_irregular_pairs,
)

parametrize_models = pytest.mark.parametrize(
    ("model", "losses"), MODEL_CASES + USER_MODEL_CASES, ids=str
)
STAKE = 37.0


def create_likelihood(model, coordinates, pairs, trials, chose_b):
    blocks = PairBlocks.from_arrays(pairs.outcomes, pairs.probabilities)
    return Likelihood(Predictor(model, coordinates, blocks), create_counts(trials, [chose_b]))


def draw_counts(pair_count, seed):
    rng = np.random.default_rng(seed)
    trials = rng.choice([0, 1, 1, 1, 4], pair_count)
    return trials, rng.binomial(trials, 0.5)


@parametrize_models
@pytest.mark.parametrize("seed", range(3))
def test_kernels_match_oracle(model, losses, seed):
    pairs = generate_irregular_pairs(60, seed, losses)
    params = draw_params(model, seed)
    log_b, log_a = oracle.compute_log_probabilities(model, pairs, params)
    for variant in (model, model.anchored(pairs, STAKE)):
        prediction = variant.predict(pairs, params)
        np.testing.assert_allclose(prediction.log_b, log_b, rtol=1e-9, atol=1e-9)
        np.testing.assert_allclose(prediction.log_a, log_a, rtol=1e-9, atol=1e-9)
    coordinates = Coordinates.from_names(params)
    trials, chose_b = draw_counts(60, seed)
    evaluate = create_likelihood(model, coordinates, pairs, trials, chose_b).create_evaluator()
    expected = chose_b @ log_b + (trials - chose_b) @ log_a
    assert evaluate(coordinates.encode(params)[None])[0] == pytest.approx(expected, rel=1e-9)


@parametrize_models
@pytest.mark.parametrize("at_stake", [(), ("theta",), ("lam",), ("theta", "lam")])
def test_derivatives_match_finite_differences(model, losses, at_stake):
    pairs = generate_irregular_pairs(40, 5, losses)
    params = draw_params(model, 5)
    model = model.anchored(pairs, STAKE)
    links = {"alpha": Link("probit", 0, 3), "gamma": Link("log", 0.28)}
    links |= dict.fromkeys(["theta", "a", "a_loss"], Link("log"))
    keys = {name: model.get_unit_free_name(name) if name in at_stake else name for name in params}
    coordinates = Coordinates({key: links.get(name, Link()) for name, key in keys.items()})
    trials, chose_b = draw_counts(40, 5)
    likelihood = create_likelihood(model, coordinates, pairs, trials, chose_b)
    point = coordinates.encode(model.in_both_units(params))[None]
    steps = 1e-6 * np.eye(len(params))

    evaluate = likelihood.create_evaluator()
    _, gradient = likelihood.evaluate_with_gradient(point)
    expected = (evaluate(point + steps) - evaluate(point - steps)) / 2e-6
    np.testing.assert_allclose(gradient[0], expected, rtol=1e-6, atol=1e-5)

    centre, above, below = (likelihood.predictor.predict(point + s) for s in (0, steps, -steps))
    expected = oracle.compute_linear_predictors(model, pairs, params)
    np.testing.assert_allclose(centre.linear_predictor[0], expected, rtol=1e-9, atol=1e-9)
    slope_b = (above.log_b - below.log_b) / 2e-6
    slope_a = (above.log_a - below.log_a) / 2e-6
    information = likelihood.compute_information(point)[0]
    np.testing.assert_allclose(information, -(trials * slope_b) @ slope_a.T, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("rule", ["logit", "probit"])
@pytest.mark.parametrize("predictor", [34.9, 35.1, 250, 800, 1e6])
def test_log_likelihood_is_exact_in_tails(rule, predictor):
    model = rk.expected_utility(rule=rule)
    pairs = rk.ChoiceSet([[[1], [2]]], [[[1], [1]]])
    params = {"alpha": 1, "theta": predictor}
    coordinates = Coordinates.from_names(params)
    likelihood = create_likelihood(model, coordinates, pairs, 1, [0])
    value, gradient = likelihood.evaluate_with_gradient(coordinates.encode(params)[None])
    expected = oracle.LOG_CDFS[rule](-predictor)
    assert value[0] == pytest.approx(expected, rel=1e-13)
    assert model.predict(pairs, params).log_a[0] == pytest.approx(expected, rel=1e-13)
    assert np.isfinite(gradient).all()


def test_product_of_many_probabilities_does_not_underflow():
    pairs = generate_irregular_pairs(3000, 1)
    coordinates = Coordinates.from_names(["alpha", "theta"])
    likelihood = create_likelihood(rk.expected_utility(), coordinates, pairs, 1, np.ones(3000))
    value = likelihood.create_evaluator()(np.array([[1.0, 0.0]]))
    assert value[0] == pytest.approx(3000 * np.log(0.5), rel=1e-12)


@pytest.mark.parametrize(
    ("model", "losses"), [(model, False) for model in GAIN_MODELS] + USER_MODEL_CASES, ids=str
)
def test_each_block_uses_its_own_tables_and_constants(model, losses):
    pairs = generate_irregular_pairs(30, 2, losses)
    params = draw_params(model, 2)
    coordinates = Coordinates.from_names(params)
    blocks = PairBlocks(pairs.outcomes, pairs.probabilities, np.array([0, 3, 30]))
    points = np.tile(coordinates.encode(params), (2, 1))
    first, second = Predictor(model, coordinates, blocks).predict(points, [0, 1]).linear_predictor
    for actual, block in ((first[:3], pairs[:3]), (second, pairs[3:])):
        expected = oracle.compute_linear_predictors(model, block, params)
        np.testing.assert_allclose(actual, expected, atol=1e-9)


@pytest.mark.parametrize("field", ["choice_rule", "standardization", "weighting"])
def test_unknown_kernel_code_does_not_run_as_another_option(field):
    model = rk.cpt() if field == "weighting" else rk.expected_utility()
    pairs = rk.designs.holt_laury()[:9]
    blocks = PairBlocks.from_arrays(pairs.outcomes, pairs.probabilities)
    predictor = Predictor(model, Coordinates.from_names(model.parameters), blocks)
    points = np.full((1, len(model.parameters)), 0.5)
    assert np.isfinite(predictor.predict(points).log_b).all()
    predictor.kernel_model = predictor.kernel_model._replace(**{field: 99})
    assert np.isnan(predictor.predict(points).log_b).all()
