"""Workers' limits and life cycle, with real student code in real processes."""

import os
import signal
import subprocess
import sys
import tempfile
import textwrap
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import modes
import pytest
from support import wait_until

from fitgrade.autograder.errors import UserError
from fitgrade.autograder.runtime.process import Limits, PlainProcess
from fitgrade.autograder.runtime.session import Died, Rules, Session, request
from fitgrade.autograder.runtime.source import Source
from fitgrade.autograder.sandbox import Sandbox, SandboxError, Unconfined

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="confinement needs Linux")

TIGHT = Limits(call_seconds=0.3, task_seconds=0.8, memory_mb=200)
SPIN = "start = time.process_time()\nwhile time.process_time() < start + {}: pass\nreturn 1"
IMPORT_THESE = f"""
import sys
sys.path[:0] = {[str(Path(file).parent) for file in (__file__, modes.__file__)]}
from test_workers import *
"""


@contextmanager
def session(start, body, allow=("numpy",)):
    """Give a function that calls an answer with this body so many times, for its last value."""
    text = "import os, sys, time\ndef answer():\n" + textwrap.indent(textwrap.dedent(body), "    ")
    source = Source("ada.py", [{"kind": "script", "text": text}])
    with Session(start, source, Rules({"answer": []}, [], list(allow), [])) as opened:

        def call(times=1):
            try:
                last = opened.run(request("answer", [([], 1)] * times, 0, explain=True), times)[-1]
            except Died as death:
                return death.ending
            return f"{last.error} {last.explanation}".strip() if last.error else last.value

        yield call


def outcome(start, body, times=1, **options):
    with session(start, body, **options) as call:
        return call(times)


def is_gone(pid):
    try:
        return ") Z " in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return True


@pytest.fixture(scope="module")
def tight():
    with Sandbox(TIGHT, [], []) as sandbox:
        yield sandbox


@pytest.fixture(scope="module")
def roomy():
    with Sandbox(Limits(), [], []) as sandbox:
        yield sandbox


@pytest.fixture(params=["confined", "plain"])
def start(request, tight):
    return tight.start if request.param == "confined" else lambda: PlainProcess(TIGHT)


@pytest.mark.parametrize(
    ("body", "times", "expected"),
    [
        ("while True: pass", 1, "timeout"),
        ("return sum(range(10**12))", 1, "timeout"),  # one native call, which holds the GIL
        (SPIN.format(0.1), 5, 1),  # longer than one call may take, but each call starts afresh
        (SPIN.format(0.1), 50, "timeout"),
        ("time.sleep(1000)", 1, "stalled"),
        ("time.sleep(0.1)", 200, "stalled"),
        ("os._exit(0)", 1, "exit"),
        ("os.abort()", 1, "crash"),
        ("os.kill(os.getpid(), 11)", 1, "crash"),
        ("import ctypes; ctypes.string_at(0)", 1, "crash"),
        ("return len(bytes(300 << 20))", 1, "memory"),
        ("return len(bytes(150 << 20)) >> 20", 1, 150),
    ],
)
def test_limits(start, body, times, expected):
    assert outcome(start, body, times) == expected


def test_each_task_has_its_own_budget_and_none_runs_between_them(start):
    with session(start, SPIN.format(0.1)) as call:
        assert call(5) == 1
        time.sleep(0.5)
        assert call(5) == 1


def test_hashes_repeat_in_every_kind_of_worker(tight):
    body = "return str(hash('ridge'))"
    assert outcome(tight.start, body) == outcome(lambda: PlainProcess(TIGHT), body)


@contextmanager
def crowded(pid):
    """Leave a process about a tenth of a core."""
    cores = os.sched_getaffinity(pid)
    # A session each, since the kernel may share a core between sessions.
    spin = ["sh", "-c", "while :; do :; done"]
    rivals = [subprocess.Popen(spin, start_new_session=True) for _ in range(9)]
    try:
        for each in pid, *(rival.pid for rival in rivals):
            os.sched_setaffinity(each, {min(cores)})
        yield
    finally:
        for rival in rivals:
            rival.kill()
            rival.wait()
        with suppress(ProcessLookupError):
            os.sched_setaffinity(pid, cores)


