"""Run a command as each kind of host would: as an ordinary user or root, with or without Landlock.

    @pytest.mark.parametrize("mode", modes.CONFINING)
    def test_something(mode, tmp_path):
        done = modes.run(mode, [*modes.FITGRADE, "grade", "hw", "ada.py"], cwd=tmp_path)

Nothing on the host is changed, except that `cwd` is given to the ordinary user.
"""

import ctypes
import errno
import os
import stat
import subprocess
import sys
from pathlib import Path

CONFINING = ["user", "root", "root-without-landlock"]
REFUSING = "user-without-landlock"
FITGRADE = [sys.executable, "-m", "fitgrade.autograder.cli"]
USER = 54321

_CHECKOUT = Path(__file__).resolve().parents[1]
_CLONE_NEWNS, _MS_BIND, _MS_REC, _MS_PRIVATE = 0x20000, 1 << 12, 1 << 14, 1 << 18
_PR_CAPBSET_DROP = 24
_NO_NAMESPACE = 77


def command(mode, arguments):
    """The command line that runs `arguments` in a mode. Skips the test if this host cannot."""
    import pytest

    if sys.platform != "linux":
        pytest.skip("confinement needs Linux")
    if mode.startswith("root") and os.geteuid() != 0:
        pytest.skip("needs root")
    return [sys.executable, __file__, mode, *map(str, arguments)]


def run(mode, arguments, cwd, **options):
    """Like `subprocess.run`, with text output captured. HOME is `cwd`/home."""
    import pytest

    done = subprocess.run(
        command(mode, arguments), cwd=cwd, capture_output=True, text=True, timeout=300, **options
    )
    if done.returncode == _NO_NAMESPACE:
        pytest.skip("an ordinary user cannot reach this Python, and root may not mount it")
    return done


def _become_user():
    for path in [Path.cwd(), *Path.cwd().rglob("*")]:
        os.lchown(path, USER, USER)
    interpreter = Path(sys.executable).resolve().parents[1]
    _reveal([interpreter, Path(sys.base_prefix), Path(sys.prefix), _CHECKOUT, Path.cwd()])
    os.setgroups([])
    os.setgid(USER)
    os.setuid(USER)


def _reveal(folders):
    """In a private mount namespace, cover each closed folder above these, and put them back."""
    covered = {}
    for folder in {folder.resolve() for folder in folders}:
        closed = [above for above in folder.parents if not above.stat().st_mode & stat.S_IXOTH]
        if closed:
            covered[folder] = closed[-1]
    if not covered:
        return
    libc = ctypes.CDLL(None, use_errno=True)

    def mount(source, target, kind, flags, options=None):
        if libc.mount(source, bytes(target), kind, ctypes.c_ulong(flags), options) != 0:
            raise OSError(ctypes.get_errno(), f"cannot mount {target}")

    if libc.unshare(_CLONE_NEWNS) != 0:
        sys.exit(_NO_NAMESPACE)
    mount(None, Path("/"), None, _MS_REC | _MS_PRIVATE)
    here, handles = Path.cwd(), {folder: os.open(folder, os.O_PATH) for folder in sorted(covered)}
    for closed in set(covered.values()):
        mount(b"tmpfs", closed, b"tmpfs", 0, b"mode=755")
    mask = os.umask(0o022)
    for folder, handle in handles.items():
        folder.mkdir(parents=True, exist_ok=True)
        mount(b"/proc/self/fd/%d" % handle, folder, None, _MS_BIND | _MS_REC)
    os.umask(mask)
    os.chdir(here)


def deny(*calls, error=errno.EPERM):
    """Make system calls fail in this process and all that it starts."""
    import pyseccomp

    rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    for call in calls:
        rules.add_rule(pyseccomp.ERRNO(error), call)
    rules.load()


def _launch(mode, *arguments):
    """A mode is "user" or "root", then "-without-" and each thing that the host lacks."""
    home = Path.cwd() / "home"
    home.mkdir(exist_ok=True)
    os.environ["HOME"] = str(home)
    who, *lacking = mode.split("-without-")
    if "landlock" in lacking:
        deny(444, 445, 446, error=errno.ENOSYS)  # Landlock's three calls, on any architecture
    if "chroot" in lacking:
        deny("chroot")
    if "setuid" in lacking:
        deny("setuid", "setresuid", "setgroups")
    if "links" in lacking:
        deny("link", "linkat", "mknod", "mknodat")
    if "seccomp" in lacking:
        deny("seccomp", "prctl", error=errno.EINVAL)
    if "capabilities" in lacking:
        for capability in range(64):
            ctypes.CDLL(None).prctl(_PR_CAPBSET_DROP, capability, 0, 0, 0)
    if who == "user" and os.geteuid() == 0:
        _become_user()
    os.execv(arguments[0], arguments)


if __name__ == "__main__":
    _launch(*sys.argv[1:])
