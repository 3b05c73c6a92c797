"""Times the fitgrade command beside its peers, and prints the targets as Markdown. Linux only.

    pip install -e '.[bench]'
    python benchmarks/speed.py [--only right,cold] [--students 20]

Confinement, the gradebook and feedback pages are on, and every score is asserted. Every tool gets
all cores; `taskset -c 0,1` limits them. A cost "each" is a whole run, start-up included, divided by
its hand-ins. Targets are judged on wall time unless they name CPU.
"""

import argparse
import platform
import re
import tempfile
from functools import cached_property
from importlib.metadata import version
from pathlib import Path

import classes
import psutil
from comparison import GRADERS, Comparison
from measure import CORES, grade, measured, run

STUDENTS = 200
LARGE, HUGE = 5, 50  # times as many
SAMPLES = {"pytest": 5, "otter": 2, "nbgrader": 5}  # the hand-ins that a peer grades on each core
TITLES = {"otter": "`otter run`", "nbgrader": "nbgrader", "pytest": "pytest + Hypothesis"}
PACKAGES = ("fitgrade", "numpy", "hypothesis", "pytest", "otter-grader", "nbgrader")
ROWS = (
    *("right", "peers", "realistic", "cold", "large", "huge", "again"),
    *("build", "report", "gradebook", "help", "list", "catalogue", "timeouts"),
)


