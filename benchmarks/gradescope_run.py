"""What one hand-in costs in the Gradescope export of the starter homework. Linux only.

    python benchmarks/gradescope_run.py

At Gradescope's half a CPU, expect twice the CPU time. All processes are sampled every 5 ms and
added up, so shared memory counts more than once.
"""

import compileall
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

ENDINGS = {
    "right": "",
    "wrong": "def ols(X, y):\n    return np.linalg.lstsq(X, y, rcond=None)[0]\n",
    "memory bomb": "def ols(X, y):\n    return [np.ones(10**6) for _ in range(10**6)]\n",
}


def fitgrade(*arguments: object) -> str:
    command = [sys.executable, "-m", "fitgrade.autograder.cli", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def family(pid: int) -> Iterator[tuple[int, float, float]]:
    """A process and its descendants, each with its CPU seconds so far and its resident MB."""
    with suppress(OSError):  # it has just ended
        nanoseconds = int(Path(f"/proc/{pid}/schedstat").read_text().split()[0])
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        yield pid, nanoseconds / 1e9, pages * resource.getpagesize() / 2**20
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            yield from family(int(child))


def measure(root: Path) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak MB."""
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    command = ["bash", str(root / "source" / "run_autograder")]
    start, peak, cpu = time.monotonic(), 0.0, {}
    run = subprocess.Popen(command, env={"PATH": path}, stdout=subprocess.DEVNULL)
    while run.poll() is None:
        sample = list(family(run.pid))
        cpu |= {pid: seconds for pid, seconds, _ in sample}
        peak = max(peak, sum(megabytes for _, _, megabytes in sample))
        time.sleep(0.005)
    return time.monotonic() - start, sum(cpu.values()), peak


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        fitgrade("new", root / "hw")
        fitgrade("export", root / "hw", "--to", "gradescope", "--out", root / "hw.zip")
        right = fitgrade("solution", root / "hw", "--student", "ada@example.edu")
        zipfile.ZipFile(root / "hw.zip").extractall(root / "source")
        compileall.compile_dir(root / "source", quiet=1)  # as setup.sh does
        metadata = {"users": [{"email": "ada@example.edu"}]}
        (root / "submission_metadata.json").write_text(json.dumps(metadata))
        (root / "submission").mkdir()
        for name, ending in ENDINGS.items():
            (root / "submission" / "hw.py").write_text(f"{right}\n{ending}")
            wall, cpu, peak = min(measure(root) for _ in range(3))
            score = json.loads((root / "results" / "results.json").read_bytes())["score"]
            print(f"{name:12} score {score:4g}  {wall:.2f} s, CPU {cpu:.2f} s, {peak:.0f} MB")


if __name__ == "__main__":
    main()
