"""What a PrairieLearn export runs for each hand-in."""

import json
from dataclasses import replace
from datetime import datetime, timezone
from pathlib import Path

from fitgrade.autograder.lms import hosted
from fitgrade.autograder.lms.hosted import Json
from fitgrade.autograder.runtime.present import printable, task_text

MOST_SECONDS = 600
_MAX_CHARACTERS = 200_000  # of up to 4 bytes each, in a file of at most 1 MB


def run(package: Path, root: Path) -> None:
    """Write results.json. What is printed goes to the job's log, which only staff see."""
    try:
        document = _grade(package, root)
    except Exception as error:  # a fault of the grader is never a student's zero
        print(hosted.cause_of(error))
        document = ungraded(hosted.UNFINISHED)
    hosted.write_results(root, document)


def ungraded(message: str) -> Json:
    """It costs neither points nor an attempt."""
    return {"gradable": False, "format_errors": [printable(message)]}


def _grade(package: Path, root: Path) -> Json:
    # The grader is not told who the student is. As in server.py, the seed is their ID.
    student = str(json.loads((root / "data" / "data.json").read_bytes())["variant_seed"])
    assignment = replace(hosted.exported_assignment(package), roster=None)
    private = [root, root / "tests", root / "data", root / "results"]
    # Any stamp but this ID's is another student's, or from an earlier variant.
    result = hosted.grade_alone(assignment, [student], root / "student", private, shared_stamp=True)
    print(hosted.staff_notes(result))
    if result.as_stamped:
        return ungraded(
            "This file's stamp is not that of your version of the question. Copy your answers "
            "into the file that this page gives you, and check them against its statements."
        )
    if result.status != "graded":
        return ungraded(hosted.UNFINISHED if result.fault else result.message)
    marks = result.for_student(assignment, datetime.now(timezone.utc)).marks
    tests = [
        {
            "name": task.task,
            "points": task.score,
            "max_points": task.max_score,
            "message": task_text(task)[: _MAX_CHARACTERS // len(marks.tasks)],
        }
        for task in marks.tasks
    ]
    message = f"Graded {marks.file}."
    score = marks.score / marks.max_score if marks.max_score else 1.0
    return {"gradable": True, "score": score, "message": printable(message), "tests": tests}
