import csv
import re
import shlex
import shutil
from collections import Counter

import pytest
from report_pages import section
from support import fitgrade, write_class

from fitgrade.autograder.cli import main
from fitgrade.autograder.cli.demo import _claim


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """A run over an interrupted one, to which the user has added a file."""
    home = tmp_path_factory.mktemp("demo")
    folder = home / "my demo"
    _claim(folder)
    (folder / "assignment.toml").touch()
    write_class(folder / "hand-ins", {"mine": "x = 1\n"})
    return folder, fitgrade("demo", folder.name, cwd=home).stdout


def test_it_ends_with_grades_and_feedback(demo):
    folder, _ = demo
    rows = csv.DictReader((folder / "grades.csv").read_text().splitlines())
    assert Counter(row["status"] for row in rows) == {"graded": 37, "unreadable": 1, "missing": 1}
    assert len(list(folder.glob("feedback/*.html"))) == 39


def test_the_report_finds_what_was_planted_and_no_more(demo):
    page = (demo[0] / "report.html").read_text(encoding="utf-8")
    assert re.findall(r"(sim\d+) Simulated", section(page, "attention")) == [
        "sim23",
        "sim12",
        "sim40",
    ]
    assert re.findall(r"sim\d+", section(page, "variants")) == ["sim32", "sim30"]
    assert "Only the slopes should shrink" in section(page, "mistakes")
    assert re.findall(r"(\d+) hand-ins? (\w+) (\w+)", section(page, "unexplained")) == [
        ("3", "forward_stepwise", "failed"),
        ("1", "ridge", "error"),
        ("1", "forward_stepwise", "timeout"),
        ("1", "bias_variance", "error"),
    ]


def test_the_next_run_starts_afresh_and_keeps_the_users_file(demo, tmp_path):
    folder = shutil.copytree(demo[0], tmp_path / "again")
    _claim(folder)
    assert {p.name for p in folder.rglob("*") if p.is_file()} == {".fitgrade-demo", "mine.py"}


def test_what_it_suggests_works(demo, monkeypatch):
    folder, output = demo
    monkeypatch.chdir(folder.parent)
    for line in output.partition("Try next:\n")[2].splitlines():
        assert main(shlex.split(line)[1:]) == 0
    assert "sim23 Simulated" not in section(
        (folder / "report.html").read_text("utf-8"), "attention"
    )


@pytest.mark.parametrize(
    "names", [["assignment.toml"], [".fitgrade-demo", "assignment.toml", "feedback/ada.html"]]
)
def test_it_leaves_real_work_alone(tmp_path, names, capsys):
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("mine")
    assert main(["demo", str(tmp_path)]) == 2
    assert "the demo did not make" in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["mine"] * len(
        names
    )
