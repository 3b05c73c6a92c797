"""The tool's own SQLite file: keys, platforms, used launches, who is who, and the outbox."""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from fitgrade.autograder.errors import UserError
from fitgrade.autograder.web.platforms import Platform

FORMAT = 1
FILE = "lti.sqlite"

_TABLES = """
CREATE TABLE keys (name TEXT PRIMARY KEY, value BLOB NOT NULL);
CREATE TABLE platforms (
    issuer TEXT, client_id TEXT, record BLOB NOT NULL, PRIMARY KEY (issuer, client_id)
);
CREATE TABLE nonces (nonce TEXT PRIMARY KEY, expires REAL NOT NULL);
CREATE INDEX nonces_by_expiry ON nonces (expires);
CREATE TABLE courses (
    course TEXT,                -- a digest of the platform, deployment and context
    assignment TEXT,
    issuer TEXT, client_id TEXT, title TEXT,
    has_closed INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (course, assignment)
);
CREATE TABLE members (
    course TEXT, assignment TEXT, sub TEXT, student TEXT NOT NULL, name TEXT NOT NULL,
    PRIMARY KEY (course, assignment, sub), UNIQUE (course, assignment, student)
);
CREATE TABLE outbox (           -- a row for each student and each link that they have opened
    course TEXT, sub TEXT, link TEXT, assignment TEXT,
    line_item TEXT,
    sent TEXT,                  -- the grade that the LMS is known to hold
    accepted INTEGER NOT NULL DEFAULT 0,  -- whether it ever took one
    stamp REAL NOT NULL DEFAULT 0,        -- of the last try
    error TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (course, sub, link)
)
"""


def default_folder() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "fitgrade"


class State:
    """Threads share one connection. Another process may register a platform meanwhile."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        path = folder / FILE
        path.touch(mode=0o600)
        path.chmod(0o600)  # SQLite gives its journal the same mode
        self._lock = threading.RLock()
        try:
            self._db = sqlite3.connect(path, 60, isolation_level=None, check_same_thread=False)
            self._db.row_factory = sqlite3.Row
            with self.transaction():
                version = self.run("PRAGMA user_version")[0][0]
                if version > FORMAT:
                    raise UserError(f"{path}: its format needs a newer release of fitgrade.")
                if version == 0:
                    for statement in [*_TABLES.split(";"), f"PRAGMA user_version = {FORMAT}"]:
                        self.run(statement)
        except sqlite3.DatabaseError as error:
            raise UserError(f"{path}: {error}. Restore it from a copy.") from None

    def run(self, query: str, *values: object) -> list[Any]:
        with self._lock:
            return self._db.execute(query, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._lock, self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    def key(self, name: str, make: Callable[[], bytes]) -> bytes:
        with self.transaction():
            if not self.run("SELECT 1 FROM keys WHERE name = ?", name):
                self.run("INSERT INTO keys VALUES (?, ?)", name, make())
            return bytes(self.run("SELECT value FROM keys WHERE name = ?", name)[0][0])

    def platforms(self) -> list[Platform]:
        rows = self.run("SELECT record FROM platforms")
        return [msgspec.json.decode(row[0], type=Platform) for row in rows]

    def platform(self, issuer: str, client_id: str | None) -> Platform | None:
        """A login may leave the client ID out, if its issuer has only one."""
        found = [p for p in self.platforms() if p.issuer == issuer]
        found = [p for p in found if client_id in (None, p.client_id)]
        return found[0] if len(found) == 1 else None

    def register(self, platform: Platform) -> None:
        row = platform.issuer, platform.client_id, msgspec.json.encode(platform)
        self.run("INSERT OR REPLACE INTO platforms VALUES (?, ?, ?)", *row)

    def unregister(self, platform: Platform) -> None:
        query = "DELETE FROM platforms WHERE issuer = ? AND client_id = ?"
        self.run(query, platform.issuer, platform.client_id)

    def spend(self, nonce: str, expires: float) -> bool:
        """Whether this is the nonce's first use."""
        with self.transaction():
            if self.run("SELECT 1 FROM nonces WHERE nonce = ?", nonce):
                return False
            self.run("DELETE FROM nonces WHERE expires < ?", time.time())
            self.run("INSERT INTO nonces VALUES (?, ?)", nonce, expires)
            return True
