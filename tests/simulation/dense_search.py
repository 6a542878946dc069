"""A grid search for expected utility's maximum log-likelihood that uses no code of riskkit.

Outcomes `x` and probabilities `p` have shape (sets, pairs, 2, 2), with one set or one for each
simulation. `chose_b` has shape (simulations, pairs).
"""

import numpy as np
from scipy.special import expit, log_expit

_INITIAL_GRID_SIZE = 100
_REFINED_GRID_SIZE = 11
_GRID_COUNT = 4
_GRID_SKEW = 1.5  # concentrates the initial grid near alpha's lower bound
_MAX_NEWTON_STEPS = 40


def compute_value_differences(standardization, x, p, alphas):
    """Return B minus A, of shape (simulations, grid, pairs), for `alphas` (simulations, grid)."""
    x = x[:, None]
    p = p[:, None]
    alphas = alphas[..., None, None]
    if standardization == "outcome":
        min_outcome = np.where(p > 0, x, np.inf).min(axis=(2, 3, 4), keepdims=True)
        max_outcome = np.where(p > 0, x, 0).max(axis=(2, 3, 4), keepdims=True)
        x = np.maximum(x - min_outcome, 0) / (max_outcome - min_outcome)
    utilities = x ** alphas[..., None]
    values = p[..., 0] * utilities[..., 0] + p[..., 1] * utilities[..., 1]
    if standardization == "utility":
        values = values / np.ptp(values, axis=(2, 3), keepdims=True)
    if standardization == "monetary":
        values = values ** (1 / alphas)
    differences = values[..., 1] - values[..., 0]
    if standardization == "variance":
        variances = p[..., 0] * p[..., 1] * (utilities[..., 0] - utilities[..., 1]) ** 2
        differences /= np.sqrt(variances[..., 0] + variances[..., 1])
    return differences


def compute_profile_log_likelihoods(differences, repeats, chose_b, theta_bounds):
    """Maximize the log-likelihood, which is concave in theta, by Newton's method from below."""
    theta = np.full((*differences.shape[:-1], 1), float(theta_bounds[0]))
    for _ in range(_MAX_NEWTON_STEPS):
        prob_b = expit(theta * differences)
        score = ((chose_b - repeats * prob_b) * differences).sum(axis=-1, keepdims=True)
        information = (repeats * prob_b * (1 - prob_b) * differences**2).sum(axis=-1, keepdims=True)
        previous_theta = theta
        theta = np.clip(theta + score / (information + 1e-300), *theta_bounds)
        if np.allclose(theta, previous_theta, rtol=1e-5, atol=0):
            break
    log_odds = theta * differences
    return (repeats * log_expit(log_odds) - (repeats - chose_b) * log_odds).sum(axis=-1)


def maximize_log_likelihood(standardization, x, p, repeats, chose_b, bounds):
    """Return each simulation's maximum of the profile likelihood, on refined grids of alpha."""
    lower, upper = bounds["alpha"]
    grid = lower + (upper - lower) * np.linspace(0, 1, _INITIAL_GRID_SIZE) ** _GRID_SKEW
    alphas = np.tile(grid, (len(chose_b), 1))
    for _ in range(_GRID_COUNT):
        differences = compute_value_differences(standardization, x, p, alphas)
        log_likelihoods = compute_profile_log_likelihoods(
            differences, repeats, chose_b[:, None], bounds["theta"]
        )
        best_indices = log_likelihoods.argmax(axis=1, keepdims=True)
        bracket_indices = np.clip(best_indices + np.array([-1, 1]), 0, alphas.shape[1] - 1)
        brackets = np.take_along_axis(alphas, bracket_indices, axis=1)
        alphas = np.linspace(*brackets.T, _REFINED_GRID_SIZE, axis=1)
    return log_likelihoods.max(axis=1)
