"""The pairs that an optimal design may use: a grid of amounts and probabilities, or a pool."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from riskkit.arrays import Bools, Floats, Ints
from riskkit.data.gambles import ChoiceSet
from riskkit.data.structure import identify_pairs
from riskkit.validation import is_finite_number

# A pair's code holds, for A and then for B, the levels of two amounts and of a probability.
_CODE_LENGTH = 6
_FIRST_AMOUNTS = [0, 3]
_SECOND_AMOUNTS = [1, 4]
_ALL_AMOUNTS = [0, 1, 3, 4]

_MAX_STEPS = 2_000_000
_MAX_AMOUNT = 1e12
_MIN_STEP = 1e-9
_DECIMALS = 10  # removes the rounding error of a multiple of a step
_MAX_ENUMERATED_PAIRS = 300_000
_SAMPLE_SIZE = 30_000
_SURE_AMOUNT_INTERVAL = 4  # one in this many sampled pairs gets a sure amount
_MUTATION_SCALES = (0.004, 0.5)  # log-uniform, as fractions of the number of levels
_MUTATION_RATE = 0.4
_JOINT_MUTATION_RATE = 0.3  # of a gamble's two amounts, which preserves a low variance


class Candidates(NamedTuple):
    codes: Ints  # (pairs, _CODE_LENGTH); zeros for pairs that are not from a grid
    x: Floats
    p: Floats

    @classmethod
    def from_pairs(cls, pairs: ChoiceSet | None, outcome_count: int) -> Candidates:
        if pairs is None:
            return cls(np.zeros((0, _CODE_LENGTH), int), *np.zeros((2, 0, 2, outcome_count)))
        padding = [(0, 0), (0, 0), (0, outcome_count - pairs.outcomes.shape[2])]
        codes = np.zeros((len(pairs), _CODE_LENGTH), int)
        return cls(codes, np.pad(pairs.outcomes, padding), np.pad(pairs.probabilities, padding))

    @property
    def size(self) -> int:
        return len(self.codes)

    def take(self, rows: Any) -> Candidates:
        return Candidates(self.codes[rows], self.x[rows], self.p[rows])

    def concatenate(self, other: Candidates) -> Candidates:
        return Candidates._make(map(np.concatenate, zip(self, other, strict=True)))

    def deduplicate(self, excluded: Candidates) -> Candidates:
        """Return the distinct pairs that are not in `excluded`."""
        combined = excluded.concatenate(self)
        first_rows = np.unique(identify_pairs(combined.x, combined.p), return_index=True)[1]
        return combined.take(first_rows[first_rows >= excluded.size])


@dataclass(frozen=True)
class CandidateGrid:
    """Pairs of two-outcome gambles."""

    amounts: Floats
    probabilities: Floats
    allows_sure_amounts: bool
    outcome_count: int  # slots, since kept pairs may have more than two outcomes

    @classmethod
    def from_ranges(
        cls,
        amounts: tuple[float, float],
        amount_step: float,
        probabilities: tuple[float, float],
        probability_step: float,
        sure_amounts: bool,
        outcome_count: int,
    ) -> CandidateGrid:
        amount_levels = _list_levels("amounts", amounts, "amount_step", amount_step)
        if len(amount_levels) < 3:
            raise ValueError(
                f"amounts={amounts} in steps of {amount_step:g} allows {len(amount_levels)} "
                "amounts, but a choice between more and less risk needs 3. Widen the range or "
                "lower amount_step."
            )
        levels = _list_levels("probabilities", probabilities, "probability_step", probability_step)
        if probabilities[0] < 0 or probabilities[1] > 1:
            raise ValueError(f"probabilities must lie between 0 and 1; got {probabilities}.")
        has_complement = np.isin(np.round(1 - levels, _DECIMALS), levels)
        levels = levels[(levels > 0) & (levels < 1) & has_complement]
        if not levels.size:
            raise ValueError(
                f"No two multiples of probability_step={probability_step:g} within "
                f"probabilities={probabilities} sum to 1, as a gamble's two probabilities must."
            )
        return cls(amount_levels, levels, bool(sure_amounts), outcome_count)

    @property
    def _level_counts(self) -> Ints:
        return np.array([len(self.amounts), len(self.amounts), len(self.probabilities)] * 2)

    def sample_candidates(self, rng: np.random.Generator) -> Candidates:
        """Return every pair of a small grid, or a sample that is stratified by kind of pair."""
        if np.prod(self._level_counts, dtype=float) <= _MAX_ENUMERATED_PAIRS:
            return self._decode(np.indices(tuple(self._level_counts)).reshape(_CODE_LENGTH, -1).T)
        level_count = len(self.amounts)
        gain_levels = int((self.amounts < 0).sum()), level_count
        loss_levels = 0, int((self.amounts <= 0).sum())
        level_ranges = (0, level_count), gain_levels, loss_levels
        shape = len(level_ranges), _SAMPLE_SIZE // len(level_ranges), _CODE_LENGTH
        codes = rng.integers(0, self._level_counts, shape)
        for stratum, (start, end) in zip(codes, level_ranges, strict=True):
            if start < end:
                stratum[:, _ALL_AMOUNTS] = rng.integers(
                    start, end, (len(stratum), len(_ALL_AMOUNTS))
                )
        codes = codes.reshape(-1, _CODE_LENGTH)
        if self.allows_sure_amounts:
            sure = codes[::_SURE_AMOUNT_INTERVAL]
            sure[:, _SECOND_AMOUNTS[0]] = sure[:, _FIRST_AMOUNTS[0]]
        return self._decode(codes)

    def mutate(self, codes: Ints, count: int, rng: np.random.Generator) -> tuple[Candidates, Ints]:
        """Return up to `count` random mutations of each code, and their parents' indices."""
        parents = np.repeat(np.arange(len(codes)), count)
        low, high = np.log(_MUTATION_SCALES)
        scales = np.exp(rng.uniform(low, high, (len(parents), 1)))
        sds = np.maximum(scales * self._level_counts, 1.0)
        steps = rng.normal(size=(len(parents), _CODE_LENGTH)) * sds
        steps *= rng.random(steps.shape) < _MUTATION_RATE
        for first, second in zip(_FIRST_AMOUNTS, _SECOND_AMOUNTS, strict=True):
            is_joint = rng.random(len(parents)) < _JOINT_MUTATION_RATE
            steps[is_joint, second] = steps[is_joint, first]
        mutated = np.clip(codes[parents] + np.rint(steps).astype(int), 0, self._level_counts - 1)
        is_valid = self._is_valid(mutated)
        return self._decode(mutated[is_valid]), parents[is_valid]

    def _is_valid(self, codes: Ints) -> Bools:
        are_risky = (codes[:, _FIRST_AMOUNTS] != codes[:, _SECOND_AMOUNTS]).all(axis=1)
        return are_risky | self.allows_sure_amounts

    def _decode(self, codes: Ints) -> Candidates:
        codes = codes[self._is_valid(codes)]
        first_level, second_level, probability_level = codes.reshape(-1, 2, 3).transpose(2, 0, 1)
        is_sure = first_level == second_level
        x, p = np.zeros((2, len(codes), 2, self.outcome_count))
        x[..., 0] = self.amounts[first_level]
        x[..., 1] = np.where(is_sure, 0, self.amounts[second_level])
        p[..., 0] = np.where(is_sure, 1.0, self.probabilities[probability_level])
        p[..., 1] = np.round(1 - p[..., 0], _DECIMALS)
        is_ascending = (x[..., 0] < x[..., 1]) & ~is_sure  # the higher amount is written first
        x[is_ascending, :2] = x[is_ascending, 1::-1]
        p[is_ascending, :2] = p[is_ascending, 1::-1]
        return Candidates(codes, x, p)


