import csv
import io
import json
from dataclasses import dataclass

import pytest
from support import edit, write_class

from fitgrade.autograder.assignment.folder import load
from fitgrade.autograder.cli import main
from fitgrade.autograder.gradebook.book import Gradebook
from fitgrade.autograder.runtime.variant import Stamp


@dataclass
class Course:
    """An assignment, hw1, and the commands on it. They run in this process, which is quicker."""

    root: object
    capture: object

    def create(self, settings="", tasks="ols,mse", roster=None, fixed=True):
        options = ["--fixed"] * fixed
        if roster:
            (self.root / "class.csv").write_text(roster, encoding="utf-8")
            options += ["--roster", self.root / "class.csv"]
        self.run("new", "--tasks", tasks, *options)
        self.set(settings)
        return self

    @property
    def folder(self):
        return self.root / "hw1"

    @property
    def book(self):
        return Gradebook(load(self.folder))

    def set(self, lines):
        edit(self.folder, "format = 1\n", f"format = 1\n{lines}\n")

    def run(self, command, *arguments, expect=0):
        status = main([command, str(self.folder), *map(str, arguments)])
        output = self.capture.readouterr()
        assert status == expect, output.out + output.err
        return output

    def right(self, student="ada"):
        return self.run("solution", "--student", student).out

    def without(self, task, student="ada"):
        return self.right(student).replace(f"def {task}(", "def other(")

    def stamped(self, student):
        stamp = Stamp(student, load(self.folder).codes(student)[0])
        return f"# {stamp}\n{self.right(student)}"

    def hand_in(self, sources, *arguments):
        """The entries of `grade --json`, by student."""
        folder = self.root / f"run{len(list(self.root.glob('run*')))}"
        output = self.run("grade", write_class(folder, sources), "--json", *arguments)
        return {entry["student"]: entry for entry in json.loads(output.out)["submissions"]}

    def rows(self):
        return {r["student"]: r for r in csv.DictReader(io.StringIO(self.run("gradebook").out))}

    def scores(self):
        """By student: the exported score, or the reason why there is none."""
        return {s: float(r["score"]) if r["score"] else r["status"] for s, r in self.rows().items()}

    def page(self, student):
        return (self.folder / "feedback" / f"{student}.html").read_text(encoding="utf-8")


@pytest.fixture
def course(tmp_path, capsys):
    """The task ols is worth 4 points, and mse 1."""
    return Course(tmp_path, capsys)
