import pytest

from riskkit.simulation.sizing import find_minimum_size


@pytest.mark.parametrize("expected", [3, 4, 17, 1000, 5000])
@pytest.mark.parametrize("guess", [1, 60, 1e9])
def test_minimum_size_is_found_within_tolerance(expected, guess):
    actual = find_minimum_size(lambda size: (expected / size) ** 0.3, guess, 3, 5000)
    assert expected <= actual <= 1.03 * expected


@pytest.mark.parametrize("guess", [1, 60, 1e9])
def test_minimum_size_is_none_if_no_size_suffices(guess):
    assert find_minimum_size(lambda size: 1.5, guess, 3, 5000) is None
