"""From a model and choices to log-likelihoods, derivatives, pointwise values and simulations."""
