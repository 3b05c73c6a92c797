"""`--scheduler`, on a real scheduler and worker processes on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys

import modes
import pytest
from support import COMMAND, fitgrade, new, wait_until, write_class

from fitgrade.autograder.assignment.cases import Cases
from fitgrade.autograder.assignment.folder import load
from fitgrade.autograder.assignment.solution import model_solution

distributed = pytest.importorskip("distributed")

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
SETTINGS = {"DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "1", "OPENBLAS_NUM_THREADS": "1"}
STUDENTS = [f"s{number}" for number in range(16)]
OWN_TASK = '''
from pathlib import Path
import numpy as np
from fitgrade.autograder.authoring import Vector, integers, task

@task(points=3)
def spread(x: Vector) -> float:
    """Return the range of `x`."""
    return np.ptp(x)

@spread.inputs(n=integers(3, 9))
def _(rng, n):
    return (rng.normal(0, float((Path(__file__).parent / "data" / "scale.txt").read_text()), n),)
'''


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        self.file = folder / "scheduler.json"
        self._start("scheduler", "--port", "0")
        self.client = distributed.Client(scheduler_file=self.file, set_as_default=False)
        self.address = self.client.scheduler.address

    def add_workers(self, *thread_counts, options=(), mode=None):
        wanted = len(self.client.nthreads()) + len(thread_counts)
        options = ["--no-nanny", "--local-directory", self.folder, *options]
        for threads in thread_counts:
            self._start("worker", "--nthreads", str(threads), *options, mode=mode)
        wait_until(lambda: len(self.client.nthreads()) == wanted)

    def kill_a_busy_worker(self):
        pids = self.client.run(os.getpid)
        wait_until(lambda: any(self.client.processing().values()))
        busy = self.client.processing()
        victim = max(busy, key=lambda worker: len(busy[worker]))
        next(each for each in self.processes if each.pid == pids[victim]).kill()
        wait_until(lambda: victim not in self.client.nthreads())

    def close(self):
        self.client.close()
        for process in self.processes:
            process.kill()
            process.wait()

    def _start(self, role, *options, mode=None):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *LOOPBACK, *options]
        command += ["--scheduler-file", self.file]
        command = modes.command(mode, command) if mode else command
        self.processes.append(subprocess.Popen(command, cwd=self.folder, env=os.environ | SETTINGS))


@pytest.fixture
def cluster(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    yield cluster
    cluster.close()


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """An assignment that nothing is graded in, a class, and its local results."""
    folder = tmp_path_factory.mktemp("course")
    (folder / "hw" / "data").mkdir(parents=True)
    (folder / "hw" / "data" / "scale.txt").write_text("5")
    (folder / "hw" / "tasks.py").write_text(OWN_TASK)
    (folder / "class.csv").write_text("\n".join(["id", *STUDENTS]))
    hw = new(folder / "hw", "--tasks", "spread,ols,best_degree", "--roster", folder / "class.csv")
    assignment = load(hw)
    cases = Cases(assignment)
    sources = {s: model_solution(assignment, assignment.variant_of(s), cases) for s in STUDENTS}
    sources["s1"] += "\ndef ols(X, y):\n    return np.linalg.lstsq(X, y, rcond=None)[0]\n"
    sources["s2"] += "\ndef spread(x):\n    return x[99]\n"
    sources["stranger"] = sources.pop("s3")
    hand_ins = write_class(folder / "class", sources)
    with (hand_ins / "s3.py").open("wb") as too_large:
        too_large.truncate(2**30)
    local = fitgrade("grade", shutil.copytree(hw, folder / "local" / "hw"), hand_ins, "--json")
    return hw, hand_ins, json.loads(local.stdout)


@pytest.fixture
def hw(course, tmp_path):
    return shutil.copytree(course[0], tmp_path / "hw")


def start_grading(hw, course, cluster):
    command = [*COMMAND, "grade", hw, course[1], "--json", "--scheduler", cluster.address]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def results(run):
    output, errors = run.communicate(timeout=120)
    assert run.returncode == 0, errors
    return json.loads(output)


def test_results_equal_the_local_ones_also_when_a_worker_is_killed(course, hw, cluster):
    statuses = {each["status"] for each in course[2]["submissions"]}
    assert statuses == {"graded", "review", "unreadable"}
    cluster.add_workers(2, 1)
    untouched = shutil.copytree(hw, hw.parent / "again" / "hw")
    assert results(start_grading(hw, course, cluster)) == course[2]
    wait_until(lambda: not list(cluster.folder.rglob("secret.key")))

    run = start_grading(untouched, course, cluster)
    cluster.kill_a_busy_worker()
    assert results(run) == course[2]


def test_a_late_worker_takes_over_and_what_dask_gives_up_is_no_zero(course, hw, cluster):
    cluster.add_workers(1)
    run = start_grading(hw, course, cluster)
    for _ in range(2):  # one more than the scheduler allows a job
        cluster.kill_a_busy_worker()
        cluster.add_workers(1)
    _, errors = run.communicate(timeout=120)
    assert run.returncode == 2
    assert "have no grade yet" in errors
    again = fitgrade("regrade", hw, "--scheduler", cluster.address).stdout
    assert 0 < int(again.split()[1]) < len(STUDENTS)
    assert results(start_grading(hw, course, cluster)) == course[2]


@pytest.mark.parametrize(
    ("flaw", "cause"),
    [
        ({"options": ["--preload", "import numpy; numpy.__version__ += '.1'"]}, "another build"),
        ({"mode": "same-user-without-seccomp"}, "cannot be confined"),
    ],
)
def test_an_unfit_worker_refuses(course, hw, cluster, flaw, cause):
    cluster.add_workers(1, **flaw)
    errors = fitgrade("grade", hw, course[1], "--scheduler", cluster.address, expect=2).stderr
    (worker,) = cluster.client.nthreads()
    assert f"the worker {worker} cannot grade" in errors
    assert cause in errors


@pytest.mark.parametrize("form", ["tcp://127.0.0.1:{}", "http://127.0.0.1:{}"])
def test_an_address_without_a_scheduler_is_named(course, hw, form):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = form.format(closed.getsockname()[1])
        quick = os.environ | {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "0.2s"}
        done = fitgrade("grade", hw, course[1], "--scheduler", address, expect=2, env=quick)
    assert f"no Dask scheduler answers at '{address}'" in done.stderr


def test_without_dask_the_extra_is_named(course, hw):
    program = (
        "import sys; sys.modules['distributed'] = None; import fitgrade.autograder.cli.__main__"
    )
    arguments = ["grade", hw, course[1], "--scheduler", "tcp://127.0.0.1:0"]
    done = subprocess.run(
        [sys.executable, "-c", program, *arguments], capture_output=True, text=True
    )
    assert done.returncode == 2
    assert "`dask` extra" in done.stderr
