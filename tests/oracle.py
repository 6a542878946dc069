"""A slow, direct NumPy implementation of the models: the reference for the kernels.

Every built-in component has an entry here. A function takes its parameters in the model's order.
"""

import numpy as np
from scipy import optimize, special

UTILITIES = {
    "power": lambda x, alpha: x**alpha,
}
WEIGHTS = {
    "linear": lambda p: p,
    "tk": lambda p, c: p**c / (p**c + (1 - p) ** c) ** (1 / c),
    "prelec": lambda p, c: np.exp(-((-np.log(p)) ** c)),
    "prelec2": lambda p, c, eta: np.exp(-eta * (-np.log(p)) ** c),
    "log_odds": lambda p, c, eta: eta * p**c / (eta * p**c + (1 - p) ** c),
    "power": lambda p, c: p**c,
}
LOG_CDFS = {"logit": special.log_expit, "probit": special.log_ndtr}


def complete_params(model, params):
    values = {"lam": 1.0, "lapse": 0.0, "bias": 0.0} | dict(model.fixed) | params
    return values | {name: values[source] for name, source in model.tied.items()}


def evaluate_function(component, formulas, argument, is_loss, values):
    formula = component.formula if component.is_user_defined else formulas[component.name]
    return formula(argument, *(values[pair[is_loss].name] for pair in component.parameters))


def compute_utility(model, amount, values):
    is_loss = bool(amount < 0)
    utility = evaluate_function(model.components.utility, UTILITIES, abs(amount), is_loss, values)
    return -values["lam"] * utility if is_loss else utility


def compute_value(model, x, p, params):
    values = complete_params(model, params)

    def compute_weight(probability, is_loss):
        if probability < 1e-13 or probability > 1 - 1e-13:
            return round(probability)
        return evaluate_function(model.components.weighting, WEIGHTS, probability, is_loss, values)

    total = 0.0
    for is_loss, order in ((False, np.argsort(-x)), (True, np.argsort(x))):
        cumulative = 0.0
        for k in order:
            if x[k] != 0 and (x[k] < 0) == is_loss:
                upper = compute_weight(cumulative + p[k], is_loss)
                lower = compute_weight(cumulative, is_loss)
                total += (upper - lower) * compute_utility(model, x[k], values)
                cumulative += p[k] if model.rank_dependent else 0
    return total


def compute_pair_values(model, x, p, params):
    return np.array(
        [[compute_value(model, x[i, s], p[i, s], params) for s in (0, 1)] for i in range(len(x))]
    )


def compute_plain_differences(model, x, p, params):
    return np.diff(compute_pair_values(model, x, p, params))[:, 0]


def compute_utility_standardized(model, x, p, params):
    values = compute_pair_values(model, x, p, params)
    return np.diff(values)[:, 0] / np.ptp(values)


def compute_outcome_standardized(model, x, p, params):
    rescaled = np.maximum(x - x[p > 0].min(), 0) / np.ptp(x[p > 0])
    return compute_plain_differences(model, rescaled, p, params)


def compute_monetary_standardized(model, x, p, params):
    exponent = complete_params(model, params)["alpha"]
    return np.diff(compute_pair_values(model, x, p, params) ** (1 / exponent))[:, 0]


def compute_variance_standardized(model, x, p, params):
    values = complete_params(model, params)
    means = compute_pair_values(model, x, p, params)
    utilities = np.reshape([compute_utility(model, amount, values) for amount in x.flat], x.shape)
    sd = np.sqrt((p * (utilities - means[..., None]) ** 2).sum(axis=(1, 2)))
    difference = np.diff(means)[:, 0]
    are_sure = sd < 1e-9
    return np.where(are_sure, 2 * np.sign(difference), difference / (sd + are_sure))


STANDARDIZED_DIFFERENCES = {
    None: compute_plain_differences,
    "utility": compute_utility_standardized,
    "outcome": compute_outcome_standardized,
    "monetary": compute_monetary_standardized,
    "variance": compute_variance_standardized,
}


def compute_linear_predictors(model, pairs, params):
    values = complete_params(model, params)
    compute_differences = STANDARDIZED_DIFFERENCES[model.standardization]
    differences = compute_differences(model, pairs.outcomes, pairs.probabilities, params)
    return values["theta"] * differences + values["bias"]


def compute_log_probabilities(model, pairs, params):
    """Return the log probabilities of choosing B, and of choosing A."""
    predictor = compute_linear_predictors(model, pairs, params)
    lapse = complete_params(model, params)["lapse"]
    log_guess = np.log(lapse / 2) if lapse else -np.inf
    return [
        np.logaddexp(log_guess, np.log1p(-lapse) + LOG_CDFS[model.rule](z))
        for z in (predictor, -predictor)
    ]


def convert_from_stake(model, params, stake):
    """Return the free parameters in the unit of the amounts, from `*_at_stake` where given."""
    values = {name: params[name] for name in model.parameters if name in params}
    unweighted = complete_params(model, values | {"lam": 1.0})
    gain = compute_utility(model, stake, unweighted)
    if "lam_at_stake" in params:
        values["lam"] = -params["lam_at_stake"] * gain / compute_utility(model, -stake, unweighted)
    if "theta_at_stake" in params:
        values["theta"] = params["theta_at_stake"] / gain
    return values


def compute_ratios(model, params, stake):
    """Return both ratios at `stake`, by root finding."""
    values = convert_from_stake(model, params, stake)

    def evaluate_gamble(first, second, probability=0.5):
        probabilities = np.array([probability, 1 - probability])
        return compute_value(model, stake * np.array([first, second]), probabilities, values)

    def find_root(function):
        lower, upper = 1e-9, 1e6
        return optimize.brentq(function, lower, upper) if function(upper) > 0 else np.inf

    equivalent = find_root(lambda x: evaluate_gamble(x, 0, 1.0) - evaluate_gamble(1, 0))
    return {
        "indifference_ratio": find_root(lambda x: evaluate_gamble(x, -1)),
        "certainty_equivalent_ratio": equivalent / 0.5,
    }
