"""A worker process and its limits. `PlainProcess` is the unconfined kind, for trusted code."""

import mmap
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Literal, Protocol, cast

# The CPU limit, the wall-clock backstop, killed for memory, the scratch cap, exited, fatal signal.
Ending = Literal["timeout", "stalled", "memory", "scratch", "exit", "crash"]

TICK_SECONDS = 0.02
WORKER_ENVIRONMENT = {
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "MALLOC_ARENA_MAX": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "BLIS_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
}


@dataclass(frozen=True)
class Limits:
    call_seconds: float = 5.0
    task_seconds: float = 30.0
    memory_mb: int = 512


class Process(Protocol):
    """A worker. Its pipes block, and give EOF or BrokenPipeError once it is dead."""

    requests: BinaryIO
    replies: BinaryIO

    def watch(self) -> AbstractContextManager[None]:
        """Run a fresh task budget; past a limit the worker is killed. No clock runs outside."""

    def end(self) -> Ending:
        """Kill the worker if it lives, free all it had, and say why it had died."""


class Budget:
    """One task's time. Running and sleeping are limited apart; waiting for a core is free.

    A worker may be asleep because its `client` is busy answering it. Then only the client's CPU
    time counts, so that a loaded machine cannot use up the budget that way either.
    """

    def __init__(self, limits: Limits, pid: int, client: int, beats: int) -> None:
        self._limits, self._pid, self._client, self._beats = limits, pid, client, beats
        self._looked, self._client_cpu = time.monotonic(), _cpu_seconds(client)
        self._cpu_at_task = self._cpu_at_call = _cpu_seconds(pid)
        self._slept = self._slept_at_call = 0.0

    def overrun(self, beats: int) -> Ending | None:
        """Look at the worker, which has begun `beats` calls, and name a limit that it is past."""
        now, cpu, client_cpu = time.monotonic(), _cpu_seconds(self._pid), _cpu_seconds(self._client)
        if _asleep(self._pid):
            # A long gap means that the watchdog itself was held up, and saw nothing.
            gap = min(now - self._looked, 5 * TICK_SECONDS)
            self._slept += gap if _asleep(self._client) else min(gap, client_cpu - self._client_cpu)
        self._looked, self._client_cpu = now, client_cpu
        if beats != self._beats:
            self._beats, self._cpu_at_call, self._slept_at_call = beats, cpu, self._slept
        if self._past(cpu - self._cpu_at_call, cpu - self._cpu_at_task):
            return "timeout"
        return "stalled" if self._past(self._slept - self._slept_at_call, self._slept) else None

    def _past(self, in_call: float, in_task: float) -> bool:
        return in_call > self._limits.call_seconds or in_task > self._limits.task_seconds


def _cpu_seconds(pid: int) -> float:
    """The CPU time of all threads of a process. Outside Linux, the wall clock stands in."""
    if sys.platform == "linux":
        return time.clock_gettime(~pid << 3 | 2)  # the ID that clock_getcpuclockid(3) gives
    return time.monotonic()


def _asleep(pid: int) -> bool:
    """Whether no thread of a process, the caller aside, is running or waiting for a core."""
    if sys.platform != "linux":
        return False
    for thread in Path(f"/proc/{pid}/task").iterdir():
        with suppress(OSError):  # the thread has just ended
            state = (thread / "stat").read_bytes().rpartition(b")")[2].split()[0]
            if state in (b"R", b"D") and int(thread.name) != threading.get_native_id():
                return False
    return True


class Heartbeat:
    """A count, in memory that is shared with a watchdog."""

    def __init__(self, fileno: int = -1) -> None:
        self._memory = mmap.mmap(fileno, 8)

    def beat(self) -> None:
        self._memory[:] = (self.count() + 1).to_bytes(8, "little")

    def count(self) -> int:
        return int.from_bytes(self._memory[:], "little")

    def close(self) -> None:
        self._memory.close()


