"""Run independent jobs on all cores."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from joblib import Parallel, cpu_count, delayed

from core.progress import tracked

Item = TypeVar("Item")
Result = TypeVar("Result")
FEWEST_WORTH_A_PROCESS = 12


def run_jobs(job: Callable[[Item], Result], items: Sequence[Item], description: str) -> Iterator[Result]:
    """Results in the order of `items`. joblib limits each worker's own threads, so cores are not oversubscribed."""
    workers = max(1, min(cpu_count(), len(items) // FEWEST_WORTH_A_PROCESS))
    results = Parallel(workers, return_as="generator", idle_worker_timeout=10)(delayed(job)(item) for item in items)
    return tracked(results, description, len(items))
