"""The `parameters` argument of the plots."""

from collections.abc import Collection, Sequence

ParameterNames = str | Sequence[str] | None


def select_parameters(
    requested: ParameterNames, available: Collection[str], default: Collection[str]
) -> list[str]:
    """Return `requested`, or `default` if it is empty. Raise ValueError for an unavailable name."""
    names = [requested] if isinstance(requested, str) else list(requested or default)
    for name in names:
        if name not in available:
            raise ValueError(f"Unknown parameter {name!r}; choose from {', '.join(available)}.")
    return names
