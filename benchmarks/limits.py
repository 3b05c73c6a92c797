"""Tries each stated limit from both sides, through the real command, with memory and time capped.

Exits 1 if an outcome is not the stated one. The peak is that of the largest process. Linux only.
"""

import argparse
import io
import json
import multiprocessing
import os
import resource
import signal
import subprocess
import sys
import tempfile
import threading
import time
import zipfile
from pathlib import Path

CAP_MB, CAP_SECONDS = 2048, 60  # address space for each process, and wall-clock time
COMMAND = [sys.executable, "-m", "fitgrade.autograder.cli"]
MB, MIB = 10**6, 2**20
RIGHT = "def center(X):\n    return X - X.mean(axis=0)\n"
PASSED = "passed"

# Each of these writes its input into the current folder, and returns the command's arguments.


def hand_in(name, content):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return ["grade", "hw", name, "--student", "ada", "--json"]


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def notebook(metadata):
    cells = json.dumps([{"cell_type": "code", "source": RIGHT}])
    return hand_in("hw.ipynb", f'{{"cells": {cells}, "metadata": {metadata}}}')


def stored_output(size):
    return notebook(f'"{"A" * size}"')


def brackets(count):
    return notebook(f"[{'[],' * count}0]")


def nested_json(depth):
    return notebook("[" * depth + "]" * depth)


def many_files(count):
    return hand_in("work.zip", zipped({"hw.py": RIGHT} | {f"{n}.csv": "1" for n in range(count)}))


def nested_zips(levels):
    data = zipped({"hw.py": RIGHT})
    for _ in range(levels - 1):
        data = zipped({"inner.zip": data})
    return hand_in("work.zip", data)


def bomb(size, copies=1):
    inner = zipped({"zeros.bin": bytes(size)})
    return hand_in(
        "work.zip", zipped({"hw.py": RIGHT} | {f"{n}.zip": inner for n in range(copies)})
    )


def lying_bomb(size):
    """The zip's directory says that the entry has 100 bytes."""
    data = zipped({"hw.py": b"#" * size})
    return hand_in("work.zip", data.replace(size.to_bytes(4, "little"), b"d\0\0\0"))


