"""Elementary functions on lanes, named as in NumPy. numba's own exp and log do not vectorize."""

import math

from riskkit.kernels.jit import inline, inner
from riskkit.kernels.lanes import (
    LANES,
    Lanes,
    extract_lane,
    insert_lane,
    shift_exponent_to_low_bits,
    shift_low_bits_to_exponent,
    where,
)

_ROUNDING_SHIFT = 2.0**52 + 1023  # adding it rounds to an integer and applies the exponent bias
_LN2 = math.log(2)
_LN2_HIGH = 0.6931471803691238  # its product with an exponent is exact
_LN2_LOW = 1.9082149292705877e-10
_MIN_EXP_ARGUMENT = -708.0
_MAX_EXP_ARGUMENT = 709.0
_SMALLEST_SUBNORMAL = 5e-324
_SQRT2 = math.sqrt(2)
_LOG_SQRT_2PI = math.log(2 * math.pi) / 2


@inline
def maximum(x: Lanes, lower: Lanes) -> Lanes:
    """Return the larger argument. NaN in `x` propagates."""
    return where(lower > x, lower, x)


@inline
def minimum(x: Lanes, upper: Lanes) -> Lanes:
    """Return the smaller argument. NaN in `x` propagates."""
    return where(upper < x, upper, x)


@inline
def exp(x: Lanes) -> Lanes:
    """Return exp(x) to a few ulp, with `x` clipped to [-708, 709].

    Range reduction follows Cody and Waite (1980); the Taylor series is in Estrin's scheme.
    """
    x = where(x < _MIN_EXP_ARGUMENT, _MIN_EXP_ARGUMENT, x)
    x = where(x > _MAX_EXP_ARGUMENT, _MAX_EXP_ARGUMENT, x)
    shifted = x * (1 / _LN2) + _ROUNDING_SHIFT
    exponent = shifted - _ROUNDING_SHIFT
    r = x - exponent * _LN2_HIGH - exponent * _LN2_LOW
    r2 = r * r
    r4 = r2 * r2
    low = (1.0 + r) + r2 * (0.5 + r * (1 / 6))
    middle = (1 / 24 + r * (1 / 120)) + r2 * (1 / 720 + r * (1 / 5040))
    high = (1 / 40320 + r * (1 / 362880)) + r2 * (1 / 3628800 + r * (1 / 39916800))
    series = low + r4 * (middle + r4 * (high + r4 * (1 / 479001600)))
    return series * shift_low_bits_to_exponent(shifted)


@inline
def log(x: Lanes) -> Lanes:
    """Return log(x) for positive, finite `x`, by the series of 2 artanh(r). 0 gives about -709."""
    shifted = shift_exponent_to_low_bits(x * _SQRT2)
    nearest_power_of_two = shift_low_bits_to_exponent(shifted)
    r = (x - nearest_power_of_two) / (x + nearest_power_of_two + _SMALLEST_SUBNORMAL)
    r2 = r * r
    r4 = r2 * r2
    even = 2.0 + r4 * (2 / 5 + r4 * (2 / 9 + r4 * (2 / 13 + r4 * (2 / 17))))
    odd = 2 / 3 + r4 * (2 / 7 + r4 * (2 / 11 + r4 * (2 / 15 + r4 * (2 / 19))))
    return (shifted - _ROUNDING_SHIFT) * _LN2 + r * (even + r2 * odd)


@inner
def normal_cdf(x: Lanes) -> Lanes:
    result = x
    for lane in range(LANES):
        probability = 0.5 * math.erfc(-extract_lane(x, lane) / _SQRT2)
        result = insert_lane(result, probability, lane)
    return result


@inline
def normal_logpdf(x: Lanes) -> Lanes:
    return -0.5 * x * x - _LOG_SQRT_2PI
