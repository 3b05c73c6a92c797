"""The files of each platform's zip."""

import json
import math
from dataclasses import dataclass

from fitgrade.autograder.lms import gradescope
from fitgrade.autograder.lms.hosted import UNFINISHED
from fitgrade.autograder.lms.package import Files, Package, rendered

_OTTER_CONFIG = {
    "plugins": ["fitgrade.autograder.lms.otter.Plugin"],
    # Students read the plugin's output. Otter's own list, with the total, waits for publication.
    "show_hidden": True,
    "force_public_test_summary": False,
}


@dataclass(frozen=True)
class Export:
    files: Files
    advice: list[str]  # what the instructor does next


def for_gradescope(package: Package) -> Export:
    assignment = package.assignment
    seconds = package.timeout(cores=gradescope.CORES, most=gradescope.MOST_SECONDS)
    unfinished = gradescope.ungraded(UNFINISHED, "The grader was stopped, or never started.")
    files = {
        **package.files,
        "requirements.txt": package.requirements(),
        "setup.sh": rendered("setup.sh", verify=True),
        "run_autograder": rendered("gradescope_run.sh", unfinished=json.dumps(unfinished)),
    }
    points = sum(map(assignment.points, assignment.variant_of("anyone").tasks))
    advice = [
        f"Upload it as the autograder of a programming assignment, with {points:g} points.",
        f"In the settings, set the autograder timeout to {10 * math.ceil(seconds / 600)} minutes.",
    ]
    return Export(files, advice)


def for_otter(package: Package) -> Export:
    files = {
        **package.under("files"),
        "otter_config.json": json.dumps(_OTTER_CONFIG, indent=2).encode(),
        "tests/README": b"Otter needs this folder. The marks come from the plugin.\n",
        "environment.yml": b"# Otter needs this file. setup.sh installs requirements.txt.\n",
        "requirements.txt": package.requirements("otter-grader[grading]>=7,<8"),
        "setup.sh": rendered("setup.sh", verify=False),  # `otter grade` adds files/ only later
        "run_autograder": rendered("otter_run.sh"),
        "run_otter.py": rendered("run_otter.py"),
    }
    advice = [
        "Grade with `otter run -a ZIP HAND_IN`, where fitgrade's `otter` extra is installed.",
        f"If you set a timeout, allow {package.timeout()} s a hand-in, at a full CPU.",
    ]
    return Export(files, advice)


PLATFORMS = {"gradescope": for_gradescope, "otter": for_otter}