def code(characters):
    helpers = "".join(f"def f{n:06}(x):\n    return x + 1\n" for n in range(characters // 33))
    return hand_in("hw.py", helpers + RIGHT)


def result(numbers):
    return hand_in("hw.py", f"import numpy\ndef center(X):\n    return numpy.ones({numbers})\n")


def settings(text):
    with Path("hw/assignment.toml").open("a") as file:
        file.write(text)
    return ["solution", "hw", "--student", "ada"]


def written_questions(size):
    table = '[[written]]\nname = "q{:07}"\nprompt = "Why?"\npoints = 1\n'
    return settings("".join(map(table.format, range(size // len(table.format(0))))))


def roster(rows, columns, cell="x"):
    with Path("class.csv").open("w") as file:
        file.write(",".join(["Username", *(f"c{n}" for n in range(1, columns))]) + "\n")
        file.writelines(f"s{n}{f',{cell}' * (columns - 1)}\n" for n in range(1, rows))
    return ["new", "hw2", "--tasks", "center", "--roster", "class.csv"]


def download(files):
    """Two students among files that do not count, so that grading is no part of the time."""
    with zipfile.ZipFile("download.zip", "w") as archive:
        archive.writestr("ada/hw.py", RIGHT)
        archive.writestr("bob/hw.py", RIGHT)
        for n in range(files - 2):
            archive.writestr(f"bob/.git/{n}", "")
    return ["grade", "hw", "download.zip", "--json"]


# The input, what the outcome must contain, and how to write it.
TRIALS = [
    ("hand-in of 99 MB", PASSED, stored_output, 99 * MB),
    ("hand-in of 101 MB", "limit of 100 MB", stored_output, 101 * MB),
    ("hand-in of 5,000 files", PASSED, many_files, 4_999),
    ("hand-in of 5,001 files", "limit of 5,000 files", many_files, 5_000),
    ("zip, 2 levels", PASSED, nested_zips, 2),
    ("zip, 3 levels", "could not be opened", nested_zips, 3),
    ("zip that unpacks to 99 MB", PASSED, bomb, 99 * MB),
    ("zip that unpacks to 101 MB", "limit of 100 MB", bomb, 101 * MB),
    ("zip of 200 zips of 50 MB", "limit of 100 MB", bomb, 50 * MB, 200),
    ("zip that hides 300 MB", "damaged", lying_bomb, 300 * MB),
    ("code of 999,000 characters", PASSED, code, 999_000),
    ("code of 1,001,000 characters", "1,000,000 characters", code, 1_001_000),
    ("notebook of 1,999,000 lists", PASSED, brackets, 1_999_000),
    ("notebook of 2,001,000 lists", "too much stored output", brackets, 2_001_000),
    ("notebook nested 500 deep", PASSED, nested_json, 500),
    ("notebook nested 1,000,000 deep", "not a whole notebook", nested_json, MB),
    ("result of 200,000 numbers", "(200000,)", result, 200_000),
    ("result of 200,001 numbers", "very large", result, 200_001),
    ("assignment.toml of 0.99 MB", "def center", written_questions, 990_000),
    ("assignment.toml of 1.01 MB", "1 MB at most", written_questions, 1_010_000),
    ("assignment.toml of 100 MB", "1 MB at most", written_questions, 100 * MB),
    ("assignment.toml nested 400,000 deep", "assignment.toml", settings, "x = " + "[" * 400_000),
    ("table of 99 MB", "Wrote", roster, 10_000, 11, "x" * (99 * MIB // 100_000 - 2)),
    ("table of 101 MB", "100 MB at most", roster, 10_000, 11, "x" * (101 * MIB // 100_000)),
    ("table of 10 million cells", "Wrote", roster, 10_000, 1_000),
    ("table of 10.01 million cells", "cells at most", roster, 10_010, 1_000),
    ("table of 50 million cells", "cells at most", roster, 50_000, 1_000),
    ("download of 500,000 files", PASSED, download, 500_000),
    ("download of 500,001 files", "500,000 files at most", download, 500_001),
]


def prepare(folder, write, *sizes):
    os.chdir(folder)
    new = [*COMMAND, "new", "hw", "--tasks", "center"]
    subprocess.run(new, check=True, stdout=subprocess.DEVNULL)
    return write(*sizes)


def run_capped(folder, arguments):
    """The outcome in one line, the wall-clock seconds and the resources used."""
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        start = time.monotonic()
        process = subprocess.Popen(
            [*COMMAND, *arguments],
            cwd=folder,
            stdout=out,
            stderr=err,
            start_new_session=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (CAP_MB * MIB,) * 2),
        )
        timer = threading.Timer(CAP_SECONDS, os.killpg, [process.pid, signal.SIGKILL])
        timer.start()
        _, status, usage = os.wait4(process.pid, 0)
        timer.cancel()
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        said = outcome(process.returncode, out.read(), err.read().replace(f"{folder}/", ""))
    return " ".join(said.split()), time.monotonic() - start, usage


def outcome(exit_code, output, errors):
    if exit_code:
        return f"exit {exit_code}: " + "".join(errors.splitlines()[-1:])
    if not output.startswith("{"):
        return output
    submission = json.loads(output)["submissions"][-1]
    (task,) = submission["tasks"]
    status = task["status"] if submission["status"] == "graded" else submission["status"]
    return f"{status} {task['message']}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("word", nargs="?", default="", help="only the inputs with this word")
    word = parser.parse_args().word
    print(f"{'input':36} {'wall s':>6} {'CPU s':>6} {'MB':>5}  outcome")
    surprises = 0
    for name, wanted, *recipe in (trial for trial in TRIALS if word in trial[0]):
        # Another process writes the input, since a command inherits its parent's peak memory.
        with tempfile.TemporaryDirectory() as folder:
            with multiprocessing.Pool(1) as pool:
                arguments = pool.apply(prepare, [folder, *recipe])
            said, wall, usage = run_capped(folder, arguments)
        surprises += wanted not in said
        cpu, peak = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
        flag = "" if wanted in said else "NOT AS STATED: "
        print(f"{name:36} {wall:6.1f} {cpu:6.1f} {peak:5.0f}  {flag}{said[:100]}", flush=True)
    return 1 if surprises else 0


if __name__ == "__main__":
    sys.exit(main())
