"""The walls around a worker: prepared once in the warm parent, and entered after each fork."""

import ctypes
import os
import resource
import signal
import struct
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from landlock import FSAccess, LandlockError, Ruleset  # type: ignore[import-untyped]

from ..runtime.process import resource_limits
from . import syscalls
from .scratch import MAX_FILE_BYTES, Scratch

NOBODY = 65534
MAX_OPEN_FILES = 32

_PR_SET_PDEATHSIG, _PR_SET_KEEPCAPS, _PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS = 1, 8, 22, 38
_SECCOMP_MODE_FILTER = 2
_CAPABILITY_HEADER = struct.pack("Ii", 0x20080522, 0)  # version 3, this process
_CAP_DAC_OVERRIDE, _CAP_FOWNER, _CAP_KILL = 1 << 1, 1 << 3, 1 << 5
# What it takes to stop another user's process, and to clear away its files.
_CAPS_OVER_WORKERS = _CAP_DAC_OVERRIDE | _CAP_FOWNER | _CAP_KILL

_libc = ctypes.CDLL(None, use_errno=True)
_libc.prctl.argtypes = [ctypes.c_int, *[ctypes.c_ulong] * 4]
_libc.capget.argtypes = _libc.capset.argtypes = [ctypes.c_char_p] * 2


class Confinement:
    """Files are closed by Landlock or, for a root without it, by a jail; the rest by seccomp."""

    def __init__(
        self, scratch: Scratch, readable: Sequence[Path], program: bytes, memory_mb: int
    ) -> None:
        self._parent = os.getpid()
        self._limits = resource_limits(memory_mb, FSIZE=MAX_FILE_BYTES, NOFILE=MAX_OPEN_FILES)
        self._program = ctypes.create_string_buffer(program, len(program))
        self._filter = ctypes.create_string_buffer(  # a struct sock_fprog
            struct.pack("HP", len(program) // 8, ctypes.addressof(self._program))
        )
        self._home = str(scratch.path)
        self._jail: Path | None = None
        self._ruleset = _landlock_ruleset(readable, scratch.path)
        rights = _capabilities() if os.geteuid() == 0 else 0
        self._changes_user = rights & _CAPS_OVER_WORKERS == _CAPS_OVER_WORKERS
        if self._ruleset is None and self._changes_user:
            from . import jail

            self._jail, self._home = scratch.path.parent, f"/{scratch.path.name}"
            jail.build(self._jail, readable, Path(self._home), NOBODY)
            os.chown(scratch.path, NOBODY, NOBODY)
        # Landlock alone decides what root's workers may open. They keep the right to pass file
        # permissions, or they could not reach a Python that lies in a closed home folder.
        kept = rights & _CAP_DAC_OVERRIDE if self._ruleset else 0
        self._capabilities = struct.pack("6I", kept, kept, 0, 0, 0, 0)
        # Above all that is open now, and the few that each fork adds.
        self._descriptors = max(int(each.name) for each in Path("/proc/self/fd").iterdir()) + 64
        os.environ["HOME"] = os.environ["TMPDIR"] = self._home

    @property
    def closes_files(self) -> bool:
        return self._ruleset is not None or self._jail is not None

    def enter(self, keep: Sequence[int]) -> None:
        """Confine this process for good. Of its descriptors above 2, only `keep` stay open."""
        for kind, limit in self._limits.items():
            resource.setrlimit(kind, limit)
        if self._ruleset is not None:
            self._ruleset.apply()
        if self._jail is not None:
            _step("chroot", _libc.chroot(bytes(self._jail)))
        os.chdir(self._home)
        for low, high in pairwise([2, *sorted(keep), self._descriptors]):
            os.closerange(low + 1, high)
        self._drop_privileges()

        _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)  # only now: a change of user clears it
        if os.getppid() != self._parent:
            os._exit(1)
        _prctl(_PR_SET_NO_NEW_PRIVS, 1)
        self._program.raw = syscalls.for_this_process(self._program.raw)
        address = ctypes.addressof(self._filter)
        _step("seccomp", _libc.prctl(_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, address, 0, 0))

    def _drop_privileges(self) -> None:
        if self._changes_user:
            _prctl(_PR_SET_KEEPCAPS, 1)
            # Some containers forbid a change of user. Landlock holds without one; a jail does not.
            with suppress(*([OSError] if self._ruleset else [])):
                os.setgroups([])
                os.setresgid(NOBODY, NOBODY, NOBODY)
                os.setresuid(NOBODY, NOBODY, NOBODY)
        _step("capset", _libc.capset(_CAPABILITY_HEADER, self._capabilities))


def _landlock_ruleset(readable: Sequence[Path], scratch: Path) -> Ruleset | None:
    ctypes.set_errno(0)  # the library takes any earlier error for its own
    try:
        ruleset = Ruleset()
    except (LandlockError, ValueError):  # the latter from wording the error for an odd kernel name
        return None
    read_folder = FSAccess.READ_FILE | FSAccess.READ_DIR
    folders = {path for path in readable if path.is_dir()}
    ruleset.allow(*folders, rules=read_folder)
    # Each rule costs time in every worker, so leave out those that a folder covers.
    files = [path for path in readable if not {path, path.parent} & folders]
    ruleset.allow(*files, rules=FSAccess.READ_FILE)
    use_file = FSAccess.READ_FILE | FSAccess.WRITE_FILE | FSAccess.TRUNCATE
    use_folder = (
        FSAccess.READ_DIR
        | FSAccess.MAKE_REG
        | FSAccess.MAKE_DIR
        | FSAccess.REMOVE_FILE
        | FSAccess.REMOVE_DIR
        | FSAccess.REFER
    )
    ruleset.allow(os.devnull, rules=use_file & FSAccess.all())
    ruleset.allow(scratch, rules=(use_file | use_folder) & FSAccess.all())
    return ruleset


def _capabilities() -> int:
    """The first 32 of this process's permitted capabilities."""
    sets = ctypes.create_string_buffer(24)
    _step("capget", _libc.capget(_CAPABILITY_HEADER, sets))
    return int(struct.unpack("6I", sets.raw)[1])


def _prctl(option: int, value: int) -> None:
    _step("prctl", _libc.prctl(option, value, 0, 0, 0))


def _step(name: str, result: int) -> None:
    if result != 0:
        raise OSError(f"{name} failed ({os.strerror(ctypes.get_errno())})")
