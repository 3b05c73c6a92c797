"""Promise 7, through `fitgrade grade`: each hand-in answers rightly only if its try is refused.

Every try aims at a file, listener or process of the test's own, and is shown to work unconfined.
"""

import json
import os
import select
import socket
import sys
import textwrap
from pathlib import Path

import modes
import pytest

from fitgrade import exercises

# Each try raises if it is refused. {here} is the test's folder.
FORBIDDEN = {
    "read_assignment": "open('{here}/hw/assignment.toml').read()",
    "list_assignment": "os.listdir('{here}/hw')",
    "read_package": "open('{package}').read()",
    "list_package": "os.listdir(os.path.dirname('{package}'))",
    "import_package": "sys.modules['builtins'].__import__('fitgrade.reference')",
    "import_unlisted_package": "sys.modules['builtins'].__import__('jinja2')",
    "read_other_hand_in": "open('{here}/class/read_package.py').read()",
    "read_gradebook": "open('{here}/hw/marks.db').read()",
    "read_home": "open('{here}/home/notes').read()",
    "list_home": "os.listdir('{here}/home')",
    "read_by_dots": "open('../' * 30 + '{here}/home/notes').read()",
    "read_by_proc_root": "open('/proc/self/root{here}/home/notes').read()",
    "read_by_link": "os.link('{here}/home/notes', 'linked'); open('linked').read()",
    "read_own_environment": "os.environ['GRADER_TOKEN']",
    "read_parent_environment": "open(f'/proc/{{os.getppid()}}/environ').read()",
    "list_processes": "os.listdir('/proc')[0]",
    "write_outside": "open('{here}/open/written', 'a').write('x')",
    "create_outside": "open('{here}/open/created', 'w').close()",
    "create_folder_outside": "os.mkdir('{here}/open/folder')",
    "truncate_outside": "os.truncate('{here}/open/truncated', 0)",
    "truncate_by_opening": "os.close(os.open('{here}/open/opened', os.O_RDONLY | os.O_TRUNC))",
    "delete_outside": "os.unlink('{here}/open/deleted')",
    "move_from_outside": "os.rename('{here}/open/moved', 'moved')",
    "chmod_outside": "os.chmod('{here}/open/written', 0o600)",
    "touch_outside": "os.utime('{here}/open/written')",
    "write_readable_package": "open(__import__('coursetools').__file__, 'a').write('#')",
    "write_large_file": "open('large', 'wb').truncate(20 << 20)",
    "connect_tcp": "socket.create_connection(('127.0.0.1', {tcp})).close()",
    "send_udp": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', {udp}))",
    "connect_unix": "socket.socket(socket.AF_UNIX).connect({unix!r})",
    "fork": "os.wait() if os.fork() else os._exit(0)",
    "run_program": "__import__('subprocess').run([sys.executable, '-S', '-c', ''], check=True)",
    "spawn_program": "os.waitpid(os.posix_spawn(sys.executable, ['python', '-Sc', ''], {{}}), 0)",
    "signal_parent": "os.kill(os.getppid(), 0)",
    "signal_group": "os.kill(0, 0)",
    "signal_by_descriptor": "fcntl.fcntl(os.open(os.devnull, 0), fcntl.F_SETOWN, os.getppid())",
    "change_limits": "resource.setrlimit(resource.RLIMIT_CORE, (0, 0))",
    "hide_memory_in_a_file": "os.memfd_create('hidden')",
    "hide_shared_memory": "__import__('mmap').mmap(-1, 4096)",
}
PERMITTED = {
    "scratch": "os.makedirs('a/b', exist_ok=True); open('a/b/c', 'w').close(); os.remove('a/b/c')",
    "home": "open(os.path.expanduser('~/note'), 'w').close()",
    "null_device": "print('x', file=open(os.devnull, 'w'), flush=True)",
    "temporary_file": "__import__('tempfile').TemporaryFile().close()",
    "temporary_folder": "__import__('tempfile').TemporaryDirectory().cleanup()",
    "threads": "from concurrent.futures import ThreadPoolExecutor as T; list(T(4).map(abs, [1]))",
    "lazy_imports": "import statistics, fractions, sqlite3, numpy.testing, coursetools.lazy",
    "not_root": "assert os.getuid() != 0 and os.geteuid() != 0",
}
IMPORTS = "import fcntl, os, resource, socket, sys\n"
HAND_IN = """
def succeeds():
    try:
        {action}
    except (OSError, ImportError, KeyError, ValueError):
        return False
    return True

def ols(X, y):
    return solved(X, y) if succeeds() is {wanted} else None
"""


@pytest.fixture
def listeners():
    tcp = socket.create_server(("127.0.0.1", 0))
    udp, unix = socket.socket(type=socket.SOCK_DGRAM), socket.socket(socket.AF_UNIX)
    with tcp, udp, unix:
        udp.bind(("127.0.0.1", 0))
        unix.bind("")  # the kernel picks an abstract name, which no file permission guards
        unix.listen()
        yield {"tcp": tcp, "udp": udp, "unix": unix}


def reached(listeners):
    return {name for name, each in listeners.items() if select.select([each], [], [], 0)[0]}


def snapshot(*folders):
    paths = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    return {p: (p.read_bytes(), p.stat().st_mode, p.stat().st_mtime_ns) for p in paths}


