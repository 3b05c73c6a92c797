"""The warm parent: forks confined workers and is their watchdog.

Workers inherit its memory, so it never holds a secret, a solution, a hand-in or a case.
"""

import gc
import json
import os
import select
import signal
import socket
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from ..runtime.process import TICK_SECONDS, Budget, Ending, Heartbeat, Limits, silence
from . import packages, selftest, syscalls
from .forks import ChildError, in_child
from .messages import MAX_BYTES, Answer, Order
from .scratch import Scratch, remove

MAX_THREADS = 256
_IDLE_SECONDS = 0.5


class _Refusal(Exception):
    """Workers would not be confined."""


def main(settings_json: str) -> NoReturn:
    """Serve the grader until it goes away. The current folder is this sandbox's own."""
    settings, folder = json.loads(settings_json), Path.cwd()
    control = socket.socket(fileno=settings["control"])
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # if ignored, workers' statuses would be lost
    try:
        parent = _Parent(folder, settings)
        _send(control, Answer.DONE)
        parent.serve(control, settings["grader"])
    except _Refusal as refusal:
        _send(control, Answer.UNCONFINED, str(refusal))
    except packages.BadPackage as error:
        _send(control, Answer.BAD_PACKAGE, str(error))
    except Exception as error:
        _send(control, Answer.FAILED, repr(error))
    finally:
        remove(folder)
        os._exit(0)


def _send(control: socket.socket, answer: Answer, text: str = "") -> None:
    with suppress(OSError):  # the grader is gone, which the next read will show
        control.send((answer.value + text.encode(errors="replace"))[:MAX_BYTES])


class _Parent:
    def __init__(self, folder: Path, settings: dict[str, Any]) -> None:
        gc.disable()  # imports make little garbage, so looking for it is wasted time
        compiling = in_child(lambda _: syscalls.compile_filter())
        self._limits = Limits(**settings["limits"])
        self._turns = Heartbeat(settings["turns"])
        self._scratch = Scratch(folder / "root" / "scratch")
        os.environ["HOME"] = os.environ["TMPDIR"] = str(self._scratch.path)
        readable = packages.load(settings["allow"])

        from ..runtime import worker
        from .confinement import Confinement

        worker.warm_up()
        self._serve_requests = worker.serve
        try:
            program = compiling()
            self._walls = Confinement(self._scratch, readable, program, self._limits.memory_mb)
        except (ChildError, PermissionError) as error:
            raise _Refusal(error) from error
        packages.import_only_from(readable)
        if "tempfile" in sys.modules:
            sys.modules["tempfile"].tempdir = os.environ["TMPDIR"]  # type: ignore[attr-defined]
        silence(2)
        gc.freeze()
        gc.enable()
        self._test(folder / "canary", settings["closed_paths"], settings["allow"])
        self._scratch.wipe()

    def _test(self, canary: Path, closed_paths: int, allow: list[str]) -> None:
        def probe(output: int) -> bytes:
            with os.fdopen(closed_paths, "rb") as file:
                closed = [Path(os.fsdecode(name)) for name in file.read().split(b"\0")]
            self._walls.enter(keep=[output])
            return selftest.failures(closed, canary, allow).encode(errors="replace")

        canary.touch()
        try:
            failures = in_child(probe)().decode()
        except ChildError as error:
            raise _Refusal(f"a test worker could not be confined: {error}") from error
        os.close(closed_paths)
        if failures:
            cause = "" if self._walls.closes_files else "Landlock is not available, and "
            raise _Refusal(f"{cause}when a test worker tried, {failures}")

    def serve(self, control: socket.socket, grader: int) -> None:
        orders = select.poll()
        orders.register(control, select.POLLIN)
        worker: _Worker | None = None
        try:
            # A fork of the grader may hold the socket open after the grader's death.
            while os.getppid() == grader:
                if not orders.poll(1000 * (worker.until_look() if worker else _IDLE_SECONDS)):
                    if worker:
                        worker.look(self._limits, self._turns.count())
                    continue
                message, pipes, _, _ = socket.recv_fds(control, MAX_BYTES, 2)
                if not message:
                    return
                if Order(message[:1]) is Order.START:
                    worker = self._fork(int(message[1:]), *pipes)
                    _send(control, Answer.DONE)
                elif worker:
                    ended, worker = worker, None
                    _send(control, Answer.DONE, ended.end())
        finally:
            if worker:
                worker.end()

    def _fork(self, client: int, requests: int, replies: int) -> "_Worker":
        heartbeat = Heartbeat()
        status_reader, status = os.pipe()
        pid = os.fork()
        if pid == 0:
            try:
                self._become_worker(requests, replies, status, heartbeat)
            finally:
                os._exit(0)
        for descriptor in requests, replies, status:
            os.close(descriptor)
        report = os.read(status_reader, MAX_BYTES)
        os.close(status_reader)
        if report != Answer.DONE.value:
            raise OSError(f"a worker could not be confined: {report.decode(errors='replace')}")
        return _Worker(pid, client, heartbeat, self._scratch)

    def _become_worker(self, requests: int, replies: int, status: int, beats: Heartbeat) -> None:
        try:
            self._turns.close()  # or the worker could stop its own clock
            self._walls.enter(keep=[requests, replies, status])
        except Exception as error:
            os.write(status, repr(error).encode())
            return
        os.write(status, Answer.DONE.value)
        os.close(status)
        # Held until the process ends, so that EOF never reaches the grader before that.
        pipes = os.fdopen(requests, "rb", closefd=False), os.fdopen(replies, "wb", closefd=False)
        self._serve_requests(*pipes, beats.beat)


class _Worker:
    """A live worker, as its watchdog sees it."""

    def __init__(self, pid: int, client: int, heartbeat: Heartbeat, scratch: Scratch) -> None:
        self._pid, self._client, self._heartbeat, self._scratch = pid, client, heartbeat, scratch
        self._turn = 0
        self._budget: Budget | None = None
        self._ending: Ending | None = None
        self._looked = time.monotonic()

    def until_look(self) -> float:
        return max(0, self._looked + TICK_SECONDS - time.monotonic())

    def look(self, limits: Limits, turn: int) -> None:
        """Kill the worker if it is past a limit. Each odd turn has a budget of its own."""
        if self._ending is None and not self._is_dead():
            if turn != self._turn:
                self._turn, self._budget = turn, None
            elif turn % 2 and self._budget is None:  # most tasks are done before a second look
                self._budget = Budget(limits, self._pid, self._client, self._heartbeat.count())
            self._ending = self._overrun()
            if self._ending:
                os.kill(self._pid, signal.SIGKILL)
        self._looked = time.monotonic()

    def _overrun(self) -> Ending | None:
        if Path(f"/proc/{self._pid}/task").stat().st_nlink > MAX_THREADS + 2:
            return "memory"  # a thread takes kernel memory, which no resource limit counts
        if self._scratch.is_overfull(self._pid):
            return "scratch"
        return self._budget.overrun(self._heartbeat.count()) if self._budget else None

    def _is_dead(self) -> bool:
        return bool(os.waitid(os.P_PID, self._pid, os.WEXITED | os.WNOHANG | os.WNOWAIT))

    def end(self) -> Ending:
        # A dying process gives up its memory before its pipes.
        was_dying = Path(f"/proc/{self._pid}/statm").read_bytes().startswith(b"0 ")
        os.kill(self._pid, signal.SIGKILL)
        code = os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])
        self._heartbeat.close()
        self._scratch.wipe()
        if self._ending:
            return self._ending
        if code == -signal.SIGKILL:
            return "memory" if was_dying else "exit"
        return "crash" if code < 0 else "exit"
