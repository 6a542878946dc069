"""Models of risky choice, assembled from components that own their parameters.

A model has a utility function, a probability weighting function, a standardization and a choice
rule. `prepare_model` validates it against pairs and parameter values, and `Predictor` evaluates it.
"""
