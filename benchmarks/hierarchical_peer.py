"""Hierarchical prospect theory in NumPyro: NUTS, non-centred, float32, one chain per process.

It shares no arithmetic with riskkit, so agreement between the two checks both. The likelihood has
four implementations, and each chain uses the one whose gradient is fastest on its data.
"""

import itertools
import time
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.special import ndtr
from numpyro.infer import NUTS

from riskkit.arrays import Floats
from riskkit.models.parameters import strip_unit
from riskkit.models.priors import Prior

type LogLikelihood = Callable[[Any], Any]

PARAMETERS = ("alpha", "beta", "gamma", "delta", "lam", "theta")
_SCAN_LENGTH = 50  # iterations in one compiled call
_TIMED_GRADIENT_COUNT = 40
_TIMING_POINT = (0.8, 0.9, 0.6, 0.7, 1.5, 0.2)
_MAX_TREE_DEPTHS = (8, 10)  # in warm-up, whose first trees would be needlessly deep, and after it
_MIN_PROBIT_VALUE = 1e-6  # a curvature that underflows to 0 gives a NaN weight
_INITIAL_POPULATION_SD = 0.5
_INITIAL_JITTER_SD = 0.3


class ValueTerms(NamedTuple):
    """B minus A is the sum over axis 0 of (intercept + slope * w(probability)) * v(amount).

    Shapes are (4, pairs, participants), or (4, pairs, 1) if all participants saw the same pairs.
    """

    amounts: Floats
    probabilities: Floats  # negative for a loss, like the amount
    intercepts: Floats
    slopes: Floats

    @classmethod
    def from_gambles(cls, x: Floats, p: Floats) -> ValueTerms:
        """Decompose two-outcome gambles of shape (participants, pairs, 2, 2)."""
        x = np.where(p > 0, x, 0)
        other_x = x[..., ::-1]
        is_second = np.array([False, True])
        # Of two outcomes of one sign, the less extreme has the decision weight 1 - w(other p).
        is_smaller = (abs(x) < abs(other_x)) | ((x == other_x) & is_second)
        is_residual = (x * other_x > 0) & is_smaller
        signs = np.array([[-1], [1]]) * np.sign(x)
        slopes = signs * np.where(is_residual, -1, p < 1)
        intercepts = signs * (is_residual | (p == 1))
        # Where a term does not depend on w or on v, 0.5 and 1 keep the logarithms finite.
        probabilities = np.where(is_residual, p[..., ::-1], p)
        probabilities = np.where(slopes == 0, 0.5, probabilities).round(12)
        amounts = np.where(x == 0, 1, x)
        fields = [amounts, np.where(x < 0, -probabilities, probabilities), intercepts, slopes]
        if (x == x[0]).all() and (p == p[0]).all():
            fields = [field[:1] for field in fields]
        return cls(*(field.reshape(-1, x.shape[1], 4).T for field in fields))


def _compute_utilities(amounts: Floats, alpha: Any, beta: Any, lam: Any) -> Any:
    is_loss = amounts < 0
    exponents = jnp.where(is_loss, beta, alpha)
    return jnp.where(is_loss, lam, 1) * jnp.exp(exponents * np.log(abs(amounts)))


def _compute_weights(probabilities: Floats, curvature: Any) -> Any:
    """The weighting function of Tversky and Kahneman (1992)."""
    log_power = curvature * np.log(abs(probabilities))
    log_complement_power = curvature * np.log1p(-abs(probabilities))
    log_denominator = jnp.log(jnp.exp(log_power) + jnp.exp(log_complement_power)) / curvature
    return jnp.exp(log_power - log_denominator)


def _create_lookup(keys: Floats, uses_tables: bool) -> tuple[Floats, Callable[[Any], Any]]:
    """Return the keys to evaluate, and a function that gathers their results for each term."""
    if not uses_tables:
        return keys, lambda values: values
    distinct_keys, rows = np.unique(keys, return_inverse=True)
    rows = rows.reshape(keys.shape)
    index = rows[..., 0] if keys.shape[-1] == 1 else (rows, np.arange(keys.shape[-1]))
    return distinct_keys[:, None], lambda values: values.at[index].get(mode="promise_in_bounds")


