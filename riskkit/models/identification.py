"""Which parameters a set of pairs identifies, and the restrictions on those that it does not.

The rules are structural. A rank test of the information matrix would not do, since such designs
identify these parameters weakly, through the functional form alone.
"""

from dataclasses import dataclass, replace
from enum import Enum
from typing import NamedTuple

import numpy as np

from riskkit.data.blocks import PairBlocks
from riskkit.data.dominance import compute_decumulative
from riskkit.data.gambles import ChoiceSet
from riskkit.kernels.tables import GAINS, LOSSES
from riskkit.models.parameters import AT_STAKE, ParameterSpec, Role
from riskkit.models.specification import ModelSpec

_BOTH_SIGNS = 2
_PROBABILITY_TOLERANCE = 1e-9


class Coverage(NamedTuple):
    """The kinds of outcome and probability that a set of pairs contains."""

    has_gains: bool
    has_losses: bool
    has_mixed_pair: bool
    # The distinct weighted probabilities (0, 1, or 2 for more) of gains, of losses, and of both.
    probability_counts: tuple[int, int, int]

    def depends_on(self, spec: ParameterSpec) -> bool:
        """Return whether some pair's choice probability depends on the parameter."""
        match spec.role:
            case Role.UTILITY:
                return self.has_gains if spec.sign == GAINS else self.has_losses
            case Role.WEIGHTING:
                return self.probability_counts[spec.sign] > 0
            case Role.LOSS_AVERSION:
                return self.has_losses
            case Role.RESPONSE:
                return True


class Cause(Enum):
    """Why a design forces a restriction. The values are keys in saved files."""

    INACTIVE = "inactive"
    SINGLE_PROBABILITY = "single_probability"
    NO_MIXED_PAIR = "no_mixed_pair"
    SEPARATE_SIGNS = "separate_signs"


@dataclass(frozen=True)
class Restriction:
    """A parameter that the pairs do not identify.

    It is fixed at `value`, except with SEPARATE_SIGNS: lam then scales the sensitivity in pairs of
    losses, so that fixing it would bias the other parameters.
    """

    parameter: str
    cause: Cause
    value: float
    is_at_stake: bool = False
    gives_linear_weights: bool = False

    @property
    def assumption(self) -> str:
        """What the estimates that depend on this restriction assume, as a phrase."""
        if self.cause is Cause.SEPARATE_SIGNS:
            return "equal noise for gains and losses"
        return (
            "linear weights" if self.gives_linear_weights else f"{self.parameter} = {self.value:g}"
        )

    def __str__(self) -> str:
        fixed = f"{self.parameter} is fixed at {self.value:g}"
        match self.cause:
            case Cause.INACTIVE:
                return f"{self.parameter} is dropped: no pair depends on it."
            case Cause.SINGLE_PROBABILITY:
                return (
                    f"{fixed}{' (linear weights)' if self.gives_linear_weights else ''}: only one "
                    "probability between 0 and 1 occurs, so probability weighting can't be "
                    "estimated."
                )
            case Cause.NO_MIXED_PAIR:
                return (
                    f"{fixed}{' at the typical stake' if self.is_at_stake else ''}: no pair holds "
                    "both a gain and a loss, so loss aversion can't be estimated."
                )
            case Cause.SEPARATE_SIGNS:
                return (
                    f"{self.parameter} only compares the sensitivity in pairs of losses with that "
                    "in pairs of gains: no pair holds both a gain and a loss, so loss aversion "
                    "can't be estimated."
                )


def compute_coverage(model: ModelSpec, pairs: ChoiceSet) -> Coverage:
    blocks = PairBlocks.from_arrays(pairs.outcomes, pairs.probabilities)
    return compute_block_coverages(model, blocks)[0]


