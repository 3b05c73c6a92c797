"""Whether the kit's public checks give the grader's verdict, for every solution and mistake.

Run: python benchmarks/public_verdicts.py [TASK ...]
"""

import contextlib
import importlib
import io
import itertools
import sys
import tempfile
import zipfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fitgrade.autograder.assignment.folder import Assignment, load
from fitgrade.autograder.authoring import probes
from fitgrade.autograder.cli import main as fitgrade
from fitgrade.autograder.grading.engine import Grader
from fitgrade.autograder.grading.verify import versions
from fitgrade.autograder.runtime.source import Source
from fitgrade.autograder.runtime.variant import Stamp, Variant
from fitgrade.autograder.sandbox import Sandbox


def stamp_with(assignment: Assignment, options: dict[str, Any]) -> Stamp:
    """The stamp of a simulated student who has these options."""
    stamps = (Stamp(f"s{n}", assignment.plan.code(f"s{n}")) for n in itertools.count())
    return next(s for s in stamps if options.items() <= assignment.variant(s.code).options.items())


def compare(
    folder: Path, tasks: str
) -> Iterator[tuple[str, str, tuple[Any, ...], tuple[Any, ...]]]:
    """Yield each hand-in's kind and label, and its hidden and public (status, score, mistake)."""
    with contextlib.redirect_stdout(io.StringIO()):
        assert fitgrade(["new", str(folder / "hw"), "--tasks", tasks]) == 0
        assert fitgrade(["build", str(folder / "hw"), "--out", str(folder)]) == 0
    print(f"kit: {(folder / 'hw.zip').stat().st_size / 1e6:.1f} MB", flush=True)
    zipfile.ZipFile(folder / "hw.zip").extractall(folder / "kit")
    sys.path.append(str(folder / "kit"))
    checks = importlib.import_module("_fitgrade.runtime.student.checks")
    kit, assignment = checks.Kit(folder / "kit"), load(folder / "hw")
    # The kit's own code judges. Only its workers come from the sandbox, which starts them faster.
    sandbox = Sandbox(assignment.limits, assignment.rules.allow, [])
    with Grader(assignment) as grader, contextlib.closing(sandbox):
        for name, options in versions(assignment):
            task, stamp = assignment.functions[name], stamp_with(assignment, options)
            variant = Variant(stamp.code, options, [name], {})
            for probe in [*probes.valid(task, options), *probes.mistaken(task, options)]:
                source = Source("hw.py", [{"kind": "script", "text": f"# {stamp}\n{probe.source}"}])
                (hidden,) = grader.mark(source, variant, feedback=False).results
                (public,) = checks.check_source(kit, source, [name], sandbox.start).tasks
                verdicts = [(r.status, r.score, r.mistake) for r in (hidden, public)]
                yield probe.kind, f"{name} {options} {probe.label}", verdicts[0], verdicts[1]


def main() -> int:
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for kind, label, hidden, public in compare(Path(folder), ",".join(sys.argv[1:]) or "all"):
            counts[kind] += 1
            if hidden != public:
                counts["differ"] += 1
                print(f"{label}: hidden {hidden}, public {public}", flush=True)
    print(f"{counts['valid']} solutions, {counts['mistake']} mistakes, {counts['differ']} differ")
    return 1 if counts["differ"] else 0


if __name__ == "__main__":
    sys.exit(main())