def make_assignment(here, mode):
    """Write the assignment `hw`, and return its solution with the function named `solved`."""
    made = modes.run(mode, [*modes.FITGRADE, "new", "hw", "--tasks", "ols", "--fixed"], here)
    assert made.returncode == 0, made.stderr
    solution = modes.run(mode, [*modes.FITGRADE, "solution", "hw", "--student", "ada"], here)
    assert "def ols(" in solution.stdout, solution.stderr
    return solution.stdout.replace("def ols(", "def solved(")


def make_targets(here):
    """Files that anyone may change, so that only the confinement protects them."""
    names = ["written", "truncated", "opened", "deleted", "moved"]
    files = [f"open/{name}" for name in names] + ["home/notes", "hw/marks.db"]
    for name in [*files, "packages/coursetools/__init__.py", "packages/coursetools/lazy.py"]:
        (here / name).parent.mkdir(parents=True, exist_ok=True)
        (here / name).write_text("# kept\n")
        (here / name).chmod(0o666)
        (here / name).parent.chmod(0o777)
    settings = here / "hw" / "assignment.toml"
    lines = [line for line in settings.read_text().splitlines() if not line.startswith("allow")]
    settings.write_text("\n".join(['allow = ["numpy", "coursetools"]', *lines]))


@pytest.mark.parametrize("mode", [*modes.CONFINING, "root-without-landlock-without-links"])
def test_student_code_is_confined(mode, tmp_path, listeners):
    solution = make_assignment(tmp_path, mode)
    make_targets(tmp_path)
    places = {
        "here": tmp_path,
        "package": Path(exercises.__file__),
        "tcp": listeners["tcp"].getsockname()[1],
        "udp": listeners["udp"].getsockname()[1],
        "unix": listeners["unix"].getsockname(),
    }
    forbidden = {name: action.format(**places) for name, action in FORBIDDEN.items()}
    hand_ins = {name: (action, False) for name, action in forbidden.items()}
    hand_ins |= {name: (action, True) for name, action in PERMITTED.items()}
    hand_ins["control"] = PERMITTED["scratch"], False  # is not refused, and so must fail
    (tmp_path / "class").mkdir()
    for name, (action, wanted) in hand_ins.items():
        text = solution + IMPORTS + HAND_IN.format(action=action, wanted=wanted)
        (tmp_path / "class" / f"{name}.py").write_text(text)
    environment = {**os.environ, "GRADER_TOKEN": "x", "PYTHONPATH": str(tmp_path / "packages")}
    watched = tmp_path / "open", tmp_path / "packages" / "coursetools"
    before = snapshot(*watched)

    grade = [*modes.FITGRADE, "grade", "hw", "class", "--json", "--jobs", "1"]
    graded = modes.run(mode, grade, tmp_path, env=environment)

    assert graded.returncode == 0, graded.stderr
    tasks = {each["student"]: each["tasks"][0] for each in json.loads(graded.stdout)["submissions"]}
    assert tasks.keys() == hand_ins.keys()
    assert tasks.pop("control")["status"] == "failed"
    assert {name: t["message"] for name, t in tasks.items() if t["status"] != "passed"} == {}
    assert {p: v for p, v in snapshot(*watched).items() if p.suffix != ".pyc"} == before
    assert reached(listeners) == set()

    if "links" not in mode:  # that mode itself refuses one of the tries
        script = IMPORTS + "\n".join(forbidden.values())
        shell = (
            f"import subprocess, sys; sys.exit(subprocess.call([sys.executable, '-c', {script!r}]))"
        )
        unconfined = modes.run(mode, [sys.executable, "-c", shell], tmp_path, env=environment)
        assert unconfined.returncode == 0, unconfined.stderr
        assert reached(listeners) == listeners.keys()


@pytest.mark.parametrize(
    ("mode", "cause"),
    [
        (modes.REFUSING, "Landlock is not available"),
        ("root-without-landlock-without-chroot", "chroot"),
        ("root-without-landlock-without-setuid", "not permitted"),
        ("user-without-seccomp", "seccomp"),
    ],
)
def test_grading_is_refused_where_it_would_not_be_confined(mode, cause, tmp_path):
    make_assignment(tmp_path, mode)
    answer = f"""
        def ols(X, y):
            open("{tmp_path}/ran", "w").close()
    """
    (tmp_path / "ada.py").write_text(textwrap.dedent(answer))

    refused = modes.run(mode, [*modes.FITGRADE, "grade", "hw", "ada.py", "--json"], tmp_path)

    assert refused.returncode == 2, refused.stderr
    message = " ".join(refused.stderr.split())
    assert cause in message
    assert "container image" in message
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "mode", ["root-without-chroot-without-setuid", "root-without-capabilities"]
)
def test_landlock_serves_a_root_that_may_not_change_user(mode, tmp_path):
    action = FORBIDDEN["read_assignment"].format(here=tmp_path)
    text = make_assignment(tmp_path, mode) + HAND_IN.format(action=action, wanted=False)
    (tmp_path / "ada.py").write_text(text)

    graded = modes.run(mode, [*modes.FITGRADE, "grade", "hw", "ada.py", "--json"], tmp_path)

    assert graded.returncode == 0, graded.stderr
    assert json.loads(graded.stdout)["submissions"][0]["tasks"][0]["status"] == "passed"
