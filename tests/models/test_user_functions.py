"""User-defined functions. tests/likelihood checks their values and derivatives in the kernels."""

import math
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numba.core import event
from scipy import special

import riskkit as rk
from riskkit.data.blocks import PairBlocks
from riskkit.likelihood.binary import Likelihood, create_counts
from riskkit.models import tracing
from riskkit.models.coordinates import Coordinates
from riskkit.models.predictor import Predictor
from tests.generators import EXPONENTIAL, PRELEC, exponential, generate_close_pairs, prelec

PAIRS = generate_close_pairs(80, 1)
GAINS = rk.designs.switching(80, seed=1)
BUILT_IN = rk.cpt(weighting="prelec")
COPY = rk.cpt(weighting=PRELEC)
COPY_NAMES = {"gamma": "c", "delta": "c_loss"}
POPULATION = rk.plausible_people(BUILT_IN, 70, n=12)
COPY_POPULATION = POPULATION.rename(columns=COPY_NAMES)
DATA = rk.simulate(BUILT_IN, PAIRS, POPULATION, seed=1)


def test_prelec_copy_simulates_same_choices():
    assert rk.simulate(COPY, PAIRS, COPY_POPULATION, seed=1).to_frame().equals(DATA.to_frame())


@pytest.mark.parametrize(("weighting", "is_same"), [("prelec", True), ("tk", False)])
def test_prelec_copy_gives_built_in_maximum_likelihood_estimates(weighting, is_same):
    expected = rk.fit(rk.cpt(weighting=weighting), DATA).estimates.rename(columns=COPY_NAMES)
    actual = rk.fit(COPY, DATA).estimates
    columns = [*COPY.parameters, "log_likelihood"]
    assert np.allclose(actual[columns], expected[columns], rtol=1e-5) == is_same


@pytest.mark.parametrize(("weighting", "is_same"), [("prelec", True), ("power", False)])
def test_prelec_copy_gives_built_in_posterior(weighting, is_same):
    prior = rk.priors.for_model(COPY)["c"]
    priors = dict.fromkeys(COPY_NAMES, prior)
    expected = rk.fit_hierarchical(rk.cpt(weighting=weighting), DATA, priors, seed=1).diagnostics
    actual = rk.fit_hierarchical(COPY, DATA, seed=2).diagnostics.set_axis(expected.index)
    z = (actual["mean"] - expected["mean"]) / np.hypot(actual["mcse"], expected["mcse"])
    assert (z.abs().max() < 4) == is_same


def test_prelec_copy_gives_built_in_recovery_and_design():
    expected = rk.recover(BUILT_IN, PAIRS, POPULATION, 24, seed=1).estimates
    actual = rk.recover(COPY, PAIRS, COPY_POPULATION, 24, seed=1).estimates
    np.testing.assert_allclose(actual["log_likelihood"], expected["log_likelihood"], atol=1e-7)
    options = {"n_pairs": 12, "pool": PAIRS, "seed": 1}
    designs = (
        rk.optimize_design(COPY, COPY_POPULATION, **options),
        rk.optimize_design(BUILT_IN, POPULATION, **options),
        PAIRS[:12],
    )
    copy, built_in, unoptimized = (
        np.log(rk.audit(BUILT_IN, design, POPULATION).precision["standard_error"]).mean()
        for design in designs
    )
    assert copy == pytest.approx(built_in, abs=0.05)
    assert unoptimized != pytest.approx(built_in, abs=0.05)


def test_power_copy_gives_built_in_estimates_with_free_loss_parameters():
    utility = rk.define_utility(lambda x, alpha: x**alpha, alpha=(0.01, 2.9))
    expected = rk.fit(rk.cpt(tie={}), DATA, dict.fromkeys(["alpha", "beta"], (0.01, 2.9)))
    actual = rk.fit(rk.cpt(tie={}, utility=utility), DATA)
    columns = ["log_likelihood", "lam_at_stake", "theta_at_stake"]
    np.testing.assert_allclose(actual.estimates[columns], expected.estimates[columns], rtol=1e-4)


