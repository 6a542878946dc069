"""A check that the functions which take parameter values accept a fit's table."""

import numpy as np

import riskkit as rk


def assert_equivalent_parameters(model, pairs, table, expected_table):
    def compute_power(params):
        result = rk.power(model, pairs, params, {"alpha": 0.1}, 10, n_sims=100, seed=1)
        return result.curve.select_dtypes(float)

    def compute_results(params):
        return [
            model.prob_b(pairs, params),
            rk.simulate(model, pairs, params, seed=1).chose_b,
            rk.recover(model, pairs, params, n_sims=6, seed=1).estimates.select_dtypes(float),
            rk.audit(model, pairs, params).precision.select_dtypes(float),
            compute_power(params),
        ]

    for actual, expected in zip(*map(compute_results, (table, expected_table)), strict=True):
        np.testing.assert_allclose(actual, expected)
