"""The files of each platform's zip."""

import json
import math
import shlex
import uuid
from dataclasses import dataclass, replace

from fitgrade.autograder.assignment.settings import SETTINGS_FILE
from fitgrade.autograder.errors import UserError
from fitgrade.autograder.kit.contents import file_stem, kit_files, zipped
from fitgrade.autograder.lms import gradescope, prairielearn
from fitgrade.autograder.lms.hosted import UNFINISHED
from fitgrade.autograder.lms.package import Files, Package, rendered
from fitgrade.autograder.runtime.variant import digest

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


def for_prairielearn(package: Package, image: str) -> Export:
    assignment = replace(package.assignment, roster=None)  # variants go by seed there
    if assignment.data_questions:
        raise UserError(
            "PrairieLearn shows a score at once and never grades again, so it can neither hide nor "
            f"later add the mark of a data question. In {assignment.folder / SETTINGS_FILE}, set "
            f"dropped = {json.dumps(assignment.data_questions)}."
        )
    seconds = package.timeout(most=prairielearn.MOST_SECONDS)
    info = {
        "uuid": str(uuid.UUID(digest(assignment.plan.salt, assignment.name)[:32], version=4)),
        "title": assignment.title,
        "topic": "Regression",
        "type": "v3",
        "singleVariant": True,
        "gradingMethod": "External",
        "externalGradingOptions": {
            "enabled": True,
            "image": image,
            "entrypoint": "/grade/tests/run.sh",
            "timeout": seconds,
        },
    }
    unfinished = json.dumps(prairielearn.ungraded(UNFINISHED))
    files = {
        **package.under("tests"),
        "tests/run.sh": rendered(
            "prairielearn_run.sh", unfinished=unfinished, seconds=seconds - 10
        ),
        "info.json": json.dumps(info, indent=2).encode(),
        "question.html": rendered("question.html"),
        "server.py": rendered("server.py", stem=file_stem(assignment)),
        "serverFilesQuestion/kit.zip": zipped(kit_files(assignment, package.cases)),
    }
    build = ["docker", "build", "-f", "Containerfile", "-t", image]
    if package.extra_packages:
        build += ["--build-arg", f"PACKAGES={' '.join(package.extra_packages)}"]
    advice = [
        f"Unzip it into questions/{assignment.name}/ of your course. Its timeout is {seconds} s.",
        f"It runs on the image {image}. In fitgrade's checkout: {shlex.join([*build, '.'])}",
        "PrairieLearn must be able to pull that image: push it, and give its name with --image.",
    ]
    return Export(files, advice)
