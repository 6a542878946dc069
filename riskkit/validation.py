"""Argument validation that several packages share."""

import math
from collections.abc import Collection, Mapping
from numbers import Real
from typing import Any


def validate_integer(name: str, value: Any, minimum: int = 1, maximum: int | None = None) -> int:
    """Return `value` as an int, or raise a ValueError that names it. 1e4 is accepted."""
    is_integer = is_finite_number(value) and value % 1 == 0
    if is_integer and minimum <= value and (maximum is None or value <= maximum):
        return int(value)
    expected = f"of at least {minimum:,}" if maximum is None else f"from {minimum:,} to {maximum:,}"
    raise ValueError(f"{name} must be an integer {expected}; got {value!r}.")


def is_finite_number(value: Any) -> bool:
    """Return whether `value` is a finite real number, and not a bool."""
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    return is_number and bool(abs(value) < math.inf)


def validate_product(counts: Mapping[str, int], limit: int) -> None:
    """Raise ValueError if the product of `counts`, which sizes an allocation, exceeds `limit`."""
    if math.prod(counts.values()) > limit:
        names = " * ".join(counts)
        values = " * ".join(f"{count:,}" for count in counts.values())
        raise ValueError(f"{names} must be at most {limit:,}; got {values}.")


def validate_type(name: str, value: Any, expected_type: type, source: str) -> None:
    """Raise TypeError unless `value` is an `expected_type`, which `source` creates."""
    if not isinstance(value, expected_type):
        raise TypeError(
            f"{name} must be a {expected_type.__name__}, not {type(value).__name__}; see {source}."
        )


def validate_option(name: str, value: object, options: Collection[object]) -> None:
    """Raise ValueError unless `value` is one of `options`."""
    if value not in list(options):
        raise ValueError(f"Unknown {name} {value!r}; choose from {', '.join(map(repr, options))}.")