def compute_block_coverages(model: ModelSpec, blocks: PairBlocks) -> list[Coverage]:
    p = blocks.probabilities
    x = np.where(p > 0, blocks.outcomes, 0.0)
    starts = blocks.offsets[:-1]
    has_gain = (x > 0).any(axis=(1, 2))
    has_loss = (x < 0).any(axis=(1, 2))
    by_pair = np.column_stack([has_gain, has_loss, has_gain & has_loss])
    by_block = np.logical_or.reduceat(by_pair, starts)
    minima = np.full((3, len(starts)), np.inf)
    maxima = np.full((3, len(starts)), -np.inf)
    for sign, amounts in ((GAINS, x), (LOSSES, -x)):
        for slot in range(x.shape[2]):
            probability = p[..., slot]
            if model.rank_dependent:
                probability = compute_decumulative(amounts, p, amounts[..., slot, None])
            probability = probability / p.sum(axis=2)
            is_weighted = (amounts[..., slot] > 0) & (probability < 1 - _PROBABILITY_TOLERANCE)
            weighted = np.where(is_weighted, probability, np.nan).ravel()
            minima[sign] = np.fmin(minima[sign], np.fmin.reduceat(weighted, 2 * starts))
            maxima[sign] = np.fmax(maxima[sign], np.fmax.reduceat(weighted, 2 * starts))
    minima[_BOTH_SIGNS] = minima.min(axis=0)
    maxima[_BOTH_SIGNS] = maxima.max(axis=0)
    counts = (maxima >= minima).astype(int) + (maxima > minima + _PROBABILITY_TOLERANCE)
    rows = zip(by_block.tolist(), counts.T.tolist(), strict=True)
    return [Coverage(gains, losses, mixed, tuple(count)) for (gains, losses, mixed), count in rows]


def list_tied_specs(model: ModelSpec, name: str) -> list[ParameterSpec]:
    """Return the parameter and those that are tied to it."""
    return [spec for spec in model.specs.values() if model.resolve_tie(spec.name) == name]


def find_active_parameters(model: ModelSpec, coverage: Coverage) -> list[str]:
    """Return the free parameters on which some pair's choice probability depends."""
    return [
        name
        for name in model.parameters
        if any(map(coverage.depends_on, list_tied_specs(model, name)))
    ]


def restrict_model[M: ModelSpec](model: M, coverage: Coverage) -> tuple[M, tuple[Restriction, ...]]:
    """Return the model without the parameters that `coverage` does not identify, and why."""
    active = find_active_parameters(model, coverage)
    fixed = dict(model.fixed)
    tied = dict(model.tied)
    restrictions = []
    for name in model.parameters:
        spec = model.specs[name]
        if name not in active:
            restrictions.append(Restriction(name, Cause.INACTIVE, spec.neutral))
        elif spec.role is Role.WEIGHTING:
            sign = _BOTH_SIGNS if len(list_tied_specs(model, name)) > 1 else spec.sign
            if coverage.probability_counts[sign] == 1:
                _require_neutral_value(spec)
                is_linear = model.components.weighting.is_linear_at_neutral
                cause = Cause.SINGLE_PROBABILITY
                restrictions.append(Restriction(name, cause, spec.neutral, False, is_linear))
    fixed |= {restriction.parameter: restriction.value for restriction in restrictions}
    # The utility of the typical stake is theta's unit, so an inactive utility parameter takes the
    # value of its counterpart for the other sign.
    for gain, loss in model.components.utility.parameters:
        for spec, counterpart in ((gain, loss), (loss, gain)):
            is_inactive = spec.name in model.parameters and spec.name not in active
            if is_inactive and counterpart.name not in tied:
                del fixed[spec.name]
                tied[spec.name] = counterpart.name
    for name in active:
        spec = model.specs[name]
        if spec.role is not Role.LOSS_AVERSION or coverage.has_mixed_pair:
            continue
        if coverage.has_gains:
            restrictions.append(Restriction(name, Cause.SEPARATE_SIGNS, spec.neutral))
        else:
            is_at_stake = replace(model, tied=tied).has_unit(name) and model.stake is not None
            restrictions.append(Restriction(name, Cause.NO_MIXED_PAIR, spec.neutral, is_at_stake))
            fixed[name + AT_STAKE if is_at_stake else name] = spec.neutral
    return replace(model, fixed=fixed, tied=tied), tuple(restrictions)


def _require_neutral_value(spec: ParameterSpec) -> None:
    if not spec.has_neutral:
        raise ValueError(
            f"{spec.name} cannot be estimated, since a participant's pairs hold only one "
            "probability between 0 and 1. Fix it, or give it a default in the weighting function: "
            "the value at which the weights are linear."
        )
