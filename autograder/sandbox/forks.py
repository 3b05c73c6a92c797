"""Runs a function in a forked child, so that the warm parent's memory stays small and clean."""

import os
from collections.abc import Callable


class ChildError(Exception):
    """The function raised in the child, or the child died."""


def in_child(function: Callable[[int], bytes | None]) -> Callable[[], bytes]:
    """Start `function`, and return a function that waits for its result.

    It is passed the one descriptor that it must leave open.
    """
    reader, writer = os.pipe()
    pid = os.fork()
    if pid == 0:
        status = 1
        try:
            with os.fdopen(writer, "wb") as pipe:
                try:
                    pipe.write(function(writer) or b"")
                    status = 0
                except Exception as error:
                    pipe.write(str(error).encode(errors="replace"))
        finally:
            os._exit(status)
    os.close(writer)

    def result() -> bytes:
        with os.fdopen(reader, "rb") as pipe:
            output = pipe.read()
        if status := os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]):
            raise ChildError(output.decode(errors="replace") or f"a process ended with {status}")
        return output

    return result
