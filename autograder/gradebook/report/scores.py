"""The distribution of scores, and how each task and each option value fared."""

import math
import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fitgrade.autograder.assignment.folder import Assignment
from fitgrade.autograder.gradebook.records import Standing
from fitgrade.autograder.gradebook.report.work import Work

BINS = 10
MIN_CLASS = 10  # fewer hand-ins give no correlation worth reading
WEAK = 0.2  # a discrimination that is surely below this is flagged
FALSE_ALARMS = 0.05  # the chance that a fair assignment has any option flagged
MIN_GAP = 0.05  # of the points; a large class can prove gaps that are too small to matter
SHUFFLES = 4000


@dataclass(frozen=True)
class Distribution:
    final: bool  # or else the tasks alone, since written answers await their marks
    counts: list[int]  # for each tenth of the maximum
    mean: float  # as shares of the maximum
    median: float
    lowest: float
    highest: float


@dataclass(frozen=True)
class TaskRow:
    task: str
    count: int
    mean: float
    outcomes: dict[str, int]
    discrimination: float | None

    @property
    def weak(self) -> bool:
        """Whether the whole 95% interval, by Fisher's transform, lies below WEAK."""
        if self.discrimination is None:
            return False
        return self.discrimination < math.tanh(math.atanh(WEAK) - 1.96 / math.sqrt(self.count - 3))


@dataclass(frozen=True)
class OptionRow:
    option: str
    tasks: list[str]
    values: list[tuple[object, int, float]]  # each with its hand-ins and their mean share
    gap: float
    flagged: bool


def distribution(standings: Sequence[Standing]) -> Distribution | None:
    final = all(each.status != "unmarked" for each in standings)
    if final:
        pairs = [(each.score, each.max_score) for each in standings if each.score is not None]
    else:
        results = [each.result for each in standings if each.status in ("graded", "unmarked")]
        pairs = [(r.marks.score, r.marks.max_score) for r in results if r and r.status == "graded"]
    if not (shares := [score / maximum for score, maximum in pairs if maximum]):
        return None
    bins = [min(int(round(share * BINS, 6)), BINS - 1) for share in shares]
    counts = [bins.count(number) for number in range(BINS)]
    middle = statistics.fmean(shares), statistics.median(shares)
    return Distribution(final, counts, *middle, min(shares), max(shares))


def task_rows(assignment: Assignment, work: Sequence[Work]) -> list[TaskRow]:
    """Each task is judged among those who had it, since a pool gives it to only some."""
    rows = []
    for task in assignment.tasks:
        had = [(each, share) for each in work if (share := each.share([task])) is not None]
        if not had:
            continue
        outcomes = dict.fromkeys(["passed", "partial", "zero", "blank"], 0)
        for each, share in had:
            wrong = "partial" if share else "zero"
            outcomes[
                {"passed": "passed", "missing": "blank"}.get(each.tasks[task].status, wrong)
            ] += 1
        others = [name for name in assignment.tasks if name != task]
        pairs = [(share, rest) for each, share in had if (rest := each.share(others)) is not None]
        mean = statistics.fmean(share for _, share in had)
        rows.append(TaskRow(task, len(had), mean, outcomes, _correlation(pairs)))
    return rows


def option_rows(assignment: Assignment, work: Sequence[Work]) -> list[OptionRow]:
    varied = {name: values for name, values in assignment.plan.options.items() if values[1:]}
    rows = []
    for option, values in varied.items():
        tasks = [row.name for row in assignment.functions.values() if option in row.options]
        tasks = [task for task in tasks if task not in assignment.settings.dropped]
        shares = defaultdict(list)
        for each in work:
            if (share := each.share(tasks)) is not None:
                task = next(task for task in tasks if task in each.tasks)
                shares[each.options[task][option]].append(share)
        if len(shares) > 1:
            means = [
                (v, len(shares[v]), statistics.fmean(shares[v])) for v in values if v in shares
            ]
            gap = float(np.ptp([mean for *_, mean in means]))
            flagged = gap >= MIN_GAP and _differ(list(shares.values()), FALSE_ALARMS / len(varied))
            rows.append(OptionRow(option, tasks, means, gap, flagged))
    return sorted(rows, key=lambda row: not row.flagged)


def _correlation(pairs: Sequence[tuple[float, float]]) -> float | None:
    if len(pairs) < MIN_CLASS or np.ptp(pairs, axis=0).min() < 1e-9:
        return None
    return float(np.corrcoef(np.transpose(pairs))[0, 1])


def _differ(groups: Sequence[Sequence[float]], level: float) -> bool:
    """A permutation test of the spread between the means. Option values are dealt at random, so
    it holds for any class size, and for scores that pile up at full marks.
    """
    shares, sizes = np.concatenate(groups), np.array([len(group) for group in groups])
    starts = np.cumsum(sizes) - sizes
    observed = (np.add.reduceat(shares, starts) ** 2 / sizes).sum()
    rng, as_large, batch = np.random.default_rng(0), 1, 100
    for _ in range(SHUFFLES // batch):
        shuffled = rng.permuted(np.tile(shares, (batch, 1)), axis=1)
        spreads = (np.add.reduceat(shuffled, starts, axis=1) ** 2 / sizes).sum(axis=1)
        as_large += int((spreads >= observed - 1e-9).sum())
        if as_large > level * (SHUFFLES + 1):
            return False
    return True