def test_new_function_triggers_no_compilation():
    def run(model):
        data = rk.simulate(model, PAIRS, rk.plausible_people(model, 70, n=3), seed=1)
        rk.fit(model, data)
        rk.fit_hierarchical(model, data, seed=1, min_ess=1, max_draws=1000, progress=False)

    run(BUILT_IN)
    karmarkar = rk.define_weighting(lambda p, c: special.expit(c * special.logit(p)), c=(0.1, 2))
    with event.install_recorder("numba:compile") as recorder:
        run(rk.cpt(utility=EXPONENTIAL, weighting=karmarkar))
    assert not recorder.buffer


@pytest.mark.parametrize(("rho", "is_recovered"), [(0.02, True), (0.01, False)])
def test_exponential_utility_is_recovered(rho, is_recovered):
    model = rk.expected_utility(utility=EXPONENTIAL)
    truth = {"rho": rho, "theta": rk.calibrate(model, GAINS, {"rho": rho})}
    data = rk.simulate(model, GAINS, pd.DataFrame([truth] * 15), seed=1)
    estimates = [
        rk.recover(model, GAINS, truth, 200, seed=1).estimates["rho"].median(),
        rk.fit(model, data).estimates["rho"].median(),
        rk.fit_hierarchical(model, data, seed=1).group.loc["rho", "estimate"],
        rk.fit_posterior(model, data, seed=1).group.loc["rho", "estimate"],
    ]
    assert [abs(estimate / 0.02 - 1) < 0.2 for estimate in estimates] == [is_recovered] * 4


def test_optimized_design_measures_user_parameter_better_than_random_pairs():
    model = rk.expected_utility(utility=EXPONENTIAL)
    population = rk.plausible_people(model, 80, n=50)
    optimized = rk.optimize_design(model, population, 20, amounts=(1, 99), target="rho", seed=1)
    optimized_error, random_error = (
        rk.recover(model, pairs, population, 500, seed=1).summary().loc["rho", "abs_dev"]
        for pairs in (optimized, rk.designs.random(20, seed=1))
    )
    assert optimized_error < 0.7 * random_error


def test_importable_function_runs_in_process_pool():
    with ProcessPoolExecutor(1) as executor:
        actual = rk.recover(COPY, PAIRS, COPY_POPULATION, 12, seed=1, executor=executor)
    assert actual.estimates.equals(rk.recover(COPY, PAIRS, COPY_POPULATION, 12, seed=1).estimates)


def test_unidentified_weighting_is_fixed_at_default():
    pairs = rk.ChoiceSet(
        [[[sure, 0], [100, 0]] for sure in range(20, 70)], [[[1, 0], [0.5] * 2]] * 50
    )
    data = rk.simulate(rk.expected_utility(), pairs, {"alpha": 0.8, "theta": 0.3}, seed=1)
    expected = rk.fit(rk.expected_utility(), data).estimates["alpha"].item()
    linear = rk.define_weighting(lambda p, k=0: p ** (1 + k), k=(-0.5, 1))
    fit = rk.fit(rk.cpt(weighting=linear), data)
    assert fit.model.is_linear
    assert fit.estimates["alpha"].item() == pytest.approx(expected)
    nonlinear = rk.define_weighting(lambda p, k=0.5: p ** (1 + k), k=(-0.5, 1))
    fit = rk.fit(rk.cpt(weighting=nonlinear), data)
    assert not fit.model.is_linear
    assert not any(restriction.gives_linear_weights for restriction in fit.restrictions)
    without_default = rk.define_weighting(lambda p, k: p ** (1 + k), k=(-0.5, 1))
    with pytest.raises(ValueError, match=r"k cannot be estimated.*give it a default"):
        rk.fit(rk.cpt(weighting=without_default), data)


def evaluate_in_place(x, rho):
    rho /= 100
    x *= 2
    x /= 2
    result = np.exp(-rho * x)
    result -= 1
    return -result / rho


def evaluate_with_constant(x, divisor, rho):
    return exponential(x, rho / divisor)


