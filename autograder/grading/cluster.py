"""Grades a class on a Dask cluster, which shares no files with this machine."""

# Much of Dask has no type annotations.
# mypy: disable-error-code="no-untyped-call"

import asyncio
import logging
import time
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any

import dask.config
from dask.utils import parse_timedelta
from distributed import Client, Future, KilledWorker, Security
from distributed.comm.core import connect

from fitgrade.autograder.assignment.cases import Cases
from fitgrade.autograder.assignment.folder import Assignment, load
from fitgrade.autograder.assignment.own_tasks import task_files
from fitgrade.autograder.assignment.portable import assignment_files, files_opened
from fitgrade.autograder.errors import UserError
from fitgrade.autograder.grading import verify
from fitgrade.autograder.grading.batch import Job, retrying_stalls
from fitgrade.autograder.grading.cluster_worker import Graders, grade_here, sent_files
from fitgrade.autograder.grading.record import Result
from fitgrade.autograder.runtime.source import Unreadable

NO_WORKER_SECONDS = 300  # in which a cluster may start or replace its workers
_COUNT_SECONDS = 1  # between two counts of the workers
_IN_FLIGHT = 3  # hand-ins for each thread of the cluster
_RESUME = "No hand-in or result is lost: run the command again to grade the rest."


def grade_on_cluster(
    address: str, assignment: Assignment, work: Sequence[Job], jobs: int | None = None
) -> Iterator[tuple[int, Result]]:
    """As `grade_class`. At most `jobs` hand-ins are on the cluster at once."""
    graders = Graders(f"fitgrade-{uuid.uuid4().hex}", assignment.name, _gather(assignment))
    lost: list[str] = []
    with _connected(address) as client:
        try:
            client.register_plugin(graders)  # the scheduler also gives it to later workers
            yield from retrying_stalls(partial(_run, client, graders.name, lost), work, jobs)
        finally:
            with suppress(Exception):  # a cluster that failed must not hide why
                client.unregister_worker_plugin(graders.name)
    if lost:
        raise UserError(
            f"{address}: workers kept dying while they held the hand-ins of "
            f"{', '.join(lost)}, so those have no grade yet. {_RESUME}"
        )


def _gather(assignment: Assignment) -> dict[str, bytes]:
    with files_opened() as opened:
        cases = Cases(load(assignment.folder))
        if task_files(assignment.folder):  # whose data may be read only when a case is built
            for version in verify.versions(assignment):
                cases.hidden(*version)
                cases.public(*version)
            list(verify.check_datasets(assignment, cases))
    return assignment_files(assignment, opened)


@contextmanager
def _connected(address: str) -> Iterator[Client]:
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # failures are told below
    try:
        asyncio.run(_knock(address))
        client = Client(address, set_as_default=False)
    except Exception as error:  # of many kinds: a bad address, another service, no TLS settings
        cause = str(error) or "timed out"
        raise UserError(f"--scheduler: no Dask scheduler answers at '{address}': {cause}") from None
    try:
        yield client
    except UserError as error:
        raise UserError(f"{address}: {error}\n{_RESUME}") from None
    except (Exception, CancelledError) as error:  # Dask passes on whatever went wrong over there
        raise UserError(
            f"{address}: the cluster failed with {error!r}. Check that it is running, and that its "
            f"scheduler and workers have this build of fitgrade.\n{_RESUME}"
        ) from None
    finally:
        client.close()


async def _knock(address: str) -> None:
    """A Client would hang on a malformed address, or on a port of another service."""
    seconds = parse_timedelta(dask.config.get("distributed.comm.timeouts.connect"))
    connecting = connect(address, **Security().get_connection_args("client"))
    connection = await asyncio.wait_for(connecting, seconds)
    await connection.close()


def _run(
    client: Client, plugin: str, lost: list[str], work: Sequence[Job], jobs: int | None
) -> Iterator[tuple[int, Result]]:
    """Dask reruns the job of a worker that dies. If it gives up, the student joins `lost`."""
    waiting, left = iter(enumerate(work)), len(work)
    running: dict[Any, int] = {}
    done: SimpleQueue[Future[Result]] = SimpleQueue()
    thread_counts = _thread_counts(client)
    while left:
        limit = min(_IN_FLIGHT * next(thread_counts), jobs or len(work))
        for position, job in islice(waiting, max(0, limit - len(running))):
            future = client.submit(grade_here, plugin, _with_files(job), pure=False)
            running[future] = position
            future.add_done_callback(done.put)
        try:
            future = done.get(timeout=_COUNT_SECONDS)
        except Empty:
            continue
        position, left = running.pop(future), left - 1
        try:
            yield position, future.result()
        except KilledWorker:
            lost.append(work[position][0].students[0])
        future.release()


def _thread_counts(client: Client) -> Iterator[int]:
    """How many threads the cluster has, as its workers come and go."""
    staffed = time.monotonic()
    while True:
        count, now = sum(client.nthreads().values()), time.monotonic()
        if count:
            staffed = now
        elif now > staffed + NO_WORKER_SECONDS:
            raise UserError(f"the scheduler has had no worker for {NO_WORKER_SECONDS} s.")
        while time.monotonic() < now + _COUNT_SECONDS:
            yield count


def _with_files(job: Job) -> Job:
    submission, shared_stamp = job
    try:
        read = partial(sent_files, submission.read())
    except Unreadable as refusal:
        read = partial(sent_files, str(refusal))
    return replace(submission, read=read), shared_stamp
