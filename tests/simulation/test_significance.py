import numpy as np
import pytest

from riskkit.simulation.significance import TESTS
from tests.simulation.studies import SCIPY_TESTS


@pytest.mark.parametrize(("sample_size", "has_ties"), [(12, False), (70, True)])
@pytest.mark.parametrize(("design", "test"), TESTS)
def test_p_values_match_scipy(design, test, sample_size, has_ties):
    samples = np.random.default_rng(0).normal(size=(2, 5, sample_size)) * [[[1]], [[3]]]
    if has_ties:
        samples = samples.round()  # also gives differences of zero
    first, second = samples
    first[0, :2] = np.nan
    inputs = [first - second] if design == "within" else [first, second]
    _, p_values = TESTS[design, test].run(inputs)
    expected = SCIPY_TESTS[design, test](first, second, axis=1, nan_policy="omit").pvalue
    np.testing.assert_allclose(np.minimum(p_values, 1), expected)
