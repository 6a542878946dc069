"""Two baseline optimizers for recovery: the first paper's Nelder-Mead, and Fisher scoring in JAX.

Both take outcomes `x` and probabilities `p` of shape (sets, pairs, 2, 2), with one set or one for
each simulation, and `chose_b` of shape (simulations, pairs). Both return maximum log-likelihoods.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from scipy.optimize import minimize

from riskkit.arrays import Floats
from riskkit.parallel import get_thread_count

jax.config.update("jax_enable_x64", True)

type Bounds = dict[str, tuple[float, float]]

_BATCH_SIZE = 500  # simulations; small enough for the CPU cache
_SHARED_GRID_SIZE = 24  # per axis, when all simulations have the same pairs
_INDIVIDUAL_GRID_SIZE = 3
_GRID_SKEW = 1.5  # concentrates the grid near alpha's lower bound
_LOG_ZERO = -1e6  # finite, so that derivatives are finite
_RIDGE = 1e-9
_BOUND_OVERSHOOT = 1e-9  # of a step's length, so that a truncated step reaches its bound
_BACKTRACKING_FACTOR = 0.4


def _compute_value_differences(
    xp: Any, standardization: str | None, utilities: Any, p: Any, alpha: Any
) -> Any:
    """Return B minus A for arrays of shape (gamble, outcome, pairs), in the array module `xp`."""
    values = p[:, 0] * utilities[:, 0] + p[:, 1] * utilities[:, 1]
    if standardization == "monetary":
        values = xp.exp(xp.log(values) / alpha)
    differences = values[1] - values[0]
    if standardization == "utility":
        return differences / (values.max() - values.min())
    if standardization == "variance":
        variances = p[:, 0] * p[:, 1] * (utilities[:, 0] - utilities[:, 1]) ** 2
        return differences / xp.sqrt(variances[0] + variances[1])
    return differences


def _prepare_pairs(standardization: str | None, x: Floats, p: Floats) -> tuple[Floats, Floats]:
    """Apply the outcome standardization, if selected, and make the pairs the last axis."""
    if standardization == "outcome":
        x = (x - x.min((1, 2, 3), keepdims=True)) / np.ptp(x, (1, 2, 3), keepdims=True)
    return np.moveaxis(x, 1, 3).copy(), np.moveaxis(p, 1, 3).copy()


def fit_with_nelder_mead(
    standardization: str | None,
    x: Floats,
    p: Floats,
    chose_b: Floats,
    bounds: Bounds,
    start: Floats,
) -> Floats:
    """Run SciPy's Nelder-Mead, with its default settings, on each simulation in turn."""

    def compute_loss(point: Floats, x: Floats, p: Floats, signs: Floats) -> float:
        alpha = point[0]
        theta = point[1]
        differences = _compute_value_differences(np, standardization, x**alpha, p, alpha)
        return np.logaddexp(0, theta * signs * differences).sum()

    x, p = _prepare_pairs(standardization, x, p)
    options: dict[str, Any] = {"method": "Nelder-Mead", "bounds": list(bounds.values())}
    log_likelihoods = []
    for index, choices in enumerate(chose_b):
        set_index = index % len(x)
        arguments = (x[set_index], p[set_index], 1 - 2 * choices)
        log_likelihoods.append(-minimize(compute_loss, start, arguments, **options).fun)
    return np.array(log_likelihoods)


def fit_with_jax(
    standardization: str | None,
    x: Floats,
    p: Floats,
    chose_b: Floats,
    bounds: Bounds,
    step_count: int,
) -> Floats:
    """Run compiled, vectorized Fisher scoring from the best point of a grid, on every core."""
    x, p = _prepare_pairs(standardization, x, p)
    log_x = np.where(x > 0, np.log(np.maximum(x, 1e-300)), _LOG_ZERO)
    box = np.array([bounds["alpha"], np.log(bounds["theta"])])

    def fit_rows(first_row: int) -> Floats:
        rows = slice(first_row, first_row + _BATCH_SIZE)
        sets = rows if len(x) > 1 else slice(1)
        maxima = _fit_batch(standardization, log_x[sets], p[sets], chose_b[rows], box, step_count)
        return np.asarray(maxima)

    with ThreadPoolExecutor(get_thread_count()) as executor:
        return np.concatenate(list(executor.map(fit_rows, range(0, len(chose_b), _BATCH_SIZE))))