@pytest.mark.parametrize(
    "function", [evaluate_in_place, partial(evaluate_with_constant, divisor=100)]
)
def test_in_place_operations_and_constants_give_same_results(function):
    reference = rk.expected_utility(utility=EXPONENTIAL)
    model = rk.expected_utility(utility=rk.define_utility(function, rho=(0.1, 6)))
    data = rk.simulate(reference, GAINS, rk.plausible_people(reference, 80, n=4), seed=1)
    expected = rk.fit(reference, data).estimates["rho"]
    np.testing.assert_allclose(rk.fit(model, data).estimates["rho"], 100 * expected, rtol=1e-5)
    gamble = [80, 20], [0.5, 0.5]
    expected = reference.certainty_equivalent(*gamble, {"rho": 0.02})
    assert model.certainty_equivalent(*gamble, {"rho": 2}) == pytest.approx(expected)


@pytest.mark.parametrize("scale", [1e-4, 1e4])
def test_results_are_equivariant_to_unit_of_parameter(scale):
    def compute_results(unit):
        utility = rk.define_utility(exponential, rho=(-0.02 / unit, 0.04 / unit))
        model = rk.expected_utility(utility=utility)
        pairs = rk.ChoiceSet(GAINS.outcomes * unit, GAINS.probabilities)
        population = rk.plausible_people(model, 80 * unit, n=9)
        fit = rk.fit(model, rk.simulate(model, pairs, population, seed=1))
        design = rk.optimize_design(model, population, 8, pool=pairs, seed=1)
        power = rk.power(model, pairs, population, {"rho": 0.003 / unit}, 10, n_sims=100, seed=1)
        return [
            fit.intervals().xs("rho", level="parameter")[["estimate", "lower", "upper"]] * unit,
            rk.audit(model, pairs, population).precision.loc["rho", "standard_error"] * unit,
            design.outcomes / unit,
            power.curve["power"],
        ]

    for actual, expected in zip(compute_results(scale), compute_results(1), strict=True):
        np.testing.assert_allclose(actual, expected, rtol=1e-4)


def test_standard_error_is_in_parameter_unit_whatever_the_bounds():
    def compute_error(bounds):
        model = rk.expected_utility(utility=rk.define_utility(exponential, rho=bounds))
        precision = rk.audit(model, GAINS, {"rho": 0.02, "theta": 0.5}).precision
        return precision.loc["rho", "standard_error"]

    model = rk.expected_utility(utility=EXPONENTIAL)
    estimates = rk.recover(
        model, GAINS, {"rho": 0.02, "theta": 0.5}, 2000, seed=1, repeats=9
    ).estimates
    assert compute_error((0.0001, 0.1)) == pytest.approx(compute_error((-0.05, 0.1)))
    assert compute_error((0.0001, 0.1)) / 3 == pytest.approx(estimates["rho"].std(), rel=0.1)


@pytest.mark.parametrize("bounds", [(-0.05, 0.05), (-0.02, 0.04), (-0.05, 0.1), (0.0001, 0.1)])
def test_default_population_and_bounds_are_valid_values(bounds):
    model = rk.expected_utility(utility=rk.define_utility(exponential, rho=bounds))
    assert len(rk.simulate(model, GAINS, rk.plausible_people(model, 80, n=25))) == 25 * len(GAINS)
    link = model.specs["rho"].link
    on_bounds = {"rho": link.to_parameter(link.to_coordinate(bounds)), "theta": 0.1}
    assert np.isfinite(model.prob_b(GAINS, on_bounds)).all()


def test_certainty_equivalent_is_refused_where_utility_is_flat():
    model = rk.expected_utility(utility=EXPONENTIAL)
    expected = -np.log(np.exp([-16, -12]).mean()) / 0.02
    assert model.certainty_equivalent([800, 600], [0.5] * 2, {"rho": 0.02}) == pytest.approx(
        expected
    )
    with pytest.raises(ValueError, match="flat to rounding error"):
        model.certainty_equivalent([8000, 2000], [0.5, 0.5], {"rho": 0.02})


