"""The gradebook's SQLite file: its tables, its format version and its transactions."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from fitgrade.autograder.errors import UserError

FORMAT = 1
_PATIENCE_SECONDS = 120  # for another writer

_TABLES = """
CREATE TABLE attempts (
    id INTEGER PRIMARY KEY,
    content TEXT NOT NULL,      -- a digest of its files
    submitted TEXT,             -- as the LMS gives it
    received TEXT NOT NULL,     -- when it was last handed to us as new
    position INTEGER NOT NULL,  -- in the order of arrival
    entry TEXT,                 -- its name in the LMS's download
    arrival BLOB NOT NULL,      -- records.Arrival, as JSON
    settlement BLOB NOT NULL    -- records.Settlement, as JSON
);
CREATE INDEX attempts_by_position ON attempts (position);
CREATE INDEX attempts_by_entry ON attempts (entry);
CREATE TABLE members (  -- everyone whose attempt it is or was
    student TEXT, attempt INTEGER, PRIMARY KEY (student, attempt)
) WITHOUT ROWID;
CREATE TABLE files (content TEXT, name TEXT, data BLOB NOT NULL, PRIMARY KEY (content, name));
CREATE TABLE results (
    attempt INTEGER PRIMARY KEY,
    basis TEXT NOT NULL,  -- a digest of all that the result depends on
    stamp_student TEXT,
    stamp_code TEXT,
    result BLOB NOT NULL,
    replaced BLOB  -- the result before, until the instructor has been shown the change
);
CREATE INDEX results_by_stamp ON results (stamp_code);
CREATE TABLE overrides (
    student TEXT, task TEXT, score REAL, max_score REAL, reason TEXT, made TEXT,
    PRIMARY KEY (student, task)
);
CREATE TABLE written (
    student TEXT, question TEXT, answer_id TEXT, score REAL, comment TEXT,
    PRIMARY KEY (student, question, answer_id)
);
CREATE TABLE extensions (student TEXT PRIMARY KEY, until TEXT NOT NULL);
CREATE TABLE events (name TEXT PRIMARY KEY, time TEXT NOT NULL)
"""


class Database:
    """Each transaction has its own connection, so threads and forks share nothing.

    The default rollback journal keeps it all in one file, which can be copied, and unlike a
    write-ahead log it works in a network folder.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        with suppress(FileExistsError):
            path.touch(mode=0o600, exist_ok=False)
        with self.reading() as db:
            is_new = self._format(db) == 0
        if is_new:
            with self.writing() as db:
                if self._format(db) == 0:  # unless another process came first
                    for statement in _TABLES.split(";"):
                        db.execute(statement)
                    db.execute(f"PRAGMA user_version = {FORMAT}")

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        yield from self._transaction("BEGIN")

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """All of it is on disk when the block ends, or none of it."""
        yield from self._transaction("BEGIN IMMEDIATE")

    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        try:
            db = sqlite3.connect(self.path, _PATIENCE_SECONDS, isolation_level=None)
            with closing(db):
                db.row_factory = sqlite3.Row
                db.execute("PRAGMA page_size = 16384")  # for a new file: notebooks are large
                db.execute(begin)
                yield db
                db.execute("COMMIT")
        except sqlite3.DatabaseError as error:
            damaged = type(error) is sqlite3.DatabaseError
            advice = " Restore it from a copy, or move it away and grade again." * damaged
            raise UserError(f"{self.path}: {error}.{advice}") from error

    def _format(self, db: sqlite3.Connection) -> int:
        version: int = db.execute("PRAGMA user_version").fetchone()[0]
        if version > FORMAT:
            raise UserError(
                f"{self.path}: its format, {version}, needs a newer release of fitgrade."
            )
        return version