class Benchmark:
    """Each name in ROWS is a method that yields (work, measured, target, whether it holds)."""

    def __init__(self, folder, students):
        self._folder, self._students = folder, students

    def right(self):
        work = f"{self._students} right hand-ins across variants, each"
        yield work, shown(self._right), "60 ms of CPU", self._right.cpu <= 0.060

    def peers(self):
        ours = self.comparison.cost("fitgrade", self._students)
        yield f"{self._students} right notebooks of one variant, each", shown(ours), "", None
        for peer, factor in ("pytest", 20), ("otter", 100), ("nbgrader", None):
            count = min(SAMPLES[peer] * CORES, self._students)
            theirs = self.comparison.cost(peer, count)
            yield f"{count} of them in {TITLES[peer]}, each", *against(ours, theirs, factor)

    def realistic(self):
        _, cost = self._graded("realistic", self._students)
        ratio = cost.wall / self._right.wall
        result = f"{shown(cost)}: {ratio:.2f} times a right one"
        yield f"A realistic class of {self._students}, each", result, "within 2 times", ratio <= 2

    def cold(self):
        ours = median(self.comparison.cost("fitgrade", 1) for _ in range(3))
        theirs = median(self.comparison.cost("otter", 1) for _ in range(3))
        yield "One hand-in from a cold start", shown(ours), "", None
        yield "The same in `otter run`", *against(ours, theirs, 10)

    def large(self):
        made, cost = self._large
        holds = self._at_full_size(cost.wall < 60)
        yield f"{len(made.wrong):,} students", shown(cost), "under 60 s", holds

    def huge(self):
        made, cost = self._graded("right", HUGE * self._students, whole=True)
        smaller, base = self._large
        ratio = cost.wall / base.wall
        result = f"{shown(cost)}: {ratio:.1f} times {len(smaller.wrong):,}"
        holds = self._at_full_size(ratio <= 11 and cost.megabytes < 1000)
        yield f"{len(made.wrong):,} students", result, "at most 11 times, under 1 GB", holds

    def again(self):
        yield self._on_large_class("Grading again, unchanged", "grade", self._large[0].hand_ins)

    def build(self):
        yield self._on_large_class("`build`", "build")

    def report(self):
        yield self._on_large_class("`report`", "report")

    def gradebook(self):
        yield self._on_large_class("`gradebook`", "gradebook")

    def help(self):
        cost = timed("--help")
        yield "`--help`", shown(cost), "under 0.3 s", cost.wall < 0.3

    def list(self):
        cost = timed("list")
        yield "`list`", shown(cost), "under 0.6 s", cost.wall < 0.6

    def catalogue(self):
        count = max(2, self._students // 5)
        _, cost = self._graded("catalogue", count)
        yield f"{count} right hand-ins of all 37 tasks, each", shown(cost), "", None

    def timeouts(self):
        _, cost = self._graded("looping", CORES)
        yield f"{CORES} hand-ins with an endless loop, each", shown(cost), "", None

    @cached_property
    def comparison(self):
        return Comparison(self._folder / "comparison", max(self._students, 10))

    @cached_property
    def _right(self):
        return self._graded("right", self._students)[1]

    @cached_property
    def _large(self):
        return self._graded("right", LARGE * self._students, whole=True)

    def _graded(self, kind, count, *, whole=False):
        """A new class, and its cost: for each hand-in, or as a whole and with its memory."""
        made = classes.write_class(Path(tempfile.mkdtemp(dir=self._folder)), kind, count)
        cost, graded = grade(made.assignment, made.hand_ins, 1 if whole else count, memory=whole)
        for student, wrong in made.wrong.items():
            result = graded[student]
            lost = {task["task"] for task in result["tasks"] if task["score"] < task["max_score"]}
            assert (result["status"], lost) == ("graded", wrong), f"{wrong=}, but got {result}"
        return made, cost

    def _on_large_class(self, work, command, *arguments):
        """The first run on a graded class: a later one might find its work done."""
        made, _ = self._large
        with measured() as cost:
            run("fitgrade", command, made.assignment, *arguments)
        holds = self._at_full_size(cost.wall < 3)
        return f"{work}, {len(made.wrong):,} students", shown(cost), "under 3 s", holds

    def _at_full_size(self, holds):
        return holds if self._students >= STUDENTS else None


def timed(*arguments):
    def once():
        with measured() as cost:
            run("fitgrade", *arguments)
        return cost

    return median(once() for _ in range(5))


def median(costs):
    costs = sorted(costs, key=lambda cost: cost.wall)
    return costs[len(costs) // 2]


def shown(cost):
    wall, cpu = (f"{s:.2f} s" if s >= 1 else f"{1000 * s:.0f} ms" for s in (cost.wall, cost.cpu))
    return f"{wall} (CPU {cpu}{f', peak {cost.megabytes:.0f} MB' if cost.megabytes else ''})"


def against(ours, theirs, factor):
    ratio = theirs.wall / ours.wall
    result = f"{shown(theirs)}: fitgrade is {ratio:.1f} times faster"
    return (result, f"{factor} times faster", ratio >= factor) if factor else (result, "", None)


def machine():
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (
        f"{CORES} cores of {model[1] if model else platform.machine()}, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GB, Linux {platform.release()}, "
        f"load {psutil.getloadavg()[0]:.1f} at the start. Python {platform.python_version()}, "
        f"{', '.join(f'{name} {version(name)}' for name in PACKAGES)}."
    )


def print_row(*cells):
    print(
        f"| {' | '.join(f'{c:g}' if isinstance(c, float) else str(c) for c in cells)} |", flush=True
    )


def print_header(*cells):
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")


def main():
    names = [*ROWS, "scores"]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", metavar="NAME,...", default=",".join(names), help=" ".join(names))
    sizes = f"default {STUDENTS}; `large` has {LARGE} times as many, and `huge` {HUGE} times"
    parser.add_argument("--students", metavar="N", type=int, default=STUDENTS, help=sizes)
    arguments = parser.parse_args()
    chosen = arguments.only.split(",")
    if set(chosen) - set(names) or arguments.students < 1:
        parser.error(f"give at least one student, and names among: {', '.join(names)}")
    print(machine())
    with tempfile.TemporaryDirectory(prefix="speed-") as folder:
        benchmark = Benchmark(Path(folder), arguments.students)
        if rows := [name for name in ROWS if name in chosen]:
            print_header("Work", "Wall time", "Target", "Holds")
        for name in rows:
            for *cells, holds in getattr(benchmark, name)():
                print_row(*cells, "" if holds is None else "yes" if holds else "**no**")
        if "scores" in chosen:
            graders = [TITLES.get(grader, grader) for grader in GRADERS]
            print_header("Hand-in", f"Deserves, of {benchmark.comparison.full_marks:g}", *graders)
            for row in benchmark.comparison.scores():
                print_row(*row)


if __name__ == "__main__":
    main()