# Expressions of an input x and a parameter a, both positive, by the operation that they exercise.
EXPRESSIONS = {
    "add": lambda x, a: (a + x) + a,
    "subtract": lambda x, a: (x - a) * (3 - a),
    "multiply": lambda x, a: a * x * a,
    "divide": lambda x, a: x / a + a / x + a / (a + x),
    "negative": lambda x, a: -a * x,
    "positive": lambda x, a: +a * x,
    "power": lambda x, a: x**a + a**x + (x - a) ** 3 + a**-2 + np.maximum(x - 1, 0) ** a + a**0,
    "square": lambda x, a: np.square(x - a),
    "sqrt": lambda x, a: np.sqrt(a * x),
    "exp": lambda x, a: np.exp(a * x),
    "expm1": lambda x, a: np.expm1(a * x) + 1e9 * np.expm1(1e-9 * a * x),
    "log": lambda x, a: np.log(a * x),
    "log2": lambda x, a: np.log2(a * x),
    "log10": lambda x, a: np.log10(a * x),
    "log1p": lambda x, a: np.log1p(a * x) + 1e9 * np.log1p(1e-9 * a * x),
    "expit": lambda x, a: special.expit(a - x) + special.expit((a - x) * 2000),
    "logit": lambda x, a: special.logit(a * x / 5),
    "tanh": lambda x, a: np.tanh(a - x),
    "absolute": lambda x, a: abs(a - x),
    "minimum": lambda x, a: np.minimum(a, x),
    "maximum": lambda x, a: np.maximum(a, x),
    "clip": lambda x, a: np.clip(a * x, 0.5, 1) + np.clip(a, None, x) + np.clip(x, min=a),
    "where": lambda x, a: np.where(x > 1, np.log(x - 1) * a, a * x),
    "less": lambda x, a: a * (a < x),
    "greater": lambda x, a: a * (a > x),
    "less_equal": lambda x, a: a * (a <= x),
    "greater_equal": lambda x, a: a * (a >= x),
    "equal": lambda x, a: np.where(a * np.floor(x) == 0, a, x),
    "not_equal": lambda x, a: np.where(a * np.floor(x) != 0, a, x),
    "bitwise_and": lambda x, a: np.where((x > a) & (x < 2 * a), a, x),
    "bitwise_or": lambda x, a: np.where((x < a) | (x > 2), a, x),
    "invert": lambda x, a: np.where(~(x < a), a, x),
}


@pytest.mark.parametrize("operation", tracing._RULES)
def test_tape_matches_numpy_and_finite_differences(operation):
    function = EXPRESSIONS[operation]
    model = rk.expected_utility(utility=rk.define_utility(function, a=(0.1, 2)), fix={"theta": 1})
    x = np.linspace(0.01, 3, 75)  # more than two batches
    outcomes = np.stack([np.zeros_like(x), x], axis=1)[..., None]
    blocks = PairBlocks.from_arrays(outcomes, np.ones_like(outcomes))
    predictor = Predictor(model, Coordinates.from_names(["a"]), blocks)
    a = np.array([[0.3], [0.7], [1.1], [1.6]])
    with np.errstate(invalid="ignore"):
        np.testing.assert_allclose(
            predictor.predict(a).linear_predictor, function(x, a), 1e-10, 1e-12
        )
    likelihood = Likelihood(predictor, create_counts(1, np.zeros((1, len(x)))))
    evaluate = likelihood.create_evaluator()
    expected = (evaluate(a + 1e-6) - evaluate(a - 1e-6)) / 2e-6
    np.testing.assert_allclose(likelihood.evaluate_with_gradient(a)[1][:, 0], expected, 1e-6, 1e-6)


def create_tk_copy(lower):
    def tk(p, c):
        return p**c / (p**c + (1 - p) ** c) ** (1 / c)

    return rk.cpt(weighting=rk.define_weighting(tk, c=(lower, 2)))


def create_utility_model(function):
    return rk.cpt(utility=rk.define_utility(function, c=(0.5, 2)))


INVALID_MODELS = [
    (create_tk_copy(0.1), r"weighting function tk is not monotone with c=0.1: it gives .* but"),
    (create_utility_model(lambda x, c: x - c * x**2 / 300), "is not monotone with c="),
    (create_utility_model(lambda x, c: c * np.log(x)), "is not finite .* -inf for 0"),
    (create_utility_model(lambda x, c: c * x * np.sqrt(x + 1) / np.sqrt(50 - x)), "is not finite"),
    (create_utility_model(lambda x, c: -np.exp(-c * x)), "is not 0 at the reference point"),
    (create_utility_model(lambda x, c: 0 * c * x), "is not increasing"),
    (create_utility_model(lambda x, c: c * x / np.max(x)), "is not elementwise"),
    (create_utility_model(lambda x, c: x + ((x > c) + (x > 60))), "has other values when"),
    (rk.cpt(weighting=rk.define_weighting(lambda p, c: c * p, c=(0.5, 2))), "between 0 and 1"),
]
ENTRY_POINTS = {
    "simulate": lambda model, params: rk.simulate(model, PAIRS, params),
    "fit": lambda model, params: rk.fit(model, DATA),
    "fit_hierarchical": lambda model, params: rk.fit_hierarchical(model, DATA),
    "fit_posterior": lambda model, params: rk.fit_posterior(model, DATA),
    "recover": lambda model, params: rk.recover(model, PAIRS, params),
    "optimize_design": lambda model, params: rk.optimize_design(model, pool=PAIRS, n_pairs=10),
    "audit": lambda model, params: rk.audit(model, PAIRS),
    "calibrate": lambda model, params: rk.calibrate(model, PAIRS, params),
}


