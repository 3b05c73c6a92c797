"""Runs each export in a folder laid out as its platform does."""

import json
import os
import runpy
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from xml.etree import ElementTree

from support import fitgrade

LIMITS = "limits.call_seconds = 0.5\nlimits.task_seconds = 5"
PROGRAMS = Path(sys.executable).parent
ENVIRONMENT = {**os.environ, "PATH": f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}"}
ROSTER = (
    "Name,Username,Student ID,Email,Midterm\n"
    "Ada King,ada,1001,a.king@example.edu,71.25\n"
    "Bob Ray,bob,1002,b.ray@example.edu,64.75\n"
)
ADA = {"id": 1, "name": "Ada King", "email": "A.King@example.edu"}
BOB = {"id": 2, "name": "Robert", "email": "private@example.org", "sid": "1002"}


def export(folder, platform):
    fitgrade("export", folder, "--to", platform)
    return folder / f"{folder.name}-{platform}.zip"


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def lay_out_gradescope(archive, root, files, users, **metadata):
    zipfile.ZipFile(archive).extractall(root / "source")
    shutil.copy(root / "source" / "run_autograder", root)
    write(root / "submission", files)
    (root / "results").mkdir()
    metadata = {"created_at": "2026-03-01T12:00:00.365935-08:00", "users": users, **metadata}
    (root / "submission_metadata.json").write_text(json.dumps(metadata))
    return root


def launch(script, root, environment=ENVIRONMENT, wrap=list):
    """The results, and under "log" what only staff see."""
    script.chmod(0o755)
    done = subprocess.run(
        wrap([script]), cwd=root, env=environment, capture_output=True, text=True, check=True
    )
    results = json.loads((root / "results" / "results.json").read_bytes())
    return {**results, "log": done.stdout + done.stderr}


def gradescope(archive, root, files, users=(ADA,), **metadata):
    lay_out_gradescope(archive, root, files, users, **metadata)
    return launch(root / "run_autograder", root)


def prairielearn_variant(archive, question, seed):
    """The question's server.py, and its data for that seed."""
    zipfile.ZipFile(archive).extractall(question)
    server = runpy.run_path(str(question / "server.py"))
    data = {"variant_seed": seed, "params": {}, "options": {"question_path": str(question)}}
    server["generate"](data)
    return server, data


def prairielearn(archive, root, files, seed):
    _, data = prairielearn_variant(archive, root / "question", seed)
    options = json.loads((root / "question/info.json").read_text())["externalGradingOptions"]
    grade = write(root / "grade", {"data/data.json": json.dumps(data)})
    shutil.copytree(root / "question" / "tests", grade / "tests")
    write(grade / "student", files)
    return launch(root / options["entrypoint"].lstrip("/"), grade)


def otter_run(archive, hand_in, out):
    out.mkdir(exist_ok=True)
    command = [PROGRAMS / "otter", "run", "-a", archive, "-o", out, hand_in]
    subprocess.run(command, cwd=out, capture_output=True, check=True)
    return json.loads((out / "results.json").read_bytes())


def run_pytest(folder, hand_in, *arguments, cwd):
    """The finished process, and for each item its outcome, text and properties."""
    report = cwd / "junit.xml"
    command = [PROGRAMS / "pytest", "--fitgrade", folder, f"--hand-in={hand_in}", *arguments]
    done = subprocess.run(
        [*command, f"--junitxml={report}"], cwd=cwd, capture_output=True, text=True, check=False
    )
    items = {}
    for case in ElementTree.parse(report).iter("testcase") if report.exists() else ():
        ending = next((part for part in case if part.tag != "properties"), None)
        items[case.get("name")] = {
            "outcome": "passed" if ending is None else ending.tag,
            "text": "" if ending is None else ending.text,
            **{part.get("name"): part.get("value") for part in case.iter("property")},
        }
    return done, items


def scores(results):
    return {test["name"]: test.get("score", test.get("points")) for test in results["tests"]}