@dataclass(frozen=True)
class CandidatePool:
    """The user's own pairs."""

    pairs: Candidates

    def sample_candidates(self, rng: np.random.Generator) -> Candidates:
        return self.pairs

    def mutate(self, codes: Ints, count: int, rng: np.random.Generator) -> tuple[Candidates, Ints]:
        return self.pairs.take(slice(0)), np.zeros(0, int)


type CandidateSource = CandidateGrid | CandidatePool


def _list_levels(name: str, bounds: tuple[float, float], step_name: str, step: float) -> Floats:
    """Return the multiples of `step` within `bounds`."""
    is_pair = np.shape(bounds) == (2,) and all(map(is_finite_number, bounds))
    if not (is_pair and -_MAX_AMOUNT < bounds[0] <= bounds[1] < _MAX_AMOUNT):
        raise ValueError(f"{name} must be (lowest, highest), in order; got {bounds!r}.")
    if not (is_finite_number(step) and step >= _MIN_STEP):
        raise ValueError(f"{step_name} must be a number greater than 0; got {step!r}.")
    first = np.ceil(bounds[0] / step - _MIN_STEP)
    last = np.floor(bounds[1] / step + _MIN_STEP)
    if last - first > _MAX_STEPS:
        raise ValueError(
            f"{name}={bounds} has over two million steps of {step:g}: raise {step_name}."
        )
    return np.round(np.arange(first, last + 1) * step, _DECIMALS) + 0.0  # turns -0 into 0
