"""What every export holds: this very build of fitgrade, with the assignment inside it."""

import ast
import io
import math
import re
import subprocess
import sys
import tempfile
import zipfile
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from fitgrade import autograder, exercises, reference, templates
from fitgrade.autograder.assignment.cases import Cases
from fitgrade.autograder.assignment.folder import SETTINGS_FILE, Assignment, load
from fitgrade.autograder.assignment.own_tasks import task_files
from fitgrade.autograder.assignment.portable import assignment_files, files_opened, is_cache
from fitgrade.autograder.errors import UserError
from fitgrade.autograder.gradebook.attempts import FILE as GRADEBOOK_FILE
from fitgrade.autograder.gradebook.book import Gradebook
from fitgrade.autograder.grading import verify
from fitgrade.autograder.kit.contents import zipped
from fitgrade.autograder.lms.hosted import ASSIGNMENT_FOLDER

Files = dict[str, bytes]  # by their paths in a zip

START_SECONDS = 60  # for Python and the sandbox to start, on a slow host


@dataclass(frozen=True)
class Package:
    assignment: Assignment
    cases: Cases
    files: Files  # the folder `fitgrade`, which `python -m fitgrade` runs
    extra_packages: list[str]  # that the assignment needs, by their names on PyPI

    def under(self, folder: str) -> Files:
        return {f"{folder}/{name}": data for name, data in self.files.items()}

    def requirements(self, *more: str) -> bytes:
        """All that the build needs from an index. fitgrade itself is never among them."""
        ours = [r for r in metadata.requires("fitgrade") or [] if not re.search(r"extra *==", r)]
        return "".join(f"{line}\n" for line in [*ours, *self.extra_packages, *more]).encode()

    def timeout(self, *, cores: float = 1, most: float = math.inf) -> int:
        """Seconds in which every task can use up its limit, and if `most` allows, do so twice."""
        tasks = self.assignment.variant_of("anyone").tasks
        count = len([task for task in tasks if task not in self.assignment.plan.datasets])
        total = count * self.assignment.limits.task_seconds / cores
        if START_SECONDS + total > most:
            raise UserError(
                f"{self.assignment.folder / SETTINGS_FILE}: the time limits of its {count} tasks "
                f"exceed the {most:g} s that the platform allows a hand-in. Set "
                f"`limits.task_seconds = {int((most - START_SECONDS) * cores / count)}` or less."
            )
        return math.ceil(min(most, START_SECONDS + 2 * total))


def pack(folder: Path) -> Package:
    """Verify an assignment, and gather it. Of its folder, only what grading opens is taken."""
    with files_opened() as opened:
        assignment = load(folder)
        cases = Cases(assignment)
        for version in verify.versions(assignment):  # here, since a fork's reading goes unseen
            cases.hidden(*version)
            cases.public(*version)
        verify.require_sound(assignment, cases)
    assignment = with_extensions(assignment)
    inside = f"fitgrade/{ASSIGNMENT_FOLDER}/{assignment.name}"
    own = {f"{inside}/{name}": data for name, data in assignment_files(assignment, opened).items()}
    package = Package(assignment, cases, _this_build() | own, _extra_packages(assignment))
    if task_files(assignment.folder):
        _require_self_contained(package)
    return package


def with_extensions(assignment: Assignment) -> Assignment:
    """With those that were granted in its gradebook, if it has one."""
    has_gradebook = (assignment.folder / GRADEBOOK_FILE).exists()
    return Gradebook(assignment).extended() if has_gradebook else assignment


def rendered(name: str, /, **values: object) -> bytes:
    return templates.render(f"export/{name}.j2", **values).encode()


def _this_build() -> Files:
    """The files that are running now, however they were installed."""
    files = {"fitgrade/__init__.py": b"", "fitgrade/__main__.py": rendered("main.py")}
    for part in autograder, exercises, reference, templates:
        root = Path(part.__path__[0])
        for path in root.rglob("*"):
            if path.is_file() and not is_cache(inner := path.relative_to(root)):
                files[f"fitgrade/{root.name}/{inner.as_posix()}"] = path.read_bytes()
    return files


def _extra_packages(assignment: Assignment) -> list[str]:
    """What `allow` lists, and what the instructor's own tasks import."""
    modules = list(assignment.rules.allow)
    for path in task_files(assignment.folder):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                modules += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and node.module:
                modules.append(node.module)
    names = {module.partition(".")[0] for module in modules}
    names -= {"fitgrade", "numpy", *sys.stdlib_module_names}
    providers = metadata.packages_distributions() if names else {}
    return sorted({provider for name in names for provider in providers.get(name, [])})


def _require_self_contained(package: Package) -> None:
    with tempfile.TemporaryDirectory() as folder:
        zipfile.ZipFile(io.BytesIO(zipped(package.files))).extractall(folder)
        command = [sys.executable, "-m", "fitgrade", "verify"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        raise UserError(
            f"{package.assignment.folder}: your own tasks fail once they are exported. Keep their "
            f"data in this folder, and open it by `Path(__file__).parent`.\n{done.stderr.strip()}"
        )
