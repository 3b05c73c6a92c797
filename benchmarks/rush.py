"""A deadline rush on `fitgrade serve`, against a simulated LMS, all on loopback.

Simulated students upload the starter homework at random times. Most answers are right, a third
have one wrong task, and one in a hundred loops for ever. The first rush measures the time from
the start of an upload to its feedback page. In the second, the LMS is down for half of the time
and the server is killed. After each, every acknowledged upload must have its grade in the LMS.

Run: python benchmarks/rush.py [--uploads 600] [--seconds 60]
"""

import argparse
import random
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import requests

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support import fitgrade, new
from web.driving import Person, Server, Solver
from web.simulated_lms import Click, Lms

from fitgrade.autograder.grading.pool import cores
from fitgrade.autograder.runtime.variant import Stamp
from fitgrade.autograder.web.served import own_id

TARGET_SECONDS = 2.0
PATIENCE_SECONDS = 240  # after a rush, for the last grades
WRONG = """
_right = {task}
def {task}(*arguments, **named):
    return _right(*arguments, **named) + 1.5
"""
LOOP = """
def {task}(*arguments, **named):
    while True:
        pass
"""


@dataclass
class Upload:
    user: str
    person: Person
    source: str
    grade: float
    loops: bool
    acknowledged: bool = False
    seconds: float = float("inf")


def plan(lms: Lms, solve: Solver, count: int, course: str) -> list[Upload]:
    assignment, uploads = solve.assignment, []
    total = sum(map(assignment.points, assignment.tasks))
    for number in range(count):
        user, loops = f"{course}-{number}", number % 100 == 10
        student = own_id(lms.url, lms.client_id, user)
        source, grade = solve(Stamp(student, assignment.plan.code(student))), total
        if loops or number % 3 == 0:
            task = ("ridge", "polynomial_features", "bagging_predict")[number // 3 % 3]
            source += (LOOP if loops else WRONG).format(task=task)
            grade -= assignment.points(task)
        uploads.append(
            Upload(user, Person.launched(lms, Click(user, course)), source, grade, loops)
        )
    return uploads


def hand_in(upload: Upload, at: float) -> None:
    """As the page's script does it. The clock starts when the upload was due to."""
    try:
        upload.acknowledged = "Your work is handed in" in upload.person.upload(upload.source).text
        pause = 0.1
        while upload.acknowledged and not upload.loops and time.monotonic() < at + 60:
            if upload.person.post("/student/progress").json()["graded"]:
                if 'class="feedback"' in upload.person.post("/student").text:
                    upload.seconds = time.monotonic() - at
                return
            time.sleep(pause)
            pause = min(1.5 * pause, 3)
    except requests.RequestException:  # the server was killed
        pass


def rush(uploads: list[Upload], seconds: float) -> None:
    start, rng = time.monotonic(), random.Random(0)
    times = sorted(start + rng.uniform(0, seconds) for _ in uploads)
    with ThreadPoolExecutor(200) as pool:
        for upload, at in zip(uploads, times, strict=True):
            time.sleep(max(0, at - time.monotonic()))
            pool.submit(hand_in, upload, at)


def break_things(server: Server, lms: Lms, seconds: float) -> None:
    time.sleep(seconds / 4)
    lms.down = True
    time.sleep(seconds / 4)
    server.stop(kill=True)
    server.start()
    time.sleep(seconds / 4)
    lms.down = False


def all_arrive(lms: Lms, uploads: list[Upload], course: str) -> bool:
    stored, start = [each for each in uploads if each.acknowledged], time.monotonic()
    while True:
        right = sum(lms.grade(each.user, course) == each.grade for each in stored)
        if right == len(stored) or time.monotonic() > start + PATIENCE_SECONDS:
            break
        time.sleep(0.5)
    print(
        f"  {len(stored)} of {len(uploads)} uploads acknowledged; {right} of those had the right "
        f"grade in the LMS {time.monotonic() - start:.0f} s after the rush",
        flush=True,
    )
    return right == len(stored) > 0


def measure(server: Server, lms: Lms, solve: Solver, count: int, seconds: float) -> bool:
    print(f"{count} uploads in {seconds:g} s, on {cores()} cores", flush=True)
    uploads = plan(lms, solve, count, "calm")
    rush(uploads, seconds)
    waits = [each.seconds for each in uploads if not each.loops]
    median, p95, worst = np.percentile(waits, [50, 95, 100], method="higher")
    print(f"  feedback after {median:.2f} s (median), {p95:.2f} s (95%), {worst:.2f} s (worst)")
    passed = all_arrive(lms, uploads, "calm") and p95 <= TARGET_SECONDS

    print("The same, with the LMS down and the server killed", flush=True)
    uploads = plan(lms, solve, count, "crash")
    trouble = threading.Thread(target=break_things, args=[server, lms, seconds])
    trouble.start()
    rush(uploads, seconds)
    trouble.join()
    passed = all_arrive(lms, uploads, "crash") and passed
    print(f"Posts that broke a rule of Canvas or Moodle: {len(lms.violations)}")
    return bool(passed) and not lms.violations


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--uploads", type=int, default=600)
    parser.add_argument("--seconds", type=float, default=60)
    arguments = parser.parse_args()
    if not (1 <= arguments.uploads <= 3000 and 1 <= arguments.seconds <= 600):
        parser.error("give 1 to 3000 uploads, in 1 to 600 seconds")
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        server = Server(home / "log", new(home / "hw"), "--state", home / "state")
        lms = Lms(server.url)
        try:
            fitgrade("register", *lms.registration(), "--state", home / "state")
            passed = measure(server, lms, Solver(home / "hw"), arguments.uploads, arguments.seconds)
        finally:
            server.stop()
            lms.close()
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
