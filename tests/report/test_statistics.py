"""Large classes, whose results are stored in a real gradebook without being graded."""

import random
import re
from datetime import datetime, timezone

import numpy as np
import pytest
from report_pages import section

from fitgrade.autograder.assignment.create import create
from fitgrade.autograder.assignment.folder import load
from fitgrade.autograder.authoring.suites import convention_name
from fitgrade.autograder.gradebook.book import Gradebook
from fitgrade.autograder.gradebook.report import report_page
from fitgrade.autograder.grading.record import Marks, Result
from fitgrade.autograder.grading.submission import Submission
from fitgrade.autograder.runtime.result import TaskResult
from fitgrade.exercises.homeworks import Homework, Pool

TASKS = ["polynomial_features", "normalize", "ols", "ridge", "bias_variance"]
POOL = ["forward_stepwise", "bagging_predict"]
NOW = datetime(2030, 1, 1, tzinfo=timezone.utc)


@pytest.fixture(scope="module")
def assignment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("statistics")
    create(folder, Homework("Simulated", TASKS, [Pool(1, 4, POOL)]))
    file = folder / "assignment.toml"
    file.write_text(re.sub(r"salt = .*", 'salt = "fixed"', file.read_text()))
    return load(folder)


@pytest.fixture
def report(assignment, tmp_path):
    """The page for a class. `answer(student, task, options)` gives a credit and a mistake."""

    def make(size, answer, group=()):
        book = Gradebook(assignment, tmp_path / f"{len(list(tmp_path.iterdir()))}.sqlite")
        book.add_all([Submission((s, *group), "hw.py", dict) for s in students(size)])
        book.save_all((each, result(each.students[0], answer)) for each in book.attempts())
        return report_page(book, NOW)

    def result(student, answer):
        variant, tasks = assignment.variant_of(student), []
        for task in variant.tasks:
            credit, mistake = answer(student, task, variant.options)
            status, points = "passed" if credit == 1 else "failed", assignment.points(task)
            tasks.append(TaskResult(task, status, credit * points, points, mistake, behaviour="x"))
        return Result(student, "graded", Marks("hw.py", variant.code, tasks))

    return make


def students(size):
    return [f"sim{number:03}" for number in range(size)]


def by_ability(student, task, options):
    ability = random.Random(student).random()
    return int(random.Random(student + task).random() < ability), None


def following(assignment, habits):
    """Right answers, but to the option values in `habits[student]`."""

    def answer(student, task, options):
        followed = assignment.functions[task].own(options | habits.get(student, {}))
        differing = {name: value for name, value in followed.items() if value != options[name]}
        return (0.5, convention_name(differing)) if differing else (1, None)

    return answer


def test_an_empty_class(report):
    page = report(0, by_ability)
    assert "Nobody has handed in yet." in page
    assert "<h2>" not in page


def test_a_tiny_class_gets_no_correlation_and_no_flag(report):
    for size in (1, 9):
        page = report(size, by_ability)
        assert not re.search(r"\d\.\d\d|nan", section(page, "tasks"))
        assert "gap of" not in page


def test_a_group_is_one_hand_in(report):
    page = report(1, lambda *_: (0.5, "a_slip"), group=["partner"])
    assert "2 students." in section(page, "scores")
    assert re.search(r" 1 ols a slip sim000 partner", section(page, "mistakes"))


def test_a_pooled_task_is_judged_among_those_who_had_it(assignment, report):
    task, own, rest = POOL[0], [], []
    for student in students(80):
        tasks = assignment.variant_of(student).tasks
        if task in tasks:
            own.append(by_ability(student, task, {})[0])
            rest.append(sum(by_ability(student, t, {})[0] * assignment.points(t) for t in TASKS))
    row = f"{task} ({len(own)} had it) {np.mean(own):.0%} {np.corrcoef(own, rest)[0, 1]:.2f}"
    assert row in section(report(80, by_ability), "tasks")


def test_a_task_that_strong_students_fail_is_weak(report):
    def answer(student, task, options):
        credit, _ = by_ability(student, task, options)
        return 1 - credit if task == "ols" else credit, None

    assert re.findall(r"(\w+) \d+% weak", section(report(80, answer), "tasks")) == ["ols"]


def test_only_an_unfair_option_is_flagged(report):
    def unfair(student, task, options):
        harder = task == "normalize" and options["ddof"] == 1
        return (0, None) if harder else by_ability(student, task, options)

    assert re.findall(r"(\w+) gap of", section(report(80, unfair), "options")) == ["ddof"]
    assert "gap of" not in report(80, by_ability)


def test_like_failures_are_grouped_within_their_options(report):
    page = report(30, lambda student, task, options: (int(task != "normalize"), None))
    groups = re.findall(
        r"(\d+) hand-ins normalize failed, ddof = (\d)", section(page, "unexplained")
    )
    assert sorted(ddof for _, ddof in groups) == ["0", "1"]
    assert sum(int(count) for count, _ in groups) == 30


def test_a_copy_is_listed_with_its_source(assignment, report):
    options = {student: assignment.variant_of(student).options for student in students(40)}

    def unusual(pair):
        own, other = (options[student] for student in pair)
        return sum(v not in (own[k], assignment.plan.options[k][0]) for k, v in other.items())

    copier, source = max(((a, b) for a in options for b in options), key=unusual)
    listed = section(report(40, following(assignment, {copier: options[source]})), "variants")
    assert re.findall(r"(\w+) Right for another variant", listed) == [copier]
    assert source in listed.partition("That fits")[2]


@pytest.mark.parametrize("size", [2, 5, 40, 200])
def test_textbook_defaults_and_one_misread_option_are_never_listed(assignment, report, size):
    values, rng, habits = assignment.plan.options, random.Random(size), {}
    for student in students(size)[:: 1 + size // 10]:
        name = rng.choice(list(values))
        textbook = {key: each[0] for key, each in values.items() if rng.random() < 0.8}
        habits[student] = textbook | {name: values[name][-1]}
    assert "None beyond" in section(report(size, following(assignment, habits)), "variants")


def test_a_convention_that_many_follow_is_not_listed(assignment, report):
    lecture = {name: values[-1] for name, values in assignment.plan.options.items()}
    page = report(100, following(assignment, dict.fromkeys(students(100), lecture)))
    assert "None beyond" in section(page, "variants")