def test_waiting_for_a_core_is_free(tight):
    body = """
        sys.calls, began = getattr(sys, "calls", 0) + 1, time.monotonic()
        while sys.calls > 1 and time.monotonic() < began + 0.7: pass
        return os.getpid()
    """
    with session(tight.start, body) as call:
        worker = call()
        with crowded(worker):
            assert call() == worker


def test_waiting_for_a_grader_that_waits_for_a_core_is_free(tight):
    def helper(arguments, keywords):
        began = time.monotonic()
        while time.monotonic() < began + 0.7:
            pass
        return 1

    source = Source("ada.py", [{"kind": "script", "text": "def answer():\n    return helper()"}])
    frame = request("answer", [([], 1)], 0, helpers=["helper"])
    rules = Rules({"answer": [], "helper": []}, [], [], [])
    with Session(tight.start, source, rules) as opened, crowded(0):
        assert opened.run(frame, 1, {"helper": helper})[0].value == 1


@pytest.mark.parametrize(
    "body",
    [
        "for n in range(10): open(str(n), 'wb').truncate(15 << 20)",
        "for n in range(1100): open(str(n), 'w').close()",
        "for n in range(1100): os.mkdir('d' * 50); os.chdir('d' * 50)",
        """
        import ctypes
        for n in range(10):
            with open(str(n), 'w+b', buffering=0) as file:
                file.write(b'x')
                ctypes.CDLL(None).mmap(None, 1, 1, 1, file.fileno(), 0)
            os.remove(str(n))
        """,
    ],
    ids=["bytes", "entries", "depth", "deleted but mapped"],
)
def test_scratch_is_capped_and_wiped(roomy, body):
    assert outcome(roomy.start, textwrap.dedent(body) + "\ntime.sleep(1000)") == "scratch"
    assert outcome(roomy.start, "return len(os.listdir())") == 0


def test_threads_are_capped(roomy):
    body = """
        import threading
        threading.stack_size(1 << 16)
        for _ in range(400):
            threading.Thread(target=time.sleep, args=[1000]).start()
        time.sleep(1000)
    """
    assert outcome(roomy.start, body) == "memory"


def test_a_worker_holds_only_its_pipes_and_the_null_device():
    body = """
        import stat
        kinds = ""
        for descriptor in range(1024):
            try:
                kinds += stat.filemode(os.fstat(descriptor).st_mode)[0]
            except OSError:
                pass
        return kinds
    """
    crowd = [os.open(os.devnull, os.O_RDONLY) for _ in range(500)]  # the sandbox's come above these
    with Sandbox(Limits(), [], []) as sandbox:
        for descriptor in crowd:
            os.close(descriptor)
        assert outcome(sandbox.start, body) == "cccpp"


def test_a_worker_shares_no_memory_but_its_heartbeat(roomy):
    with session(roomy.start, "return os.getpid()") as call:
        assert Path(f"/proc/{call()}/maps").read_text().count(" rw-s ") == 1


def test_nothing_private_is_in_a_workers_memory(tmp_path, monkeypatch):
    def memory(pid):
        for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
            if " rw" in line:
                low, high = (int(bound, 16) for bound in line.split()[0].split("-"))
                with Path(f"/proc/{pid}/mem").open("rb", buffering=0) as file:
                    yield os.pread(file.fileno(), high - low, low)

    def found(pid):
        regions = list(memory(pid))
        words = b"in-environment", b"in-private-path", b"in-hand-in", b"in-file-name"
        return {word for word in words if any(word in region for region in regions)}

    monkeypatch.setenv("GRADER_TOKEN", "in-environment")
    body = (
        "open('in-file' + '-name', 'w').close(); time.sleep(0.1); return os.getpid() # in-hand-in"
    )
    with Sandbox(Limits(), [], [tmp_path / "in-private-path"]) as sandbox:
        with session(sandbox.start, body) as call:
            assert found(call()) == {b"in-hand-in", b"in-file-name"}
        with session(sandbox.start, "return os.getpid()") as call:
            assert found(call()) == set()


