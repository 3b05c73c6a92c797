"""Runs student code confined. This is the grader's side; `parent` is the other."""

import json
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import BinaryIO, cast

from ..errors import UserError
from ..runtime.process import WORKER_ENVIRONMENT, Ending, Heartbeat, Limits, Process
from .messages import MAX_BYTES, Answer, Order
from .scratch import remove

_AUTOGRADER = Path(__file__).resolve().parents[1]
_INHERITED = ("LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONHOME")
_PATIENCE_SECONDS = 300  # for the warm parent's answer, on a machine that may be very busy

# Our modules load under another name, so that no worker finds `fitgrade` imported.
_BOOTSTRAP = """\
import sys
root, settings, *sys.path[:] = sys.argv[1:]
del sys.argv[1:]
for name, folder in ("_confined", root), ("_confined.sandbox", root + "/sandbox"):
    sys.modules[name] = type(sys)(name)
    sys.modules[name].__path__ = [folder]
from _confined.sandbox.parent import main
main(settings)
"""


class Unconfined(UserError):
    """This machine cannot confine student code."""


class SandboxError(RuntimeError):
    """The sandbox itself failed. This is never the student's fault."""


def _refusal(cause: str) -> Unconfined:
    return Unconfined(
        f"Student code cannot be confined on this machine, so it was not run: {cause}.\n"
        "Grade inside the container image (see Containerfile), on Windows in WSL 2, or on a "
        "Linux that has libseccomp and either Landlock (5.13 or later) or root."
    )


class Sandbox:
    """Starts confined workers, one at a time, from a parent that warms up in the background.

    Workers may import the packages in `allow`. The self-test proves that they cannot read the
    paths in `private`; like any other path outside Python, these are closed by default.
    """

    def __init__(self, limits: Limits, allow: Sequence[str], private: Sequence[Path]) -> None:
        self._limits, self._allow = limits, list(allow)
        self._private = [path.resolve() for path in private]
        self._worker: _Worker | None = None
        self._parent = self._launch() if sys.platform == "linux" else None

    def __enter__(self) -> "Sandbox":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self) -> Process:
        """Give a fresh worker, ending the last. The first call waits for the self-test."""
        if sys.platform != "linux":
            raise _refusal("confinement needs Linux")
        self._end_worker()
        if self._parent is None or self._parent.is_lost():
            self.close()
            self._parent = self._launch()
        self._parent.await_self_test()
        self._worker = _Worker(self._parent)
        return self._worker

    def close(self) -> None:
        self._end_worker()
        if self._parent is not None:
            self._parent.close()
            self._parent = None

    def _launch(self) -> "_Parent":
        return _Parent(self._limits, self._allow, self._private)

    def _end_worker(self) -> None:
        if self._worker is not None:
            with suppress(SandboxError):  # nobody is waiting for this worker's result
                self._worker.end()
            self._worker = None