def resource_limits(memory_mb: int, **others: int) -> dict[int, tuple[int, int]]:
    """Arguments for `setrlimit`, on Linux, that let this process grow by so much and dump no core.

    `others` are further limits by name, such as NOFILE. The host's own stay if they are stricter.
    """
    import resource

    size = int(Path("/proc/self/statm").read_bytes().split()[0]) * mmap.PAGESIZE
    # Unlike 0, a core size of 1 also stops dumps to a crash reporter.
    wanted = {"AS": size + (memory_mb << 20), "CORE": 1, **others}
    limits = {}
    for name, value in wanted.items():
        kind = getattr(resource, f"RLIMIT_{name}")
        ceiling = resource.getrlimit(kind)[1]
        value = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
        limits[kind] = value, value
    return limits


def silence(*descriptors: int) -> None:
    """Point descriptors at the null device."""
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in descriptors:
        os.dup2(null, descriptor)
    os.close(null)


_BOOTSTRAP = """\
import sys
sys.path[:] = filter(None, sys.path)
from importlib.util import module_from_spec, spec_from_file_location
spec = spec_from_file_location("_runtime", sys.argv[1])
sys.modules["_runtime"] = module_from_spec(spec)
spec.loader.exec_module(sys.modules["_runtime"])
from _runtime.process import _serve_plainly
_serve_plainly(sys.argv[2], int(sys.argv[3]))
"""


def _serve_plainly(heartbeat_file: str, memory_mb: int) -> None:
    from . import worker

    threading.Thread(target=_exit_when_orphaned, args=[os.getppid()], daemon=True).start()
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    silence(0, 1)
    worker.warm_up()
    silence(2)  # only now, so that a broken installation can say what is wrong
    with Path(heartbeat_file).open("r+b") as file:
        heartbeat = Heartbeat(file.fileno())
    if sys.platform == "linux":
        import resource

        for kind, limit in resource_limits(memory_mb).items():
            resource.setrlimit(kind, limit)
    heartbeat.beat()  # start-up is over
    worker.serve(requests, replies, heartbeat.beat)


def _exit_when_orphaned(parent: int) -> None:
    """An editor's stop button kills the checker outright. An endless loop must not outlive it."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


class PlainProcess:
    """An unconfined worker, on any system. Outside Linux its limits are wall-clock time only."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._ending: Ending | None = None
        self._folder = Path(tempfile.mkdtemp(prefix="fitgrade-"))
        heartbeat_file, scratch = self._folder / "heartbeat", self._folder / "scratch"
        scratch.mkdir()
        heartbeat_file.write_bytes(bytes(8))
        with heartbeat_file.open("r+b") as file:
            self._heartbeat = Heartbeat(file.fileno())
        package = Path(__file__).resolve().with_name("__init__.py")
        self._child = subprocess.Popen(
            [sys.executable, "-c", _BOOTSTRAP, package, heartbeat_file, str(limits.memory_mb)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=scratch,
            env=os.environ | WORKER_ENVIRONMENT,
        )
        self.requests = cast(BinaryIO, self._child.stdin)
        self.replies = cast(BinaryIO, self._child.stdout)

    @contextmanager
    def watch(self) -> Iterator[None]:
        done = threading.Event()
        watchdog = threading.Thread(target=self._guard, args=[done], daemon=True)
        watchdog.start()
        try:
            yield
        finally:
            done.set()
            watchdog.join()

    def _guard(self, done: threading.Event) -> None:
        budget = None
        while not done.wait(TICK_SECONDS) and self._child.poll() is None:
            if beats := self._heartbeat.count():
                budget = budget or Budget(self._limits, self._child.pid, os.getpid(), beats)
                if ending := budget.overrun(beats):
                    self._ending = ending
                    self._child.kill()
                    return

    def end(self) -> Ending:
        self._child.kill()
        code = self._child.wait()
        for pipe in (self.requests, self.replies):
            with suppress(OSError):  # unsent requests have nowhere to go
                pipe.close()
        self._heartbeat.close()
        shutil.rmtree(self._folder, ignore_errors=True)
        # -9 is the kill above. Windows reports a crash as a status of 0xC0000000 or more.
        crashed = (code < 0 and code != -9) or code >= 0xC0000000
        return self._ending or ("crash" if crashed else "exit")
