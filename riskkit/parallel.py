"""Distribution of work over threads."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numba


def get_thread_count() -> int:
    """Return NUMBA_NUM_THREADS, which defaults to the number of cores."""
    return int(numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]


def map_threads[Item, Result](
    task: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """Yield results in the order of `items`. An exception cancels the pending tasks."""
    pool = ThreadPoolExecutor(get_thread_count())
    try:
        yield from pool.map(task, items)
    finally:
        pool.shutdown(cancel_futures=True)


def split_range(length: int, batch_size: int) -> list[slice]:
    """Return slices that cover range(length), independently of the thread count."""
    starts = range(0, length, batch_size)
    return [slice(start, min(start + batch_size, length)) for start in starts]
