"""Real kills, real parallel runs, and the file itself."""

import json
import sqlite3
import stat
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest
from support import COMMAND, write_class

from fitgrade.autograder.grading.submission import Submission

SIZE = 20


@pytest.fixture
def start(course, tmp_path):
    """Starts `grade` on a class whose even students score 5, and odd ones 4."""
    course.create()
    sources = course.right(), course.without("mse")
    padding = "#" + " " * 100_000  # so that storing takes long enough to be caught at it
    folder = tmp_path / "class"
    write_class(folder, {f"s{n}": f"{sources[n % 2]}{padding}{n}" for n in range(SIZE)})
    command = [*COMMAND, "grade", course.folder, folder, "--json"]
    return lambda: subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def query(course, text):
    with closing(sqlite3.connect(course.folder / "gradebook.sqlite")) as db:
        return db.execute(text).fetchone()[0]


def assert_complete(course):
    assert query(course, "PRAGMA integrity_check") == "ok"
    assert course.scores() == {f"s{n}": 5 - n % 2 for n in range(SIZE)}
    assert query(course, "SELECT count(*) FROM attempts") == SIZE
    assert len(list((course.folder / "feedback").iterdir())) == SIZE


def test_a_run_killed_at_each_stage_resumes(course, start):
    def results():
        with suppress(sqlite3.OperationalError):  # no tables yet
            return query(course, "SELECT count(*) FROM results")
        return 0

    journal = course.folder / "gradebook.sqlite-journal"
    stages = [
        journal.exists,  # in the midst of creating it
        lambda: (course.folder / "gradebook.sqlite").stat().st_size > 1e6,  # of storing
        results,
        lambda: any(course.folder.glob("feedback/*.html")),
    ]
    kept = 0
    for reached in stages:
        with start() as process:
            while process.poll() is None and not reached():
                time.sleep(0.0005)
            process.kill()
        assert results() >= kept
        kept = results()
    assert kept == SIZE
    out, _ = start().communicate()
    assert len(json.loads(out)["submissions"]) == SIZE
    assert_complete(course)


def test_runs_at_once_agree_and_store_each_attempt_once(course, start):
    processes = [start() for _ in range(2)]
    outputs = {process.communicate()[0] for process in processes}
    assert [process.returncode for process in processes] == [0, 0]
    assert len(outputs) == 1
    assert_complete(course)


def test_threads_share_a_gradebook_at_another_path(course, tmp_path):
    book = course.create().book
    other = type(book)(book.assignment, tmp_path / "preview.sqlite")

    def upload(n):
        return other.add(Submission((f"s{n % 10}",), "a.py", lambda: {"a.py": b"x"})).id

    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(upload, range(40)))) == 10
    assert book.attempts() == []


def test_the_file_is_private_and_a_newer_or_damaged_one_is_refused(course):
    assert "nothing is graded yet" in course.create().run("gradebook", expect=2).err
    assert course.book.attempts() == []
    file = course.folder / "gradebook.sqlite"
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    with closing(sqlite3.connect(file)) as db:
        db.execute("PRAGMA user_version = 2")
    assert "needs a newer release" in course.run("gradebook", expect=2).err
    file.write_text("grades\n" * 100)
    assert "gradebook.sqlite: file is not a database" in course.run("gradebook", expect=2).err
