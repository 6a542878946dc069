import numba
import numpy as np

from riskkit.kernels.algebra import invert_cholesky
from riskkit.kernels.elementary import exp, log
from riskkit.kernels.lanes import view


@numba.njit
def apply_exp_and_log(exponents, powers):
    for i in range(len(exponents)):
        view(exponents)[i] = exp(view(exponents)[i])
        view(powers)[i] = log(view(powers)[i])


def test_exp_and_log_match_numpy_over_full_range():
    x = np.random.default_rng(1).uniform(-1, 1, (5000, 4)) * [1e-6, 1, 30, 700]
    x[0] = np.nan
    exponents = x.copy()
    powers = np.exp(x)
    apply_exp_and_log(exponents, powers)
    np.testing.assert_allclose(exponents, np.exp(x), rtol=2e-15)
    np.testing.assert_allclose(powers, np.log(np.exp(x)), rtol=2e-15)


def test_invert_cholesky_matches_numpy_in_every_lane():
    factors = np.random.default_rng(1).normal(size=(4, 6, 9))
    matrices = factors @ factors.transpose(0, 2, 1)
    in_lanes = np.ascontiguousarray(matrices.transpose(1, 2, 0))
    numba.njit(lambda a: invert_cholesky(view(a), 6))(in_lanes)
    expected = np.linalg.inv(np.linalg.cholesky(matrices))
    np.testing.assert_allclose(np.tril(in_lanes.transpose(2, 0, 1)), expected, atol=1e-12)
