"""What the grader and the warm parent say to each other. No worker holds their socket."""

from enum import Enum

MAX_BYTES = 8192


class Order(Enum):
    """The first byte of an order; the ID of the sending process follows."""

    START = b"S"  # comes with the worker's two pipes; answered once the worker is confined
    END = b"E"  # answered with the worker's ending


class Answer(Enum):
    """The first byte of an answer; text follows. All but DONE are the parent's last words."""

    DONE = b"D"
    UNCONFINED = b"U"
    BAD_PACKAGE = b"P"
    FAILED = b"F"
