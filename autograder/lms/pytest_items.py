"""The test items of the pytest plugin."""

from datetime import datetime, timezone
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from fitgrade.autograder.assignment.folder import SETTINGS_FILE, load
from fitgrade.autograder.assignment.portable import with_settings
from fitgrade.autograder.errors import UserError
from fitgrade.autograder.grading.identity import identify
from fitgrade.autograder.lms import hosted
from fitgrade.autograder.lms.package import with_extensions
from fitgrade.autograder.runtime.present import printable, task_text
from fitgrade.autograder.runtime.result import TaskResult
from fitgrade.autograder.runtime.variant import canonical


class HandIn:
    """Takes the place of pytest's own collection, which would import what it finds."""

    def __init__(self, config: pytest.Config) -> None:
        self._path: Path = config.option.hand_in.resolve()
        if not self._path.exists():
            raise pytest.UsageError(f"{config.option.hand_in}: no such file or folder")
        try:
            self.assignment = with_extensions(load(config.option.fitgrade))
            self._student = canonical(config.option.student or "") or hosted.presumed_student(
                self.assignment, self._path, self._path.stem
            )
        except (UserError, OSError) as error:
            raise pytest.UsageError(str(error)) from None
        self._selected: list[str] = []

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> bool:
        stamp = hosted.stamp_of(self.assignment, self._path)
        code = identify(self.assignment, [self._student], stamp, shared_stamp=False).codes[0]
        name, hooks = self.assignment.name, session.config.hook
        items: list[pytest.Item] = [
            TaskItem.from_parent(session, name=task, nodeid=f"{name}::{task}", hand_in=self)
            for task in self.assignment.variant(code).tasks
        ]
        for item in items:
            hooks.pytest_itemcollected(item=item)
        hooks.pytest_collectreport(report=pytest.CollectReport(name, "passed", None, [*items]))
        hooks.pytest_collection_modifyitems(session=session, config=session.config, items=items)
        session.items, session.testscollected = items, len(items)
        self._selected = [item.name for item in items]
        hooks.pytest_collection_finish(session=session)
        return True

    @cached_property
    def outcome(self) -> dict[str, TaskResult] | str:
        """The result of each task, or why there is no grade."""
        tasks, settings = self.assignment.tasks, self.assignment.settings
        # An error is carried forward only from a helper that fails, so helpers are graded too.
        helpers = [h.name for name in self._selected for h in getattr(tasks[name], "helpers", ())]
        unused = [name for name in tasks if name not in (*self._selected, *helpers)]
        assignment = with_settings(self.assignment, dropped=[*settings.dropped, *unused])
        try:
            result = hosted.grade_alone(assignment, [self._student], self._path)
        except UserError as error:
            return str(error)
        if result.status == "review":
            return printable("\n".join(result.notes))
        shown = result.for_student(assignment, datetime.now(timezone.utc))
        return {task.task: task for task in shown.marks.tasks}


class TaskItem(pytest.Item):
    def __init__(self, *, hand_in: HandIn, **options: Any) -> None:
        super().__init__(**options)
        self._hand_in = hand_in

    def setup(self) -> None:
        """To pytest, a failure here is an error, which has no score."""
        outcome = self._hand_in.outcome
        if isinstance(outcome, str):
            pytest.fail(f"Not graded. {outcome}", pytrace=False)
        if self.name not in outcome:
            pytest.skip("The copy that was graded is of a variant without this task.")
        self._result = outcome[self.name]

    def runtest(self) -> None:
        result = self._result
        self.user_properties += [("status", result.status), ("max_score", result.max_score)]
        if result.status == "recorded":
            pytest.skip(result.message)
        self.user_properties.append(("score", result.score))
        if result.mistake:
            self.user_properties.append(("mistake", result.mistake))
        if result.status != "passed":
            pytest.fail(task_text(result), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self._hand_in.assignment.folder / SETTINGS_FILE, 0, self.name
