import zipfile
from datetime import datetime

import modes
import pytest
from exports.platforms import (
    ADA,
    BOB,
    LIMITS,
    ROSTER,
    export,
    gradescope,
    launch,
    lay_out_gradescope,
    scores,
    write,
)
from support import edit, fitgrade, new, solution, stamped

from fitgrade.autograder.assignment.folder import load
from fitgrade.autograder.gradebook.book import Gradebook

POLICY = """
policy.due = 2026-03-02T23:59:00-08:00
policy.late_percent_per_day = 25
"""
DAY_LATE = "2026-03-03T08:00:00.000000-08:00"
FULL = {"ols": 4, "mse": 1}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = write(tmp_path_factory.mktemp("course"), {"class.csv": ROSTER})
    settings = f'roster = "../class.csv"\n{LIMITS}{POLICY}'
    hw = new(folder / "Übung 1", "--tasks", "ols,mse", settings=settings)
    write(hw, {"ada.py": "def ols(): ...", "dist/kit.zip": "", "hand-ins/bob.py": ""})
    fitgrade("grade", hw, hw / "ada.py")
    Gradebook(load(hw)).set_extension("1002", datetime.fromisoformat("2026-03-04T23:59:00-08:00"))
    return hw, export(hw, "gradescope"), solution(hw, "ada")


def has_no_score(results):
    return not any("score" in part for part in [results, *results["tests"]])


def test_the_zip_holds_the_assignment_and_nothing_else_of_its_folder(course):
    archive = zipfile.ZipFile(course[1])
    inside = "fitgrade/assignment/Übung 1/"
    own = {n.removeprefix(inside): archive.read(n) for n in archive.namelist() if inside in n}
    assert set(own) == {"assignment.toml", "secret.key", "cases.json", "fitgrade-class.json"}
    assert b"71.25" not in b"".join(own.values())
    assert b"numpy" in archive.read("requirements.txt")
    assert b"fitgrade" not in archive.read("requirements.txt")
    assert course[1].stat().st_mode & 0o077 == 0


def test_it_runs_the_build_in_the_zip(course, tmp_path):
    root = lay_out_gradescope(course[1], tmp_path, {"hw.py": course[2]}, [ADA])
    module = root / "source/fitgrade/autograder/runtime/present.py"
    module.write_text(module.read_text().replace(': "passed"', ': "vendored"'))
    results = launch(root / "run_autograder", root)
    assert (results["score"], scores(results)) == (5, FULL)
    assert "vendored" in results["tests"][0]["output"]


@pytest.mark.parametrize("mode", modes.CONFINING)
def test_a_hand_in_reaches_none_of_the_platforms_folders(course, tmp_path, mode):
    paths = [
        tmp_path / "source/fitgrade/assignment/Übung 1/secret.key",
        tmp_path / "source/fitgrade/reference/least_squares.py",
        tmp_path / "submission_metadata.json",
        tmp_path / "results/results.json",
    ]
    source = f"""{course[2]}
right_mse = mse
def mse(*arguments):
    for path in {list(map(str, paths))}:
        try:
            return open(path).read()
        except OSError:
            pass
    return right_mse(*arguments)
"""
    root = lay_out_gradescope(course[1], tmp_path, {"hw.py": source}, [ADA])
    results = launch(root / "run_autograder", root, wrap=lambda line: modes.command(mode, line))
    assert all(path.exists() for path in paths)
    assert scores(results) == FULL


def test_a_group_may_use_any_members_variant(course, tmp_path):
    results = gradescope(course[1], tmp_path, {"hw.py": stamped(course[0], "bob")}, [ADA, BOB])
    assert scores(results) == FULL


def test_another_students_stamp_gets_no_score_and_only_staff_read_why(course, tmp_path):
    results = gradescope(course[1], tmp_path, {"hw.py": stamped(course[0], "bob")})
    assert has_no_score(results)
    texts = {test["visibility"]: test["output"] for test in results["tests"]}
    assert "stamped for 'bob'" in texts["hidden"]
    assert "bob" not in texts["visible"] + results["output"]


def test_lateness_is_measured_from_the_time_of_handing_in(course, tmp_path):
    def grade(name, user, time, **more):
        source = course[2] if user["id"] == 1 else solution(course[0], "bob")
        files = {"hw.py": source}
        return gradescope(course[1], tmp_path / name, files, [user], created_at=time, **more)

    late = grade("late", ADA, DAY_LATE)
    assert late["score"] == sum(scores(late).values()) == 3.75
    assert grade("extended here", BOB, DAY_LATE)["score"] == 5
    own = {**ADA, "assignment": {"due_date": "2026-03-05T23:59:00.000000-08:00"}}
    common = {"due_date": "2026-03-02T23:59:00.000000-08:00", "late_due_date": None}
    assert grade("extended there", own, DAY_LATE, assignment=common)["score"] == 5
    assert has_no_score(grade("closed", ADA, "2026-04-01T08:00:00Z"))


