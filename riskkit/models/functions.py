"""What utility functions and probability weighting functions have in common."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from riskkit.kernels.layout import TAPE
from riskkit.models.parameters import ParameterSpec, SignedParameters
from riskkit.models.tracing import Dual


@dataclass(frozen=True, kw_only=True, repr=False)
class ParametricFunction:
    """A function with one set of parameters for gains and one for losses."""

    name: str
    title: str  # as it appears in a sentence
    latex: str = ""
    parameters: tuple[SignedParameters, ...]
    # formula(x, *parameters) in NumPy. Unless there is a kernel, it is traced and interpreted.
    formula: Callable[..., Any] | None = None
    kernel: int = TAPE
    is_user_defined: bool = False

    @property
    def specs(self) -> tuple[ParameterSpec, ...]:
        """Each parameter for gains, followed by its counterpart for losses."""
        return tuple(spec for pair in self.parameters for spec in pair)

    @property
    def ties(self) -> dict[str, str]:
        """The ties that give losses the same parameters as gains."""
        return {loss.name: gain.name for gain, loss in self.parameters}

    def get_specs(self, sign: int) -> list[ParameterSpec]:
        return [pair[sign] for pair in self.parameters]

    def evaluate(self, x: Any, *parameters: Any) -> Any:
        """Apply the formula to numbers, or to dual numbers as `parameters`. Arguments broadcast.

        A traced formula gets arrays of one shape that it may modify, so that it cannot change a
        caller's. Its floating-point warnings are suppressed: `prepare_model` checks its results.
        """
        if self.formula is None:
            raise NotImplementedError(f"{self.name} has only a kernel.")
        with np.errstate(all="ignore"):
            if self.kernel != TAPE:
                return self.formula(x, *parameters)
            if any(isinstance(parameter, Dual) for parameter in parameters):
                return self.formula(np.array(x, float, ndmin=1), *parameters)
            arguments = np.broadcast_arrays(x, *parameters)
            result = self.formula(*(np.array(argument, float).ravel() for argument in arguments))
        shape = arguments[0].shape
        return np.broadcast_to(result, math.prod(shape)).astype(float).reshape(shape)[()]

    def __repr__(self) -> str:
        names = ", ".join(gain.name for gain, _ in self.parameters)
        return f"{type(self).__name__}({self.name}: {names})"
