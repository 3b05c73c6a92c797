"""An assignment: a folder with assignment.toml, a secret, and what was frozen from them."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec import structs

from fitgrade import exercises
from fitgrade.autograder.assignment import issued
from fitgrade.autograder.assignment.own_tasks import load_own_tasks, unknown_task
from fitgrade.autograder.assignment.roster import Roster, read_roster
from fitgrade.autograder.assignment.settings import SETTINGS_FILE as SETTINGS_FILE
from fitgrade.autograder.assignment.settings import Detail, Settings, misplaced, read_settings
from fitgrade.autograder.assignment.store import read_stored, write_stored
from fitgrade.autograder.authoring import Question, Task
from fitgrade.autograder.authoring.task import AnyTask
from fitgrade.autograder.errors import UserError, unknown
from fitgrade.autograder.runtime.process import Limits
from fitgrade.autograder.runtime.session import Rules
from fitgrade.autograder.runtime.variant import Plan, Variant, digest

SECRET_FILE = "secret.key"


@dataclass(frozen=True)
class Assignment:
    folder: Path
    settings: Settings
    secret: str
    tasks: dict[str, AnyTask | Question]  # in order, with those in pools and those dropped
    plan: Plan
    roster: Roster | None
    issued_codes: dict[str, str]

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def title(self) -> str:
        return self.settings.title or self.name

    @cached_property
    def functions(self) -> dict[str, AnyTask]:
        return {name: task for name, task in self.tasks.items() if isinstance(task, Task)}

    @property
    def data_questions(self) -> list[str]:
        """Those that count."""
        return [name for name in self.plan.datasets if name not in self.settings.dropped]

    @cached_property
    def limits(self) -> Limits:
        return self.settings.worker_limits

    @cached_property
    def rules(self) -> Rules:
        return Rules(
            tasks={name: list(getattr(t, "parameters", ())) for name, t in self.tasks.items()},
            literals=[name for name in self.tasks if name not in self.functions],
            allow=self.settings.packages,
            forbid=self.settings.forbid,
        )

    def points(self, task: str) -> float:
        for pool in self.settings.pools:
            if task in pool.tasks:
                return pool.points
        return float(self.settings.points.get(task, self.tasks[task].points))

    def codes(self, student_id: str) -> list[str]:
        """The variant codes that are this student's: first the issued one, then that of each of
        their IDs, since one who joined late started the kit with any of them.
        """
        row = self.roster.find(student_id) if self.roster else None
        codes = [self.plan.code(each) for each in ([row.id, *row.ids] if row else [student_id])]
        frozen = [self.issued_codes[code] for code in codes if code in self.issued_codes]
        return list(dict.fromkeys([*frozen[:1], *codes]))

    def variant(self, code: str) -> Variant:
        variant = self.plan.variant(code)
        tasks = [task for task in variant.tasks if task not in self.settings.dropped]
        return Variant(code, variant.options, tasks, variant.datasets)

    def variant_of(self, student_id: str) -> Variant:
        return self.variant(self.codes(student_id)[0])

    def detail(self, now: datetime) -> Detail:
        """How much feedback students get at that time."""
        feedback, closed = self.settings.feedback, self.settings.policy.is_closed(now)
        return feedback.after_deadline if closed else feedback.before_deadline

    def issue(self) -> dict[str, str]:
        """Freeze the variants. Returns the variant code for the code of each ID on the roster."""
        rows = self.roster.students if self.roster else []
        codes = {self.plan.code(each): self.codes(row.id)[0] for row in rows for each in row.ids}
        record = issued.Issued(self.plan, digest(self.secret), {**self.issued_codes, **codes})
        write_stored(self.folder / issued.FILE, record)
        return dict(sorted(codes.items()))


def load(folder: Path, *, reissue: bool = False) -> Assignment:
    """Open an assignment. Unless `reissue`, refuse edits that change variants already issued."""
    folder = folder.resolve()
    path = folder / SETTINGS_FILE
    settings = read_settings(path)
    try:
        tasks = _tasks(settings, folder)
        plan = _plan(settings, tasks)
    except ValueError as error:
        raise UserError(f"{path}: {error}") from None
    secret = _read_secret(folder / SECRET_FILE)
    record = read_stored(folder / issued.FILE, issued.Issued)
    if record and not reissue:
        issued.check_unchanged(record, plan, digest(secret), path)
    roster = read_roster(folder / settings.roster) if settings.roster else None
    try:
        settings = structs.replace(settings, policy=settings.policy.for_roster(roster))
    except ValueError as error:
        raise UserError(f"{path}: {error}") from None
    return Assignment(folder, settings, secret, tasks, plan, roster, record.codes if record else {})


def _read_secret(path: Path) -> str:
    secret = path.read_text(encoding="utf-8-sig").strip() if path.is_file() else ""
    if len(secret) < 16:
        raise UserError(f"{path} is missing or too short. It keys the hidden data: restore it.")
    return secret


def _tasks(settings: Settings, folder: Path) -> dict[str, AnyTask | Question]:
    own = load_own_tasks(folder)
    pooled = [name for pool in settings.pools for name in pool.tasks]
    names, known = [*settings.tasks, *pooled], [*own, *exercises.NAMES]
    listed = Counter([*names, *(question.name for question in settings.written)])
    if not names:
        raise ValueError("`tasks` is empty. `fitgrade list` shows what there is to choose from.")
    for name, times in listed.items():
        if name in names and name not in known:
            raise ValueError(unknown_task(name, known, folder))
        if times > 1:
            raise ValueError(f"'{name}' is listed twice.")
    for name in [*settings.points, *settings.dropped]:
        if name not in names:
            raise ValueError(misplaced(name, "points") or unknown("task", name, names))
        if name in pooled and name in settings.points:
            raise ValueError(f"'{name}' is in a pool, whose `points` count for all of its tasks.")
    for pool in settings.pools:
        if pool.pick > len(pool.tasks):
            raise ValueError(f"a pool cannot pick {pool.pick} of {len(pool.tasks)} tasks.")
    return {name: own.get(name) or exercises.load(name) for name in names}


def _plan(settings: Settings, tasks: dict[str, AnyTask | Question]) -> Plan:
    options: dict[str, list[Any]] = {}
    for task in tasks.values():
        for name, option in task.options.items() if isinstance(task, Task) else ():
            if options.setdefault(name, option.values) != option.values:
                raise ValueError(f"'{task.name}' gives the option '{name}' different values.")
    for name, chosen in settings.options.items():
        # An option may outlive the last task that had it.
        valid = options.get(name) or exercises.option_values().get(name)
        if valid is None:
            names = [*options, *exercises.option_values()]
            raise ValueError(misplaced(name, "options") or unknown("option", name, names))
        wanted = [str(value) for value in (chosen if isinstance(chosen, list) else [chosen])]
        for value in wanted or [""]:
            if value not in map(str, valid):
                raise ValueError(f"option '{name}': {unknown('value', value, valid)}")
        if name in options:
            options[name] = [value for value in valid if str(value) in wanted]
    return Plan(
        salt=settings.salt,
        tasks=list(tasks),
        options=options,
        pools=[(pool.pick, pool.tasks) for pool in settings.pools],
        datasets={name: t.datasets for name, t in tasks.items() if isinstance(t, Question)},
    )
