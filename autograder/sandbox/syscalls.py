"""The seccomp filter: the system calls that a worker may make. All others fail with EPERM."""

import errno
import fcntl
import mmap
import os
import signal
import sys
from contextlib import suppress

_ALLOWED = """
    read write readv writev pread64 pwrite64 lseek close dup dup2 dup3 ftruncate fsync fdatasync
    stat lstat fstat newfstatat statx access faccessat faccessat2 readlink readlinkat getdents64
    getcwd chdir fchdir umask mkdir mkdirat rmdir unlink unlinkat rename renameat
    brk munmap mremap mprotect madvise msync
    futex set_robust_list rseq sched_yield sched_getaffinity getcpu exit exit_group
    getpid getppid gettid getuid geteuid getgid getegid getrlimit getrusage uname sysinfo getrandom
    clock_gettime clock_getres gettimeofday time times
    nanosleep clock_nanosleep select pselect6 poll ppoll pause restart_syscall
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack alarm setitimer getitimer
"""
_CLONE_THREAD = 0x10000
_CLONE_NAMESPACES = 0x7E020000
_UNNAMED_FILE = os.O_TMPFILE & ~os.O_DIRECTORY
_OWN_PID = 0x7A5B3C1D  # a stand-in, above any real process ID


def compile_filter() -> bytes:
    """Compile the filter for this machine's architecture. Calls of any other are fatal."""
    import pyseccomp as seccomp  # type: ignore[import-untyped]

    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))
    rules.set_attr(seccomp.Attr.ACT_BADARCH, seccomp.KILL_PROCESS)
    with suppress(OSError):  # a search tree loads faster than a list; libseccomp 2.5 can build one
        rules.set_attr(seccomp.Attr.CTL_OPTIMIZE, 2)

    def allow(name: str, *conditions: seccomp.Arg) -> None:
        rules.add_rule(seccomp.ALLOW, name, *conditions)

    def bits(argument: int, value: int, mask: int = 0xFFFFFFFF) -> seccomp.Arg:
        return seccomp.Arg(argument, seccomp.MASKED_EQ, mask, value)

    for name in _ALLOWED.split():
        with suppress(OSError):  # newer than this libseccomp, and so than this C library
            allow(name)

    # Early Landlock lets a file that is opened for reading be truncated.
    mode = os.O_ACCMODE | _UNNAMED_FILE
    for name, flags in ("open", 1), ("openat", 2):
        allow(name, bits(flags, os.O_RDONLY, mode | os.O_TRUNC))
        allow(name, bits(flags, os.O_WRONLY, mode))
        allow(name, bits(flags, os.O_RDWR, mode))
    for command in fcntl.F_DUPFD_CLOEXEC, fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL:
        allow("fcntl", bits(1, command))
    rules.add_rule(seccomp.ERRNO(errno.ENOTTY), "ioctl")

    # Shared anonymous memory outlives its mapping, and so would escape the memory limit.
    allow("mmap", bits(3, 0, mmap.MAP_SHARED))
    allow("mmap", bits(3, mmap.MAP_SHARED, mmap.MAP_SHARED | mmap.MAP_ANONYMOUS))
    allow("prlimit64", bits(0, 0), seccomp.Arg(2, seccomp.EQ, 0))  # reading its own limits

    # Threads only. A filter cannot see the flags of clone3; ENOSYS makes the C library use clone.
    allow("clone", bits(0, _CLONE_THREAD, _CLONE_THREAD | _CLONE_NAMESPACES))
    rules.add_rule(seccomp.ERRNO(errno.ENOSYS), "clone3")

    # Signals to itself, as in abort(). SIGKILL is left to mean that the kernel ran out of memory.
    for name, number in ("kill", 1), ("tgkill", 2):
        allow(name, bits(0, _OWN_PID), seccomp.Arg(number, seccomp.NE, signal.SIGKILL))

    with os.fdopen(os.memfd_create("filter"), "w+b") as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()


def for_this_process(program: bytes) -> bytes:
    """Put the caller's process ID into a compiled filter."""
    stand_in, pid = (number.to_bytes(4, sys.byteorder) for number in (_OWN_PID, os.getpid()))
    return program.replace(stand_in, pid)