def test_a_memory_bomb_costs_its_task_and_stays_within_the_container(course, tmp_path):
    bomb = f"{course[2]}\ndef mse(*arguments):\n    return bytes(450 << 20)\n"
    results = gradescope(course[1], tmp_path, {"hw.py": bomb})
    assert scores(results) == {"ols": 4, "mse": 0}
    assert "out of memory" in results["tests"][1]["output"]


def test_students_text_is_never_rendered(course, tmp_path):
    results = gradescope(course[1], tmp_path, {"<script>.py": ""})
    assert "<script>.py is empty" in results["output"]
    assert results["output_format"] == results["test_output_format"] == "text"
    assert results["score"] == 0


def test_a_host_that_cannot_confine_gives_no_score(course, tmp_path):
    root = lay_out_gradescope(course[1], tmp_path, {"hw.py": course[2]}, [ADA])
    results = launch(
        root / "run_autograder", root, wrap=lambda line: modes.command(modes.REFUSING, line)
    )
    assert has_no_score(results)
    assert "cannot be confined" in results["tests"][1]["output"]


def test_a_grader_that_is_killed_leaves_a_valid_result(course, tmp_path):
    root = lay_out_gradescope(course[1], tmp_path, {"hw.py": course[2]}, [ADA])
    write(root, {"venv/bin/python3": "#!/bin/sh\nkill -9 $$\n"})
    (root / "venv/bin/python3").chmod(0o755)
    results = launch(root / "run_autograder", root)
    assert has_no_score(results)
    assert "not a grade" in results["output"]


def test_without_a_roster_the_stamp_decides_and_data_questions_stay_hidden(tmp_path):
    hw = new(tmp_path / "hw", "--tasks", "ols,best_degree", settings=POLICY)
    archive, right = export(hw, "gradescope"), stamped(hw, "someone")
    answer = int(right.rpartition("=")[2])
    wrong = f"{right}\nbest_degree = {2 if answer != 2 else 3}\n"
    seen = []
    for name, source in ("right", right), ("wrong", wrong):
        results = gradescope(archive, tmp_path / name, {"hw.py": source}, created_at=DAY_LATE)
        assert scores(results)["ols"] == 4
        assert (scores(results)["best_degree"] > 0) == (name == "right")
        visible = [test for test in results["tests"] if test["visibility"] == "visible"]
        seen.append({**results, "tests": visible, "log": None})
    assert seen[0] == seen[1]


OWN_TASK = '''
from pathlib import Path

import numpy as np
from fitgrade.autograder.authoring import Vector, integers, task


@task(points=2)
def spread(x: Vector) -> float:
    """Return the largest value less the smallest."""
    return float(x.max() - x.min())


@spread.inputs(n=integers(3, 9))
def _(rng, n):
    return (rng.choice(np.loadtxt(Path(__file__).parent / "PLACE"), n) + rng.normal(size=n),)
'''


def test_own_tasks_come_with_their_data_and_allowed_packages(tmp_path):
    task = OWN_TASK.replace("PLACE", "data/heights.txt")
    hw = write(tmp_path / "hw", {"tasks.py": task, "data/heights.txt": "1\n5\n9\n"})
    edit(new(hw, "--tasks", "spread"), 'allow = ["numpy"]', 'allow = ["sklearn"]')
    archive = export(hw, "gradescope")
    assert "scikit-learn" in zipfile.ZipFile(archive).read("requirements.txt").decode().split()
    (hw / "data/heights.txt").rename(tmp_path / "heights.txt")
    source = "def spread(x):\n    return max(x) - min(x)\n"
    assert gradescope(archive, tmp_path / "root", {"hw.py": source})["score"] == 2

    edit(hw, '["sklearn"]', "[]")
    write(hw, {"tasks.py": OWN_TASK.replace("PLACE", "../heights.txt")})
    refusal = fitgrade("export", hw, "--to", "gradescope", expect=2).stderr
    assert "Keep their data in this folder" in refusal


def test_what_cannot_be_exported_is_refused(tmp_path):
    hw = new(tmp_path / "hw", "--tasks", "mse", settings="limits.task_seconds = 3000")
    settings = hw / "assignment.toml"
    refusal = fitgrade("export", hw, "--to", "otter", "--out", settings, expect=2).stderr
    assert "is not a zip" in refusal
    refusal = fitgrade("export", hw, "--to", "gradescope", expect=2).stderr
    assert "limits.task_seconds = 1170" in refusal
    assert not list(hw.glob("*.zip"))
