"""Overrides, settled reviews, late work and data questions."""

import re
from datetime import datetime, timedelta, timezone

import pytest
from lms_samples import MARA, SAM, TOBIN, HandIn, blackboard_download, canvas_download, write_zip
from support import edit

from fitgrade.autograder.errors import UserError
from fitgrade.autograder.grading.submission import Submission

DUE = 'policy.timezone = "Europe/Berlin"\npolicy.due = 2026-03-04\n'


def test_overrides_survive_a_regrade_and_can_be_removed(course):
    course.create(roster="ada\nbob\ncy\n")
    course.hand_in({"ada": course.without("mse"), "bob": ""})
    course.run("override", "ada", "0,5", "--task", "mse", "--reason", "<b>right idea</b>")
    course.run("override", "BOB", "3", "--reason", "=marked from the PDF")
    course.run("override", "cy", "0", "--reason", "nothing handed in")
    course.set("points.ols = 6")
    assert course.scores() == {"ada": 6.5, "bob": 3, "cy": 0}
    assert "was out of 5, and is now of 7" in course.run("gradebook").err
    assert course.rows()["bob"]["override"] == "'=marked from the PDF"
    assert "<strong>6.5</strong> of 7" in course.page("ada")
    assert "&lt;b&gt;right idea" in course.page("ada")

    course.run("override", "ada", "--task", "mse", "--remove")
    assert "<strong>6</strong> of 7" in course.page("ada")
    for arguments, message in [
        (["adda", "1", "--reason", "x"], "Did you mean 'ada'"),
        (["ada", "1", "--task", "msee", "--reason", "x"], "Did you mean 'mse'"),
        (["ada", "65", "--reason", "x"], "from 0 to 7"),
        (["ada", "nan", "--reason", "x"], "from 0 to 7"),
        (["ada", "1"], "needs a reason"),
        (["ada", "--remove"], "has no override"),
    ]:
        assert message in course.run("override", *arguments, expect=2).err


def test_a_settled_review_survives_a_regrade(course):
    course.create(roster="\n".join("abcdefghijklmnopqrstuvwxyz"), fixed=False)
    variant = course.book.assignment.variant_of
    other = next(
        s for s in "cdefghijklmnopqrstuvwxyz" if variant(s).options != variant("a").options
    )
    sources = {"a": course.stamped(other), "typo": course.right("b"), "notes": "x = 1"}
    sources |= {"b": "y = 1"}
    as_submitter = course.hand_in(sources)["a"]["score"]
    assert as_submitter < 5
    assert set(sources) & set(course.scores()) == {"b"}
    assert "as the stamp's" in course.run("settle", "a", expect=2).out

    course.run("settle", "a", "--variant", "submitter")
    assert course.scores()["a"] == as_submitter
    course.run("settle", "a", "--variant", "stamp")
    assert "unknown student" in course.run("settle", "typo", "--to", "bb", expect=2).err
    course.run("settle", "typo", "--to", "b")
    course.run("settle", "notes", "--discard")
    assert "not held" in course.run("settle", "b", "--variant", "submitter", expect=2).err

    course.set("points.mse = 2")
    course.hand_in(sources)
    assert {s: n for s, n in course.scores().items() if n != "missing"} == {"a": 6, "b": 6}
    assert sorted(p.name for p in (course.folder / "feedback").iterdir()) == ["a.html", "b.html"]


def test_late_work_by_the_lms_s_times(course, tmp_path):
    course.create(DUE + "policy.late_percent_per_day = 10\npolicy.last_accepted = 2026-03-07")
    right, partial = ({"hw1.py": s.encode()} for s in (course.right(), course.without("mse")))
    hand_ins = [
        HandIn(MARA, partial, datetime(2026, 3, 4, 23, 59)),
        HandIn(MARA, right, datetime(2026, 3, 8, 0, 1)),
        HandIn(SAM, right, datetime(2026, 3, 9)),
        HandIn(TOBIN, partial, datetime(2026, 3, 1)),
        HandIn(TOBIN, right, datetime(2026, 3, 7, 0, 30)),
    ]
    shown = course.run("grade", write_zip(tmp_path / "all.zip", blackboard_download(hand_ins))).out
    assert "3.5 of 5 (3 days late)" in shown
    assert course.scores() == {"mquill": 4, "slee": "late", "toakes": 3.5}
    assert "30% is taken off" in course.page("toakes")

    course.set('policy.extensions.slee = 2026-03-09\npolicy.count = "best"')
    course.book.set_extension("mquill", datetime(2026, 3, 8, 12))
    assert course.scores() == {"mquill": 5, "slee": 5, "toakes": 4}
    assert "taken off" not in course.page("toakes")


def test_a_late_flag_without_a_time_is_never_guessed(course, tmp_path):
    course.create()
    right = {"hw1.py": course.right().encode()}
    entries = canvas_download([HandIn(MARA, right), HandIn(TOBIN, right, late=True)])
    course.run("grade", write_zip(tmp_path / "all.zip", entries))
    course.hand_in({"ada": course.right()})
    assert course.scores() == {"4021": 5, "4025": 5, "ada": 5}
    course.set(DUE)
    assert course.scores() == {"4021": 5, "4025": "late", "ada": 5}
    assert "No time is known for the work of 1 student," in course.run("gradebook").err
    course.set("policy.late_percent_per_day = 10")
    assert course.scores()["4025"] == "undated"
    course.run("settle", "4025", "--time", "2026-03-06 08:00")
    assert course.scores()["4025"] == 4


def test_resubmitting_cannot_find_a_data_question_s_answer(course):
    course.create('policy.count = "best"\npolicy.due = 2099-01-01T00:00:00Z', "mse,best_degree")
    right = course.right()
    wrong = re.sub(r"best_degree = (\d)", lambda n: f"best_degree = {int(n[1]) % 5 + 1}", right)
    course.hand_in({"ada": right, "bob": course.right("bob")})
    course.hand_in({"ada": wrong})
    assert course.scores() == {"ada": 1, "bob": 4}
    assert course.page("ada").replace("ada", "bob") == course.page("bob").replace("ada", "bob")

    edit(course.folder, "2099", "2020")
    course.book.set_extension("bob", datetime.now(timezone.utc) + timedelta(days=1))
    course.run("regrade")
    assert "<strong>1</strong> of 4" in course.page("bob")
    course.book.set_extension("bob", None)
    course.run("regrade")
    assert "<strong>4</strong> of 4" in course.page("bob")
    assert course.hand_in({"ada": right})["ada"]["final"]["status"] == "undated"
    course.run("settle", "ada", "--discard")
    assert course.scores()["ada"] == 1


def test_the_attempt_limit_stores_nothing_beyond_it(course):
    book = course.create("policy.max_attempts = 2").book

    def upload(data):
        book.add(Submission(("ada",), "a.py", lambda: {"a.py": data}), limited=True)

    upload(b"1")
    assert book.attempts_left("ada") == 1
    upload(b"2")
    with pytest.raises(UserError, match="No attempts are left"):
        upload(b"3")
    assert len(book.attempts()) == 2
