"""Simulations in chunks with independent random streams, so that any executor gives one result."""

from collections.abc import Callable
from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from riskkit.arrays import Floats
from riskkit.parallel import map_threads, split_range

MAX_SIMULATIONS = 10_000_000
MAX_SIMULATED_PAIRS = 10_000_000_000  # over all simulations; it bounds the number of chunks
_PROGRESS_DELAY_SECONDS = 2


class Chunk(NamedTuple):
    seed: np.random.SeedSequence
    points: Floats  # a row for each simulation


def run_chunks[Result](
    task: Callable[[Chunk], Result],
    points: Floats,
    chunk_size: int,
    seed: int | None,
    executor: Executor | None = None,
) -> list[Result]:
    batches = split_range(len(points), chunk_size)
    seeds = np.random.SeedSequence(seed).spawn(len(batches))
    chunks = [Chunk(seed, points[rows]) for seed, rows in zip(seeds, batches, strict=True)]
    map_function = executor.map if executor else map_threads
    results = []
    with tqdm(
        total=len(points),
        unit=" simulations",
        unit_scale=True,
        delay=_PROGRESS_DELAY_SECONDS,
        leave=False,
    ) as progress_bar:
        for chunk, result in zip(chunks, map_function(task, chunks), strict=True):
            results.append(result)
            progress_bar.update(len(chunk.points))
    return results


def draw_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**63))
