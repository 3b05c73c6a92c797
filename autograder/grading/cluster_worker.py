"""What runs on a Dask worker."""

import platform
import tempfile
import threading
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from distributed import Worker, WorkerPlugin, get_worker

from fitgrade.autograder.assignment.folder import Assignment
from fitgrade.autograder.assignment.portable import load_copy
from fitgrade.autograder.errors import UserError
from fitgrade.autograder.grading.batch import Job, grade_job
from fitgrade.autograder.grading.build import build
from fitgrade.autograder.grading.engine import Grader
from fitgrade.autograder.grading.record import Result
from fitgrade.autograder.runtime.source import Unreadable


class Graders(WorkerPlugin):
    """Carries an assignment to a worker, and keeps a Grader for each of its threads.

    The work waits for the first hand-in. In `setup` it would stall the worker's heartbeat, and a
    refusal there would end a worker that joins late, with no word to the instructor.
    """

    def __init__(self, name: str, folder_name: str, files: dict[str, bytes]) -> None:
        self.name, self._folder_name, self._files = name, folder_name, files
        self._build, self._versions = build(), _versions()

    def setup(self, worker: Worker) -> None:
        self._home = Path(worker.local_directory)  # which Dask clears up after a killed worker
        self._assignment: Assignment | None = None
        self._graders: dict[int, Grader] = {}
        self._lock, self._opened = threading.Lock(), ExitStack()
        self._busy, self._ended = 0, False

    def teardown(self, worker: Worker) -> None:
        self._ended = True
        self._count(0)

    def grade(self, job: Job) -> Result:
        self._count(+1)
        try:
            return grade_job(self._grader(), job)
        finally:
            self._count(-1)

    def _count(self, change: int) -> None:
        """Once the run has ended, the last thread to finish removes what it left here."""
        with self._lock:
            self._busy += change
            if self._ended and not self._busy:
                self._opened.close()

    def _grader(self) -> Grader:
        thread = threading.get_ident()
        with self._lock:
            if thread not in self._graders:
                self._assignment = self._assignment or self._unpack()
                grader = Grader(self._assignment, private=[self._home])
                self._graders[thread] = self._opened.enter_context(grader)
            return self._graders[thread]

    def _unpack(self) -> Assignment:
        if build() != self._build:
            raise UserError(
                f"it has another build of fitgrade, so its grades could differ. It runs "
                f"{_versions()}, and this command runs {self._versions}. Install the same "
                "fitgrade, NumPy and minor version of Python on both, and restart the worker."
            )
        private = self._opened.enter_context(tempfile.TemporaryDirectory(dir=self._home))
        folder = Path(private, self._folder_name)
        for name, data in self._files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
        return load_copy(folder)


def grade_here(plugin: str, job: Job) -> Result:
    worker = get_worker()
    graders = worker.plugins[plugin]
    assert isinstance(graders, Graders)
    try:
        return graders.grade(job)
    except UserError as error:
        raise UserError(f"the worker {worker.address} cannot grade: {error}") from None


def sent_files(files: dict[str, bytes] | str) -> dict[str, bytes]:
    """A `Submission.read` that needs no disk. A text says why the files could not be read."""
    if isinstance(files, str):
        raise Unreadable(files)
    return files


def _versions() -> str:
    return f"build {build()[:12]} on Python {platform.python_version()} and NumPy {np.__version__}"