@partial(jax.jit, static_argnums=0)
def _fit_batch(
    standardization: str | None, log_x: Any, p: Any, chose_b: Any, box: Any, step_count: int
) -> Any:
    def compute_differences(alpha: Any, log_x: Any, p: Any) -> Any:
        return _compute_value_differences(jnp, standardization, jnp.exp(alpha * log_x), p, alpha)

    def search_grid(log_x: Any, p: Any, chose_b: Any, size: int) -> Any:
        """Scale the thetas to each alpha's differences, and score all in one matrix product."""
        fractions = jnp.linspace(0.05, 0.95, size) ** _GRID_SKEW
        alphas = box[0, 0] + (box[0, 1] - box[0, 0]) * fractions
        differences = jax.vmap(compute_differences, (0, None, None))(alphas, log_x, p)
        log_scales = jnp.log(jnp.abs(differences).mean(axis=1, keepdims=True))
        log_thetas = jnp.clip(jnp.linspace(0, 2, size) - log_scales, *box[1])
        log_odds = (jnp.exp(log_thetas)[..., None] * differences[:, None]).reshape(size**2, -1)
        log_likelihoods = chose_b @ log_odds.T - jax.nn.softplus(log_odds).sum(axis=1)
        best = log_likelihoods.argmax(axis=-1)
        return jnp.stack([alphas[best // size], log_thetas.ravel()[best]], axis=-1)

    def maximize_locally(start: Any, log_x: Any, p: Any, chose_b: Any) -> Any:
        function = partial(compute_differences, log_x=log_x, p=p)
        return _run_fisher_scoring(function, start, chose_b, box, step_count)

    if len(log_x) == 1:
        starts = search_grid(log_x[0], p[0], chose_b, _SHARED_GRID_SIZE)
        return jax.vmap(maximize_locally, (0, None, None, 0))(starts, log_x[0], p[0], chose_b)
    starts = jax.vmap(partial(search_grid, size=_INDIVIDUAL_GRID_SIZE))(log_x, p, chose_b)
    return jax.vmap(maximize_locally)(starts, log_x, p, chose_b)


def _run_fisher_scoring(
    compute_differences: Callable[[Any], Any], start: Any, chose_b: Any, box: Any, step_count: int
) -> Any:
    """Maximize over (alpha, log theta), and backtrack after a step that does not improve."""

    def take_step(_: int, state: tuple[Any, ...]) -> tuple[Any, ...]:
        best_point, max_log_likelihood, step = state
        point = jnp.clip(best_point + step, box[:, 0], box[:, 1])
        differences, derivatives = jax.jvp(compute_differences, (point[0],), (1.0,))
        theta = jnp.exp(point[1])
        log_odds = theta * differences
        odds = jnp.exp(-jnp.abs(log_odds))
        modal_probabilities = 1 / (1 + odds)
        log_likelihood = (chose_b * log_odds - jnp.maximum(log_odds, 0)).sum()
        log_likelihood += jnp.log(modal_probabilities.prod())
        prob_b = jnp.where(log_odds > 0, modal_probabilities, 1 - modal_probabilities)
        variances = odds * modal_probabilities**2
        # The derivative of the log-odds by log theta is the log-odds itself.
        full_step, diagonal_step = _solve_scoring_steps(
            theta * derivatives, log_odds, chose_b - prob_b, variances
        )
        next_step = _constrain_step(point, full_step, diagonal_step, box)
        is_better = log_likelihood > max_log_likelihood
        return (
            jnp.where(is_better, point, best_point),
            jnp.fmax(log_likelihood, max_log_likelihood),
            jnp.where(is_better, next_step, _BACKTRACKING_FACTOR * step),
        )

    initial_state = (start, -jnp.inf, jnp.zeros(2))
    _, max_log_likelihood, _ = jax.lax.fori_loop(0, step_count, take_step, initial_state)
    return max_log_likelihood


def _solve_scoring_steps(
    alpha_slopes: Any, theta_slopes: Any, residuals: Any, variances: Any
) -> tuple[Any, Any]:
    """Return the steps under the full Fisher information matrix and under its diagonal."""
    alpha_score = (residuals * alpha_slopes).sum()
    theta_score = (residuals * theta_slopes).sum()
    alpha_information = (variances * alpha_slopes**2).sum() + _RIDGE
    theta_information = (variances * theta_slopes**2).sum() + _RIDGE
    cross_information = (variances * alpha_slopes * theta_slopes).sum()
    determinant = alpha_information * theta_information - cross_information * cross_information
    numerators = [
        theta_information * alpha_score - cross_information * theta_score,
        alpha_information * theta_score - cross_information * alpha_score,
    ]
    diagonal_step = jnp.stack([alpha_score / alpha_information, theta_score / theta_information])
    return jnp.stack(numerators) / determinant, diagonal_step


def _constrain_step(point: Any, full_step: Any, diagonal_step: Any, box: Any) -> Any:
    """Use the diagonal step if a bound is active, and truncate the step at the box."""
    lower = box[:, 0]
    upper = box[:, 1]
    is_active = ((point <= lower) & (full_step < 0)) | ((point >= upper) & (full_step > 0))
    step = jnp.where(is_active.any(), diagonal_step, full_step)
    distances = jnp.where(step > 0, upper, lower) - point
    step = jnp.where(distances == 0, 0, step)
    max_fractions = jnp.where(step == 0, 1, jnp.abs(distances / step) + _BOUND_OVERSHOOT)
    return step * jnp.minimum(1, max_fractions.min())
