"""What is stored, and what is graded again."""

import json
from dataclasses import replace

import pytest
from support import edit, write_class

from fitgrade.autograder.gradebook import basis
from fitgrade.autograder.sandbox import Sandbox

OWN_TASK = '''
from pathlib import Path
from fitgrade.autograder.authoring import Vector, integers, task

FACTOR = float((Path(__file__).parent / "data" / "factor.txt").read_text())

@task(points=2, example=([1.0, 2.0],))
def scaled(x: Vector) -> Vector:
    """Scale `x`."""
    return FACTOR * x

@scaled.inputs(n=integers(3, 9))
def _(rng, n):
    return (rng.normal(size=n),)
'''


def test_unchanged_hand_ins_print_the_same_and_start_no_sandbox(course, tmp_path, monkeypatch):
    course.create(roster="ada\nbob\ncy\ndee\n")
    sources = {"ada": course.right(), "bob": "def ols(X, y): return 1", "cy": "", "eve": "x = 1"}
    folder = write_class(tmp_path / "class", sources)
    fresh = course.run("grade", folder, "--json").out
    assert json.loads(fresh)["missing"] == ["dee"]

    monkeypatch.setattr(Sandbox, "__init__", lambda *_: pytest.fail("a sandbox was started"))
    course.set('policy.count = "best"\nfeedback.after_deadline = "hints"')
    assert course.run("grade", folder, "--json").out == fresh
    assert "No hand-in: dee" in course.run("grade", folder).out
    assert course.scores() == {"ada": 5, "bob": 0, "cy": "unreadable", "dee": "missing"}
    assert len(course.book.attempts()) == 4


def test_all_that_a_result_depends_on_makes_it_stale(course, monkeypatch):
    course.create(roster="ada\nbob\n").hand_in({"ada": course.right()})
    for file, old, new in [
        ("secret.key", "\n", "0\n"),
        ("roster.csv", "ada\n", ""),
        ("assignment.toml", 'salt = "', 'salt = "0'),
        ("assignment.toml", "forbid = []", 'forbid = ["numpy.mean"]'),
        ("assignment.toml", "forbid = []", "limits.call_seconds = 1"),
    ]:
        assert course.book.pending() == []
        path = course.folder / file
        text = path.read_text()
        path.write_text(text.replace(old, new))
        assert course.book.standing("ada").status == "pending"
        path.write_text(text)
    monkeypatch.setattr(basis, "build", lambda: "another")
    assert len(course.book.pending()) == 1


def test_a_regrade_shows_whose_score_moved_and_why(course):
    (course.folder / "data").mkdir(parents=True)
    (course.folder / "data" / "factor.txt").write_text("3")
    (course.folder / "tasks.py").write_text(OWN_TASK)
    course.create(tasks="mse,scaled")
    course.hand_in({"ada": "def scaled(x): return 2 * x", "bob": "def scaled(x): return -x"})

    (course.folder / "data" / "factor.txt").write_text("2")
    shown = course.run("regrade").out
    assert "0 of 3  2 of 3  scaled was failed, now passed" in shown
    assert "bob" not in shown
    assert course.run("regrade").out == "Every result is current.\n"

    edit(course.folder, "forbid = []", 'dropped = ["mse"]\npoints.scaled = 5')
    exported = course.run("gradebook")
    assert "2 of 3  5 of 5  mse was dropped; scaled is worth 5, not 2" in exported.err
    assert "ada,,5.0,5.0,graded" in exported.out


def test_the_last_readable_attempt_counts_or_the_best(course):
    course.create()
    first, second = course.without("ols"), course.right()
    for source, score in (first, 1), (second, 5), (first, 1), ("", 1):
        entry = course.hand_in({"ada": source})["ada"]
        assert (entry["final"]["score"], entry["counted"]) == (score, bool(source))
    assert "is unreadable, so an earlier one counts" in course.run("gradebook").err
    assert "not your last one" in course.page("ada")
    book = course.book
    stored = [book.files(attempt)["ada.py"].decode() for attempt in book.attempts("ADA")]
    assert stored == [second, first, ""]
    course.set('policy.count = "best"')
    assert course.scores() == {"ada": 5}


@pytest.mark.parametrize("runs", [["ada bob"], ["ada", "bob"], ["bob", "ada"]])
def test_a_shared_stamp_is_held_in_any_order(course, runs):
    source = course.create().stamped("ada")
    for run in runs:
        course.hand_in(dict.fromkeys(run.split(), source))
    assert [each.status for each in course.book.standings()] == ["graded", "review"]
    assert course.scores() == {"ada": 5}
    assert "points" not in course.page("bob").partition("<main>")[2]


@pytest.mark.parametrize("flaw", [{"stalled": True}, {"fault": True, "status": "review"}])
def test_a_faulty_or_stalled_result_is_made_again(course, flaw):
    course.create().hand_in({"ada": course.right()})
    book = course.book
    (attempt,) = book.attempts()
    book.save(attempt, replace(attempt.result, **flaw))
    assert len(book.pending()) == 1
    assert "ada" in course.run("gradebook").err
    assert course.hand_in({"ada": course.right()})["ada"]["status"] == "graded"
    assert book.pending() == []


def test_a_roster_added_later_joins_a_student_s_ids(course):
    course.create().hand_in({"ada@example.edu": course.right()})
    course.run("override", "ada@example.edu", "0.5", "--task", "mse", "--reason", "style")
    (course.folder / "roster.csv").write_text("Username,Email\naking,ada@example.edu\n")
    course.set('roster = "roster.csv"')
    course.hand_in({"ada@example.edu": course.right()})
    assert course.scores() == {"aking": 4.5}
    assert len(course.book.attempts()) == 1
    assert [path.name for path in (course.folder / "feedback").iterdir()] == ["aking.html"]