class _Parent:
    """The connection to a warm parent."""

    def __init__(self, limits: Limits, allow: list[str], private: list[Path]) -> None:
        self._tested = self._closed = False
        self._folder = Path(tempfile.mkdtemp(prefix="fitgrade-")).resolve()
        self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with (
            theirs,
            tempfile.TemporaryFile(dir=self._folder) as closed_paths,
            tempfile.TemporaryFile(dir=self._folder) as turns,
        ):
            turns.truncate(8)
            self.turns = Heartbeat(turns.fileno())  # odd while a task's budget runs
            # Only the self-test's worker reads this file: paths can name students.
            closed_paths.write(b"\0".join(map(os.fsencode, [*private, *_always_private()])))
            closed_paths.seek(0)
            settings = {
                "limits": asdict(limits),
                "allow": allow,
                "grader": os.getpid(),
                "control": theirs.fileno(),
                "closed_paths": closed_paths.fileno(),
                "turns": turns.fileno(),
            }
            arguments = [str(_AUTOGRADER), json.dumps(settings), *_import_path()]
            self._process = subprocess.Popen(
                [sys.executable, "-s", "-c", _BOOTSTRAP, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno(), closed_paths.fileno(), turns.fileno()],
                cwd=self._folder,
                env=_environment(),
                start_new_session=True,  # no terminal, and Ctrl-C leaves it time to clean up
                umask=0o022,
            )
        self._control.settimeout(_PATIENCE_SECONDS)

    def await_self_test(self) -> None:
        if not self._tested:
            self._answer()
            self._tested = True

    def is_lost(self) -> bool:
        if self._closed or not self._tested:
            return self._closed
        hang_up = select.poll()
        hang_up.register(self._control, select.POLLHUP)
        return bool(hang_up.poll(0))

    def ask(self, order: Order, descriptors: Sequence[int] = ()) -> str:
        with suppress(OSError):  # the parent is gone, which its answer will show
            socket.send_fds(self._control, [order.value, b"%d" % os.getpid()], descriptors)
        return self._answer()

    def _answer(self) -> str:
        try:
            message = self._control.recv(MAX_BYTES)
        except OSError:
            message = b""
        except BaseException:  # interrupted: a later answer would be taken for this one
            self.close()
            raise
        kind, text = message[:1], message[1:].decode(errors="replace")
        if kind == Answer.DONE.value:
            return text
        self.close()
        if kind == Answer.UNCONFINED.value:
            raise _refusal(text)
        if kind == Answer.BAD_PACKAGE.value:
            raise UserError(text)
        cause = text or f"its parent process ended with status {self._process.returncode}"
        raise SandboxError(f"The sandbox failed: {cause}")

    def close(self) -> None:
        if self._closed:
            return
        self._closed = True
        self._control.close()
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        remove(self._folder)


def _always_private() -> list[Path]:
    package = [_AUTOGRADER.with_name(part) for part in ("autograder", "exercises", "reference")]
    process = Path(f"/proc/{os.getpid()}")
    return [
        *package,
        *(folder / "__init__.py" for folder in package),
        Path(os.path.expanduser("~")),  # noqa: PTH111 (Path.home fails for a user without one)
        *(process / entry for entry in ("environ", "cmdline", "mem", "fd")),
    ]


def _import_path() -> list[str]:
    """The grader's import path, less the current folder, which may hold hand-ins."""
    here = os.path.realpath(os.curdir)
    return [p for p in sys.path if Path(p).is_absolute() and os.path.realpath(p) != here]


def _environment() -> dict[str, str]:
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    confined = {
        "JOBLIB_MULTIPROCESSING": "0",  # scikit-learn's `n_jobs` starts no processes
        "PYTHONTZPATH": "",  # time zones come from the tzdata package, not from the host's files
    }
    return inherited | WORKER_ENVIRONMENT | confined


class _Worker:
    """A confined `Process`. Its pipes pass through the parent, which never reads them."""

    def __init__(self, parent: _Parent) -> None:
        self._parent = parent
        self._ending: Ending | None = None
        (their_requests, requests), (replies, their_replies) = os.pipe(), os.pipe()
        self.requests: BinaryIO = os.fdopen(requests, "wb")
        self.replies: BinaryIO = os.fdopen(replies, "rb")
        try:
            parent.ask(Order.START, [their_requests, their_replies])
        except BaseException:
            self._close_pipes()
            raise
        finally:
            os.close(their_requests)
            os.close(their_replies)

    @contextmanager
    def watch(self) -> Iterator[None]:
        self._parent.turns.beat()
        try:
            yield
        finally:
            self._parent.turns.beat()

    def end(self) -> Ending:
        if self._ending is None:
            try:
                self._ending = cast(Ending, self._parent.ask(Order.END))
            finally:
                self._close_pipes()
        return self._ending

    def _close_pipes(self) -> None:
        for pipe in (self.requests, self.replies):
            with suppress(OSError):  # unsent requests have nowhere to go
                pipe.close()
