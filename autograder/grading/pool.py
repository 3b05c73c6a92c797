"""Runs a function of a Grader over many items, on all cores."""

import multiprocessing
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from itertools import islice
from multiprocessing.util import Finalize
from typing import Any, TypeVar

from fitgrade.autograder.grading.engine import Grader

T = TypeVar("T")
R = TypeVar("R")

_job: dict[str, Any] = {}  # in each process of the pool: its Grader, the function and the items


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1


def run(
    make_grader: Callable[[], Grader],
    function: Callable[[Grader, T], R],
    items: Sequence[T],
    jobs: int | None = None,
) -> Iterator[tuple[int, R]]:
    """Yield (position, result) as each item is done. The processes are forks, so they share
    whatever cases have been built already, and only results are pickled.
    """
    jobs = min(jobs or cores(), len(items))
    if jobs > 1 and sys.platform == "linux":
        yield from _run_forked(make_grader, function, items, jobs)
    elif items:
        with make_grader() as grader:
            for position, item in enumerate(items):
                yield position, function(grader, item)


def _run_forked(
    make_grader: Callable[[], Grader],
    function: Callable[[Grader, T], R],
    items: Sequence[T],
    jobs: int,
) -> Iterator[tuple[int, R]]:
    context = multiprocessing.get_context("fork")
    waiting = iter(range(len(items)))
    running: set[Future[tuple[int, R]]] = set()
    with ProcessPoolExecutor(jobs, context, _begin, (make_grader, function, items)) as pool:
        while True:
            running |= {pool.submit(_do, n) for n in islice(waiting, 3 * jobs - len(running))}
            if not running:
                return
            done, running = wait(running, return_when=FIRST_COMPLETED)
            yield from (future.result() for future in done)


def _begin(make_grader: Callable[[], Grader], function: Any, items: Sequence[Any]) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _job.update(make_grader=make_grader, function=function, items=items)


def _do(position: int) -> tuple[int, Any]:
    if "grader" not in _job:
        _job["grader"] = _job["make_grader"]()
        Finalize(None, _job["grader"].__exit__, exitpriority=0)
    return position, _job["function"](_job["grader"], _job["items"][position])


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