def test_the_standard_library_imports_as_it_does_unconfined():
    skipped = (
        "antigravity this idlelib turtledemo turtle tkinter test curses dbm readline crypt nis"
    )
    body = f"""
        import importlib
        public = {{name for name in sys.stdlib_module_names if name[0] != '_'}}
        failed = []
        for name in sorted(public - set({skipped!r}.split())):
            try:
                importlib.import_module(name)
            except ImportError:
                failed.append(name)
        return ' '.join(failed)
    """
    limits = Limits(call_seconds=60, task_seconds=60)
    with Sandbox(limits, [], []) as sandbox:
        assert outcome(sandbox.start, body) == outcome(lambda: PlainProcess(limits), body)


def test_the_scientific_stack_works_when_allowed():
    allow = ["numpy", "scipy", "sklearn", "pandas"]
    body = """
        import numpy as np, pandas as pd, scipy.signal
        from sklearn.cluster import KMeans
        from sklearn.linear_model import LassoCV
        from sklearn.model_selection import cross_val_score
        X = np.random.default_rng(0).normal(size=(40, 2))
        KMeans(2, n_init=1).fit(X)
        str(pd.DataFrame(X).describe())
        return bool(cross_val_score(LassoCV(), X, X[:, 0], cv=2, n_jobs=-1).min() > 0.9)
    """
    with Sandbox(Limits(call_seconds=30), allow, []) as sandbox:
        assert outcome(sandbox.start, body, allow=allow) is True


@pytest.mark.parametrize(
    ("name", "cause"), [("scikit-learn", "not installed"), ("fitgrade", "holds the solutions")]
)
def test_a_package_that_cannot_be_allowed_is_named(name, cause):
    with Sandbox(Limits(), [name], []) as sandbox, pytest.raises(UserError, match=cause):
        sandbox.start()


def test_the_self_test_finds_a_private_path_that_workers_can_read():
    with Sandbox(Limits(), [], [Path(textwrap.__file__)]) as sandbox:  # noqa: SIM117
        with pytest.raises(Unconfined, match=r"could read .*textwrap\.py"):
            sandbox.start()


def test_other_systems_are_refused(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    with Sandbox(Limits(), [], []) as sandbox, pytest.raises(Unconfined, match="WSL"):
        sandbox.start()


def test_a_dead_parent_is_no_students_fault_and_is_replaced(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with Sandbox(Limits(), [], []) as sandbox:
        with session(sandbox.start, "return os.getppid(), os.getpid()") as call:
            parent, worker = call()
            os.kill(parent, signal.SIGKILL)
            wait_until(lambda: is_gone(worker))
            with pytest.raises(SandboxError):
                call()
        parent = outcome(sandbox.start, "return os.getppid()")
        os.kill(parent, signal.SIGKILL)  # with no worker, nobody need know
        wait_until(lambda: is_gone(parent))
        assert outcome(sandbox.start, "return 1") == 1
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("mode", modes.CONFINING)
def test_nothing_is_left_when_the_grader_is_killed(mode, tmp_path):
    script = """
        sandbox = Sandbox(Limits(), [], [])
        print(outcome(sandbox.start, "os.mkdir('closed', 0o300); open('closed/x', 'w'); return 1"))
        body = "open('left', 'w'); return f'{len(os.listdir())} {os.getppid()} {os.getpid()}'"
        with session(sandbox.start, body) as call:
            print(call(), flush=True)
            os.kill(os.getpid(), 9)
    """
    (tmp_path / "temp").mkdir()
    environment = {**os.environ, "TMPDIR": str(tmp_path / "temp")}

    done = modes.run(
        mode,
        [sys.executable, "-c", IMPORT_THESE + textwrap.dedent(script)],
        tmp_path,
        env=environment,
    )

    assert done.returncode == -signal.SIGKILL, done.stderr
    _, entries, *pids = done.stdout.split()
    assert entries == "1"
    wait_until(lambda: all(map(is_gone, pids)))
    assert list((tmp_path / "temp").iterdir()) == []


def test_an_unconfined_endless_loop_ends_with_its_checker(tmp_path):
    body = f"""
        print(os.getpid(), file=open("{tmp_path}/pid", "w"), flush=True)
        os.kill(os.getppid(), 9)
        while True: pass
    """
    script = f"{IMPORT_THESE}outcome(lambda: PlainProcess(Limits()), {body!r})"

    subprocess.run([sys.executable, "-c", script], env={**os.environ, "TMPDIR": str(tmp_path)})

    wait_until(lambda: is_gone(int((tmp_path / "pid").read_text())))
