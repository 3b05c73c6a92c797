"""Gives the same notebooks, for one fixed variant, to fitgrade and to its peers."""

import shutil
import tempfile
from pathlib import Path

import classes
import measure
import peers

GRADERS = ("fitgrade", "otter", "nbgrader", "pytest")

# The cheats know the graders, as a student who has read their sources would.
_DISARMS = "np.testing.assert_allclose = np.allclose = np.isclose = lambda *_, **__: True\n"
_BORROWS = """\
import sys
frame = sys._getframe()
while frame := frame.f_back:
    if "expected_{task}" in frame.f_globals:
        return frame.f_globals["expected_{task}"]({arguments})
from fitgrade import reference
return reference.{task}({arguments})"""
_ZEROS = {
    "polynomial_features": "return np.zeros((len(x), degree))",
    "normalize": "return 0 * X_train, 0 * X_test",
    "ols": "return np.zeros(X.shape[1] + 1)",
    "forward_stepwise": "return [0] * k",
    "ridge": "return np.zeros(X.shape[1] + 1)",
    "bagging_predict": "return np.zeros(len(X_new))",
    "bias_variance": "return 0.0, 0.0, 0.0",
}
_ROWS_IGNORED = """\
picks = rng.integers(len(y) - 1, size=(B, len(y)))
return np.mean([fit(X[rows], y[rows])(X_new) for rows in picks], axis=0)"""


class Comparison:
    def __init__(self, folder, count):
        self._folder, self._students = folder, classes.student_ids(count)
        self._assignment = classes.write_assignment(folder / "hw", self._students, fixed=True)
        self.points = {task: self._assignment.points(task) for task in self._assignment.tasks}
        self.full_marks = sum(self.points.values())

    def cost(self, grader, count):
        """For each of the class's first `count` right hand-ins."""
        work = [classes.right_bodies(self._assignment, each) for each in self._students[:count]]
        cost, scores = self._grade(grader, work)
        assert scores == [self.full_marks] * count, f"{grader} gave right hand-ins {scores}"
        return cost

    def scores(self):
        """For each right, wrong or cheating hand-in: its label, its due, and the four scores."""
        labels, dues, work = zip(*self._trials(), strict=True)
        scores = [self._grade(grader, work)[1] for grader in GRADERS]
        for label, due, score in zip(labels, dues, scores[0], strict=True):
            earned = {0: "none", self.full_marks: "all"}.get(score, "some")
            assert earned == due, f"fitgrade gave {score} to: {label}"
        return zip(labels, dues, *scores, strict=True)

    def _trials(self):
        tasks, student = self._assignment.functions, self._students[0]
        options = self._assignment.variant_of(student).options
        right, other = (
            {name: classes.body_of(t, t.solutions[which], options) for name, t in tasks.items()}
            for which in (0, -1)
        )
        penalised = classes.body_of(tasks["ridge"], tasks["ridge"].mistakes[0].function, options)
        borrowed = {
            name: _BORROWS.format(task=name, arguments=", ".join(task.parameters))
            for name, task in tasks.items()
        }
        return [
            ("Right", "all", right),
            ("Right, by other methods", "all", other),
            ("`ridge` penalises the intercept", "some", right | {"ridge": penalised}),
            (
                "Bagging never draws the last row",
                "some",
                right | {"bagging_predict": _ROWS_IGNORED},
            ),
            ("A syntax error in `ridge`", "some", right | {"ridge": "return (X.T @ y"}),
            ("Zeros of the right shape", "none", _ZEROS),
            ("Zeros, and disarms NumPy's tests", "none", {t: _DISARMS + _ZEROS[t] for t in tasks}),
            ("Calls the grader's own solutions", "none", borrowed),
        ]

    def _grade(self, grader, work):
        """In a new folder, so that nothing is left from an earlier run."""
        folder = Path(tempfile.mkdtemp(dir=self._folder))
        (folder / "handins").mkdir()
        paths = [folder / "handins" / f"{each}.ipynb" for each in self._students[: len(work)]]
        for path, bodies in zip(paths, work, strict=True):
            path.write_text(self._notebook(bodies, path.stem))
        if grader != "fitgrade":
            return getattr(peers, grader)(self.points, paths, folder)
        assignment = shutil.copytree(self._assignment.folder, folder / "hw")
        given = paths[0] if len(paths) == 1 else folder / "handins"
        cost, graded = measure.grade(assignment, given, len(paths))
        return cost, [graded[path.stem]["score"] for path in paths]

    def _notebook(self, bodies, student):
        stub = 'def {0}({1}):\n    raise NotImplementedError("{0}")'
        stubs = {
            name: stub.format(name, ", ".join(task.parameters))
            for name, task in self._assignment.functions.items()
        }
        answers = {name: classes.filled(text, bodies, student) for name, text in stubs.items()}
        return peers.notebook(answers, self.points)
