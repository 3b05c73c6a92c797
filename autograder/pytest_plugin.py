"""`pytest --fitgrade DIR --hand-in=FILE`: the hidden checks, as one test item a task.

Every run of pytest loads this module, so it imports the grader only when asked to grade.
"""

from pathlib import Path

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("fitgrade", "grading a hand-in with fitgrade")
    group.addoption("--fitgrade", metavar="DIR", type=Path, help="the assignment's folder")
    group.addoption(
        "--hand-in",
        metavar="FILE",
        type=Path,
        help="a file, folder or zip to grade; --student ID says whose it is",
    )


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(
    early_config: pytest.Config, parser: pytest.Parser, args: list[str]
) -> None:
    if "--hand-in" in args:  # refused even with an honest hand-in, so that no one comes to use it
        raise pytest.UsageError(
            "Write --hand-in=FILE, with the equals sign. Without it pytest takes FILE for a test "
            "path, and obeys any pytest.ini that a student put beside it."
        )
    options = early_config.known_args_namespace
    if options.fitgrade or options.hand_in:
        options.noconftest = True  # pytest would run one that a student put beside the hand-in
        # Added only now, since a course's own conftest.py may well have an option of this name.
        parser.getgroup("fitgrade").addoption("--student", metavar="ID", help="whose hand-in it is")


def pytest_configure(config: pytest.Config) -> None:
    if config.option.fitgrade or config.option.hand_in:
        if not (config.option.fitgrade and config.option.hand_in):
            raise pytest.UsageError("--fitgrade DIR and --hand-in=FILE go together")
        from fitgrade.autograder.lms.pytest_items import HandIn

        config.option.noconftest = True
        config.pluginmanager.register(HandIn(config), "fitgrade-hand-in")