def create_log_likelihood(
    terms: ValueTerms, chose_b: Floats, uses_tables: bool, uses_custom_gradient: bool
) -> LogLikelihood:
    """Return a function of parameters (6, participants), for `chose_b` (pairs, participants)."""
    amounts, gather_utilities = _create_lookup(terms.amounts, uses_tables)
    probabilities, gather_weights = _create_lookup(terms.probabilities, uses_tables)
    choice_signs = 2.0 * chose_b - 1
    is_loss = terms.amounts < 0

    def compute_value(parameters: Any) -> Any:
        alpha, beta, gamma, delta, lam, theta = parameters
        curvatures = jnp.where(probabilities < 0, delta, gamma)
        utilities = gather_utilities(_compute_utilities(amounts, alpha, beta, lam))
        weights = gather_weights(_compute_weights(probabilities, curvatures))
        differences = sum((terms.intercepts + terms.slopes * weights) * utilities)
        return jax.nn.log_sigmoid(choice_signs * theta * differences).sum()

    def compute_value_and_gradient(parameters: Any) -> tuple[Any, Any]:
        """Forward mode avoids the scatter that reverse mode generates for a gather."""
        alpha, beta, gamma, delta, lam, theta = parameters
        curvatures = jnp.where(probabilities < 0, delta, gamma)
        utilities = _compute_utilities(amounts, alpha, beta, lam)
        weights, weight_derivatives = jax.jvp(
            partial(_compute_weights, probabilities), (curvatures,), (1 + 0 * curvatures,)
        )
        utilities, weights, weight_derivatives = jax.lax.optimization_barrier(
            (utilities, weights, weight_derivatives)
        )
        utilities = gather_utilities(utilities)
        weights = gather_weights(weights)
        weight_derivatives = gather_weights(weight_derivatives)
        term_values = (terms.intercepts + terms.slopes * weights) * utilities
        log_odds = choice_signs * theta * sum(term_values)
        odds = jnp.exp(-abs(log_odds))
        scores = choice_signs * theta * jnp.where(log_odds > 0, odds, 1) / (1 + odds)
        log_amounts = np.log(abs(terms.amounts))
        utility_factors = [
            log_amounts * ~is_loss,
            log_amounts * is_loss,
            1.0 * is_loss,
            np.ones(is_loss.shape),
        ]
        weight_factors = [terms.slopes * ~is_loss, terms.slopes * is_loss]
        d_alpha, d_beta, d_log_lam, d_log_theta = _sum_products(
            utility_factors, term_values, scores
        )
        d_gamma, d_delta = _sum_products(weight_factors, weight_derivatives * utilities, scores)
        log_likelihood = (jnp.minimum(log_odds, 0) - jnp.log(1 + odds)).sum()
        gradient = [d_alpha, d_beta, d_gamma, d_delta, d_log_lam / lam, d_log_theta / theta]
        return log_likelihood, jnp.stack(gradient)

    if not uses_custom_gradient:
        return compute_value
    function = jax.custom_vjp(compute_value)
    function.defvjp(compute_value_and_gradient, lambda gradient, cotangent: (cotangent * gradient,))
    return function


def _sum_products(factors: list[Floats], values: Any, scores: Any) -> Any:
    """Return, for each factor, factor * values * scores summed over terms and pairs."""
    if factors[0].shape[-1] == 1:
        products = (values * scores).reshape(-1, scores.shape[1])
        return np.reshape(factors, (len(factors), -1)) @ products
    return [(sum(factor * values) * scores).sum(axis=0) for factor in factors]


def select_fastest_likelihood(
    terms: ValueTerms, chose_b: Floats
) -> tuple[LogLikelihood, dict[str, float]]:
    """Return the fastest implementation, and each one's microseconds per gradient."""
    point = jnp.array(_TIMING_POINT)[:, None] * jnp.ones(chose_b.shape[1])
    functions = {}
    microseconds = {}
    gradients = []
    for uses_tables, uses_custom_gradient in itertools.product([True, False], repeat=2):
        lookup_label = "tables" if uses_tables else "no tables"
        gradient_label = "by hand" if uses_custom_gradient else "autodiff"
        name = f"{lookup_label}, {gradient_label}"
        functions[name] = create_log_likelihood(terms, chose_b, uses_tables, uses_custom_gradient)
        run_loop = partial(jax.jit(partial(_repeat_gradient, functions[name])), point)
        gradients.append(run_loop())
        # An incorrect gradient would only slow NUTS down, and bias the comparison without an error.
        np.testing.assert_allclose(gradients[-1], gradients[0], rtol=1e-2, atol=1e-2)
        timings = timeit.repeat(
            lambda run=run_loop: run().block_until_ready(), timer=time.process_time, number=1
        )
        microseconds[name] = min(timings) / _TIMED_GRADIENT_COUNT * 1e6
    return functions[min(microseconds, key=microseconds.__getitem__)], microseconds


def _repeat_gradient(log_likelihood: LogLikelihood, point: Any) -> Any:
    def evaluate_gradient(_: int, previous: Any) -> Any:
        # The negligible terms are data dependencies, so that the compiler eliminates nothing.
        value, gradient = jax.value_and_grad(log_likelihood)(point + 1e-20 * previous)
        return gradient + 1e-20 * value

    return jax.lax.fori_loop(0, _TIMED_GRADIENT_COUNT, evaluate_gradient, 0 * point)


