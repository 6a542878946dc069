"""The pairs of each simulation: one fixed set, a random subset of it, or a newly generated set."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from riskkit.arrays import Floats, Ints
from riskkit.data.blocks import PairBlocks
from riskkit.data.gambles import ChoiceSet
from riskkit.designs import generators, samplers
from riskkit.designs.rejection import MAX_PAIRS, RejectionSampler
from riskkit.models.model import Model
from riskkit.models.preparation import PreparedModel, compute_typical_stake, prepare_model
from riskkit.models.values import Params
from riskkit.validation import validate_integer, validate_product

type Pairs = ChoiceSet | Callable[..., ChoiceSet]

MAX_REPEATS = 1_000_000_000
_EXAMPLE_PAIR_COUNT = 600
# The built-in generators can sample many sets in one call.
_SAMPLER_FACTORIES: dict[Callable[..., ChoiceSet], Callable[..., RejectionSampler]] = {
    generators.random: samplers.create_random_sampler,
    generators.no_dominance: samplers.create_no_dominance_sampler,
    generators.switching: samplers.create_switching_sampler,
}


@dataclass(frozen=True)
class PairSource:
    """A validated, picklable description of the simulations' pairs."""

    pool: ChoiceSet  # the distinct pairs; for a generator, examples that represent all its sets
    trials: Ints  # how often a simulation shows each of its pairs
    stake: float
    generator: Callable[..., ChoiceSet] | None = None

    @classmethod
    def from_argument(
        cls, pairs: Pairs, n_pairs: int | None = None, repeats: int = 1
    ) -> PairSource:
        repeats = validate_integer("repeats", repeats, maximum=MAX_REPEATS)
        if n_pairs is not None:
            n_pairs = validate_integer("n_pairs", n_pairs, maximum=MAX_PAIRS)
        if not isinstance(pairs, ChoiceSet):
            return cls._from_generator(pairs, n_pairs, repeats)
        pool, pair_index = pairs.distinct()
        if n_pairs is None:
            validate_product({"distinct pairs": len(pool)}, MAX_PAIRS)
            return cls(pool, repeats * np.bincount(pair_index), compute_typical_stake(pairs))
        generators.validate_subset_size(n_pairs, len(pool))
        return cls(pool, np.full(n_pairs, repeats), compute_typical_stake(pool))

    @classmethod
    def _from_generator(
        cls, function: Callable[..., ChoiceSet], n_pairs: int | None, repeats: int
    ) -> PairSource:
        arguments = inspect.signature(function).parameters if callable(function) else ()
        if "seed" not in arguments:
            raise TypeError(
                "pairs must be a ChoiceSet, or a function with a `seed` that makes one, such as "
                f"designs.random; got {getattr(function, '__name__', type(function).__name__)}."
            )
        if n_pairs is not None and "n_pairs" not in arguments:
            raise ValueError("This generator has its own size, so leave out n_pairs.")
        generator = partial(function) if n_pairs is None else partial(function, n_pairs=n_pairs)
        if "seed" in generator.keywords:
            raise ValueError("A generator can't have a fixed seed: call it, and pass the set.")
        first = generator(seed=0)
        if not isinstance(first, ChoiceSet):
            raise TypeError(f"The generator must return a ChoiceSet, not {type(first).__name__}.")
        validate_product({"generated pairs": len(first)}, MAX_PAIRS)
        source = cls(first, np.full(len(first), repeats), 1.0, generator)
        set_count = 1 + _EXAMPLE_PAIR_COUNT // len(first)
        examples, _ = source.draw_blocks(set_count, np.random.default_rng(0))
        pool = ChoiceSet(examples.outcomes, examples.probabilities)
        return replace(source, pool=pool, stake=compute_typical_stake(pool))

    @property
    def is_fixed(self) -> bool:
        """Whether every simulation has the same pairs."""
        return self.generator is None and len(self.trials) == len(self.pool)

    def prepare_model(self, model: Model, params: Params | None) -> PreparedModel[Model]:
        return prepare_model(model, self.pool, params, default_stake=self.stake)

    def draw_blocks(self, count: int, rng: np.random.Generator) -> tuple[PairBlocks, Ints]:
        """Return the pairs of `count` simulations, and the index of each simulation's block."""
        x = self.pool.outcomes
        p = self.pool.probabilities
        if self.is_fixed:
            return PairBlocks.from_arrays(x, p), np.zeros(count, np.int64)
        pair_count = len(self.trials)
        if self.generator is None:
            rows = generators.sample_subsets(len(x), count, pair_count, rng).ravel()
            x = x.take(rows, axis=0)
            p = p.take(rows, axis=0)
        else:
            x, p = _generate_sets(partial(self.generator), count, pair_count, rng)
        return PairBlocks.from_arrays(x, p, pair_count), np.arange(count)


def _generate_sets(
    generator: partial[ChoiceSet], set_count: int, pair_count: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    if create_sampler := _SAMPLER_FACTORIES.get(generator.func):
        call = inspect.signature(generator.func).bind(*generator.args, **generator.keywords)
        call.apply_defaults()
        options = {k: v for k, v in call.arguments.items() if k not in ("n_pairs", "seed")}
        return create_sampler(**options).sample_sets(set_count, pair_count, rng)
    sets = [generator(seed=seed) for seed in rng.integers(2**63, size=set_count).tolist()]
    expected_shape = pair_count, *sets[0].outcomes.shape[1:]
    if shapes := {pairs.outcomes.shape for pairs in sets} - {expected_shape}:
        raise ValueError(
            f"A generator's sets must all have the same numbers of pairs ({pair_count}) and of "
            f"outcomes; one has the shape {shapes.pop()}."
        )
    outcomes = np.vstack([pairs.outcomes for pairs in sets])
    return outcomes, np.vstack([pairs.probabilities for pairs in sets])
