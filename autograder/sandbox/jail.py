"""A root folder that holds only what workers may read, for kernels without Landlock."""

import os
import shutil
import stat
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

_UNUSED = (".pyi", ".opt-1.pyc", ".opt-2.pyc", ".a", ".h", ".pxd", ".pyx")


def build(root: Path, readable: Sequence[Path], scratch: Path, user: int) -> None:
    """Mirror the readable paths under `root`. The folders above them cannot be listed."""
    for folder in sorted({parent for path in readable for parent in path.parents}):
        Path(f"{root}{folder}").mkdir(exist_ok=True)
        Path(f"{root}{folder}").chmod(0o711)
    for path in readable:
        _mirror(str(path), f"{root}{path}", user)
    _add_null_device(root / "dev" / "null", scratch)


def _mirror(source: str, target: str, user: int) -> None:
    # Plain strings: there are thousands of files, and Path would double the time.
    with suppress(FileNotFoundError, FileExistsError):  # a dangling link; a path listed twice
        status = os.stat(source)  # noqa: PTH116
        if stat.S_ISDIR(status.st_mode):
            os.mkdir(target)  # noqa: PTH102
            in_tests = source.endswith("/tests")  # numpy.testing imports a private helper there
            for name in os.listdir(source):  # noqa: PTH208
                if not name.endswith(_UNUSED) and (not in_tests or _is_helper(name)):
                    _mirror(f"{source}/{name}", f"{target}/{name}", user)
        elif not (_is_read_only_for(user, status) and _link(source, target)):
            shutil.copyfile(source, target)
            os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))  # keeps .pyc files valid


def _is_helper(name: str) -> bool:
    return name.startswith("_") and name.endswith(".py")


def _is_read_only_for(user: int, status: os.stat_result) -> bool:
    others = status.st_mode & (stat.S_IROTH | stat.S_IWOTH)
    return others == stat.S_IROTH and user not in (status.st_uid, status.st_gid)


def _link(source: str, target: str) -> bool:
    try:
        # Python follows a symbolic link here only if given a folder, which absolute paths ignore.
        os.link(source, target, src_dir_fd=0, follow_symlinks=True)
    except FileExistsError:
        raise
    except OSError:  # another file system
        return False
    return True


def _add_null_device(null: Path, scratch: Path) -> None:
    null.parent.mkdir(exist_ok=True)
    try:
        os.mknod(null, stat.S_IFCHR, Path(os.devnull).stat().st_rdev)
        null.chmod(0o666)
        null.write_bytes(b"")
    except OSError:  # devices are not allowed here, so a scratch file stands in
        null.unlink(missing_ok=True)
        null.symlink_to(scratch / ".null")