class NonCentredPosterior:
    """The target density. Its state is only two arrays, which reduces NUTS's overhead per step."""

    def __init__(self, priors: dict[str, Prior], log_likelihood: LogLikelihood) -> None:
        names = [strip_unit(name) for name in priors]
        hyperpriors = [prior.mean for prior in priors.values()]
        hyperpriors += [prior.spread for prior in priors.values()]
        self.log_likelihood = log_likelihood
        self.parameter_count = len(names)
        # Without a prior, beta is tied to alpha.
        self.rows = np.array(
            [names.index(name if name in names else "alpha") for name in PARAMETERS]
        )
        self.a, self.b = np.array([(prior.a, prior.b) for prior in hyperpriors]).T
        self.is_uniform = np.array([prior.family == "uniform" for prior in hyperpriors])
        self.is_half_normal = np.array([prior.family == "half_normal" for prior in hyperpriors])
        self.is_probit = np.array([[prior.link.kind == "probit"] for prior in priors.values()])
        self.lower_bounds = np.array([[prior.link.lower] for prior in priors.values()])
        self.widths = np.array([[p.link.upper - p.link.lower] for p in priors.values()])

    def constrain_hyperparameters(self, unconstrained: Any) -> Any:
        bounded = self.a + (self.b - self.a) * jax.nn.sigmoid(unconstrained)
        unbounded = jnp.where(self.is_half_normal, jnp.exp(unconstrained), unconstrained)
        return jnp.where(self.is_uniform, bounded, unbounded)

    def compute_potential(self, state: dict[str, Any]) -> Any:
        unconstrained = state["hyperparameters"]
        z = state["z"]
        hyperparameters = self.constrain_hyperparameters(unconstrained)
        # Both log densities include the log Jacobian of the constraining transform.
        standardized = (hyperparameters - self.a) / self.b
        log_normal_density = self.is_half_normal * unconstrained - 0.5 * standardized**2
        log_uniform_density = -unconstrained - 2 * jax.nn.softplus(-unconstrained)
        log_prior = jnp.where(self.is_uniform, log_uniform_density, log_normal_density)
        means = hyperparameters[: self.parameter_count, None]
        sds = hyperparameters[self.parameter_count :, None]
        coordinates = means + sds * z
        probit_values = self.widths * jnp.maximum(ndtr(coordinates), _MIN_PROBIT_VALUE)
        values = jnp.where(self.is_probit, probit_values, jnp.exp(coordinates * ~self.is_probit))
        log_likelihood = self.log_likelihood((self.lower_bounds + values)[self.rows])
        return 0.5 * (z**2).sum() - log_prior.sum() - log_likelihood

    def draw_initial_state(
        self, participant_count: int, rng: np.random.Generator
    ) -> dict[str, Any]:
        """Start near the priors' central means and at moderate SDs, to shorten the warm-up."""
        sd_rows = slice(self.parameter_count, None)
        centre = np.where(self.is_uniform, 0, self.a)
        divisors = np.where(self.is_uniform, self.b - _INITIAL_POPULATION_SD, 1)
        centre[sd_rows] = np.log(_INITIAL_POPULATION_SD / divisors[sd_rows])
        hyperparameters = rng.normal(centre, _INITIAL_JITTER_SD)
        z = rng.normal(0, _INITIAL_JITTER_SD, (self.parameter_count, participant_count))
        return {"hyperparameters": jnp.array(hyperparameters), "z": jnp.array(z)}


class NutsChain:
    """One compiled chain. The outcomes `x` must be in the unit of the `priors`."""

    def __init__(
        self,
        x: Floats,
        p: Floats,
        chose_b: Floats,
        priors: dict[str, Prior],
        warmup_iterations: int,
        seed: int,
    ) -> None:
        terms = ValueTerms.from_gambles(x, p)
        log_likelihood, self.gradient_microseconds = select_fastest_likelihood(terms, chose_b.T)
        start_time = time.process_time()
        posterior = NonCentredPosterior(priors, log_likelihood)
        kernel = NUTS(
            potential_fn=posterior.compute_potential,
            dense_mass=[("hyperparameters",)],
            max_tree_depth=_MAX_TREE_DEPTHS,
        )
        initial_state = posterior.draw_initial_state(len(x), np.random.default_rng(seed))
        initialize_kernel = jax.jit(lambda key: kernel.init(key, warmup_iterations, initial_state))
        self.state = initialize_kernel(jax.random.key(seed))

        def draw_sample(state: Any, _: None) -> tuple[Any, Any]:
            state = kernel.sample(state, (), {})
            hyperparameters = posterior.constrain_hyperparameters(state.z["hyperparameters"])
            return state, jnp.hstack([hyperparameters, state.num_steps, state.diverging])

        run_scan = jax.jit(lambda state: jax.lax.scan(draw_sample, state, length=_SCAN_LENGTH))
        self.run_scan = run_scan.lower(self.state).compile()
        self.compile_seconds = time.process_time() - start_time

    def run_iterations(self, iteration_count: int) -> tuple[Floats, float]:
        """Return rows of (hyperparameters, leapfrog steps, divergence), and the CPU seconds."""
        start_time = time.process_time()
        batches = []
        for _ in range(iteration_count // _SCAN_LENGTH):
            self.state, batch = self.run_scan(self.state)
            batches.append(np.asarray(batch, float))
        return np.concatenate(batches), time.process_time() - start_time