@pytest.mark.parametrize("entry_point", ENTRY_POINTS)
@pytest.mark.parametrize(("model", "message"), INVALID_MODELS, ids=lambda value: str(value)[:40])
def test_invalid_function_is_refused_with_reason(model, message, entry_point):
    with pytest.raises(ValueError, match=message):
        ENTRY_POINTS[entry_point](model, dict.fromkeys(model.parameters, 1.0))


def test_validity_depends_on_bounds_and_data():
    assert len(rk.fit(create_tk_copy(0.3), DATA).estimates) == len(POPULATION)
    quadratic = create_utility_model(lambda x, c: x - c * x**2 / 300)
    assert quadratic.utility([30], {"c": 1}) == pytest.approx([27])


def test_singular_parameter_value_is_refused():
    model = rk.expected_utility(utility=rk.define_utility(exponential, rho=(-0.05, 0.05)))
    assert np.isfinite(model.prob_b(GAINS, {"rho": -0.01, "theta": 0.1})).all()
    with pytest.raises(ValueError, match="not finite with rho=0"):
        model.prob_b(GAINS, {"rho": 0, "theta": 0.1})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rk.simulate(COPY, PAIRS, COPY_POPULATION.assign(c=4)), "between 0.05 and 3"),
        (lambda: rk.fit(COPY, DATA, {"c": (0.01, 1)}), "between 0.05 and 3"),
        (lambda: rk.fit_hierarchical(COPY, DATA, {"c": BUILT_IN.specs["gamma"].prior}), "leaves"),
        (lambda: rk.define_weighting(prelec), r"c=\(lower, upper\); got none"),
        (lambda: rk.define_weighting(prelec, c=(2, 1)), "bounds of c must be finite"),
        (lambda: rk.define_weighting(prelec, c=(0, np.inf)), "bounds of c must be finite"),
        (lambda: rk.define_weighting(prelec, c=(2, 3)), "default of c must be between 2 and 3"),
        (lambda: rk.define_utility(lambda x, a, b, c, d, e: x), "at most 4 parameters"),
        (lambda: rk.expected_utility("monetary", utility=EXPONENTIAL), "power utility only"),
        (
            lambda: rk.cpt(utility=rk.define_utility(lambda x, gamma: x**gamma, gamma=(0.1, 2))),
            "name gamma is already in use",
        ),
        (
            lambda: rk.expected_utility(utility=rk.define_utility(lambda x, lam: x, lam=(1, 2))),
            "name lam is already in use",
        ),
    ],
)
def test_invalid_value_error_names_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x, a: x * math.exp(a), "use NumPy, not the math module"),
        (lambda x, a: x if a == 1 else x**a, "branches on a parameter"),
        (lambda x, a: x**a if x > 0 else 0, "np.where instead of if"),
        (lambda x, a: (x - a).clip(0), "Use NumPy's elementwise functions"),
        (lambda x, a: np.sin(a * x), "applies sin to a parameter"),
        (lambda x, *a: x, "named argument"),
        ("x ** a", "must be callable"),
    ],
)
def test_unsupported_function_error_names_cause(function, message):
    with pytest.raises(TypeError, match=message):
        rk.define_utility(function, a=(0.1, 2))


@pytest.mark.parametrize("weighting", [prelec, EXPONENTIAL])
def test_undefined_weighting_error_names_remedy(weighting):
    with pytest.raises(TypeError, match="define_weighting"):
        rk.cpt(weighting=weighting)
