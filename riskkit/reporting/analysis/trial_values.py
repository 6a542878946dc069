"""Trial-level subjective values and choice probabilities, for use as regressors."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from riskkit.arrays import Floats, Ints
from riskkit.data.choices import Choices
from riskkit.data.gambles import ChoiceSet
from riskkit.likelihood.binary import TrialLikelihood
from riskkit.likelihood.flags import Flag
from riskkit.likelihood.trials import AggregatedTrials
from riskkit.mle.fitting import Fit
from riskkit.models.coordinates import Coordinates
from riskkit.models.model import Model, pair_with_zero, remove_response_model
from riskkit.posterior.results import Posterior
from riskkit.readers.table import deduplicate_names
from riskkit.reporting.analysis.fits import get_unit_free_estimates


def compute_trial_values(choices: Choices, fit: Fit, posterior: Posterior | None) -> pd.DataFrame:
    """Return the trials with each gamble's subjective value and the probability of choosing B.

    The `ml_` columns use the participant's maximum-likelihood estimates. The `shrunken_` columns
    use the participant's posterior medians, including the effects that apply to the trial.
    """
    predictions = _predict_from_fit(choices, fit).add_prefix("ml_")
    if posterior is not None:
        shrunken = _predict_from_posterior(choices, posterior).add_prefix("shrunken_")
        predictions = predictions.join(shrunken)
    trials = choices.to_frame()
    names = deduplicate_names(list(predictions.columns), list(trials.columns))
    return trials.join(predictions.set_axis(names, axis=1))


def _predict_from_fit(choices: Choices, fit: Fit) -> pd.DataFrame:
    estimates = get_unit_free_estimates(fit)
    parameters = _fill_unidentified(fit.model, estimates)
    predictions = _predict_trials(fit.model, choices, choices.person_index, parameters)
    lacks_estimate = fit.participant_flags[Flag.SEPARATED] | estimates.isna().all(axis=1)
    predictions[lacks_estimate.to_numpy()[choices.person_index]] = np.nan
    return predictions


def _fill_unidentified(model: Model, estimates: pd.DataFrame) -> dict[str, Floats]:
    """Replace each missing estimate by the value that the participant's fit implied for it."""
    estimates = estimates.copy()
    for gain, loss in model.components.utility.parameters:
        if gain.name in estimates and loss.name in estimates:  # tied if a participant saw no gains
            estimates[gain.name] = estimates[gain.name].fillna(estimates[loss.name])
    return {
        name: estimates[name].fillna(model.get_spec(name).neutral).to_numpy()
        for name in estimates.columns
    }


def _predict_from_posterior(choices: Choices, posterior: Posterior) -> pd.DataFrame:
    medians = np.median(posterior.person_draws, axis=(0, 1))
    design = posterior.design
    parameters = posterior.coordinates.decode(design.compute_stratum_points(medians))
    return _predict_trials(
        posterior.model, choices, design.trial_strata, parameters, design.stratum_stakes
    )


def _predict_trials(
    model: Model,
    choices: Choices,
    trial_strata: Ints,
    parameters: Mapping[str, Floats],
    stakes: Floats | None = None,
) -> pd.DataFrame:
    """Return value_a, value_b and p_b.

    `trial_strata` gives each trial's row of `parameters`, and of the typical `stakes`.
    """

    def evaluate_model(
        model: Model, pairs: ChoiceSet, parameters: Mapping[str, Floats]
    ) -> tuple[Floats, Floats]:
        trials = AggregatedTrials.from_arrays(
            pairs, choices.pair_index, choices.chose_b, trial_strata, stakes
        )
        coordinates = Coordinates.from_names(parameters)
        points = coordinates.encode(parameters)[None]
        prediction = TrialLikelihood(model, coordinates, trials).predict_trials(points)
        return prediction.linear_predictor[0], prediction.log_b[0]

    # Without a response model, the linear predictor of a gamble against zero is the gamble's value.
    value_model, preference_parameters = remove_response_model(model, parameters)
    columns = {}
    for gamble_index, name in enumerate(("value_a", "value_b")):
        outcomes = choices.pairs.outcomes[:, gamble_index]
        probabilities = choices.pairs.probabilities[:, gamble_index]
        pairs = pair_with_zero(outcomes, probabilities)
        columns[name], _ = evaluate_model(value_model, pairs, preference_parameters)
    _, log_p_b = evaluate_model(model, choices.pairs, parameters)
    columns["p_b"] = np.exp(log_p_b)
    return pd.DataFrame(columns)
