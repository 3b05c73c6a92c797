"""Runs a function of a Grader over many items, on all cores."""

import multiprocessing
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from contextlib import ExitStack
from itertools import islice
from multiprocessing.queues import SimpleQueue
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
    prepare: Callable[[], None] = lambda: None,
) -> Iterator[tuple[int, R]]:
    """Yield (position, result) as each item is done. The processes are forks, so they share
    the cases that `prepare` builds while the sandboxes warm up, and only results are pickled.
    """
    jobs = min(jobs or cores(), len(items))
    if jobs > 1 and sys.platform == "linux":
        with ExitStack() as stack:
            graders = [stack.enter_context(make_grader()) for _ in range(jobs)]
            prepare()
            yield from _run_forked(graders, function, items)
    elif items:
        with make_grader() as grader:
            for position, item in enumerate(items):
                yield position, function(grader, item)


def _run_forked(
    graders: list[Grader], function: Callable[[Grader, T], R], items: Sequence[T]
) -> Iterator[tuple[int, R]]:
    context, jobs = multiprocessing.get_context("fork"), len(graders)
    unclaimed: SimpleQueue[int] = context.SimpleQueue()
    for number in range(jobs):
        unclaimed.put(number)
    waiting = iter(range(len(items)))
    running: set[Future[tuple[int, R]]] = set()
    with ProcessPoolExecutor(jobs, context, _begin, (graders, unclaimed, function, items)) as pool:
        while True:
            running |= {pool.submit(_do, n) for n in islice(waiting, 3 * jobs - len(running))}
            if not running:
                return
            done, running = wait(running, return_when=FIRST_COMPLETED)
            yield from (future.result() for future in done)


def _begin(graders: list[Grader], unclaimed: "SimpleQueue[int]", function: Any, items: Any) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _job.update(grader=graders[unclaimed.get()], function=function, items=items)


def _do(position: int) -> tuple[int, Any]:
    return position, _job["function"](_job["grader"], _job["items"][position])


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
