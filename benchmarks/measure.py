"""Runs commands, and measures them with all of their descendants. Linux only."""

import json
import os
import resource
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

CORES = len(os.sched_getaffinity(0))
SAMPLE_SECONDS = 0.25

_BIN = Path(sys.executable).parent
# fitgrade gives each process one BLAS thread. The peers get the same advantage.
_ENVIRONMENT = os.environ | {"PATH": f"{_BIN}:{os.environ['PATH']}", "OPENBLAS_NUM_THREADS": "1"}


@dataclass
class Cost:
    wall: float = 0  # seconds for each item
    cpu: float = 0
    megabytes: float = 0  # at the peak


def run(*command, cwd=None, exits=(0,)):
    """The standard output of one of this Python's commands."""
    command = list(map(str, command))
    done = subprocess.run(command, cwd=cwd, env=_ENVIRONMENT, capture_output=True, text=True)
    if done.returncode not in exits:
        sys.exit(f"`{' '.join(command)}` failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done.stdout


def on_all_cores(function, items):
    with ThreadPoolExecutor(CORES) as pool:
        return list(pool.map(function, items))


@contextmanager
def measured(items=1, *, memory=False):
    """The cost of the commands that run inside the block, filled in when it ends."""
    cost, ended = Cost(), threading.Event()

    def watch():
        while memory and not ended.wait(SAMPLE_SECONDS):
            family = psutil.Process().children(recursive=True)
            cost.megabytes = max(cost.megabytes, sum(map(_bytes_of, family)) / 2**20)

    threading.Thread(target=watch, daemon=True).start()
    wall, cpu = time.monotonic(), _cpu_seconds()
    try:
        yield cost
    finally:
        ended.set()
    cost.wall, cost.cpu = (time.monotonic() - wall) / items, (_cpu_seconds() - cpu) / items


def grade(assignment, path, items=1, *, memory=False):
    """The cost of `fitgrade grade`, and its submissions by student."""
    with measured(items, memory=memory) as cost:
        output = run("fitgrade", "grade", assignment, path, "--json")
    return cost, {each["student"]: each for each in json.loads(output)["submissions"]}


def _cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _bytes_of(process):
    """Shared pages count once in all, except in a process that hides its map."""
    with suppress(psutil.NoSuchProcess):
        try:
            return process.memory_full_info().pss
        except psutil.AccessDenied:
            return process.memory_info().rss
    return 0
