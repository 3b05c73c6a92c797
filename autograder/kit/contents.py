"""Every file of the kit, and the two ways to hand it over: a zip, or a ready folder."""

import io
import shutil
import sys
import tempfile
import zipfile
from dataclasses import asdict
from pathlib import Path

from fitgrade.autograder import runtime
from fitgrade.autograder.assignment.cases import Cases
from fitgrade.autograder.assignment.folder import Assignment
from fitgrade.autograder.authoring import Question
from fitgrade.autograder.errors import UserError
from fitgrade.autograder.kit.pieces import pieces
from fitgrade.autograder.kit.suites import frozen_suites
from fitgrade.autograder.runtime.source import KIT_SUPPORT
from fitgrade.autograder.runtime.student import kit
from fitgrade.autograder.runtime.student.checker import STYLE
from fitgrade.autograder.runtime.student.start import start
from fitgrade.templates import render

ENTRY_FILES = ("check.py", "README.md", "pytest.ini", "test_public.py")

# A student's file of such a name would replace a file of the kit, or hide a module.
_TAKEN = {
    *("check", "conftest", "test_public", KIT_SUPPORT),
    *("numpy", "matplotlib", "pandas", "scipy", "sklearn"),
    *("ipykernel", "ipython", "jupyter", "notebook", "otter", "pytest"),
    *(name.lower() for name in sys.stdlib_module_names),
}


def file_stem(assignment: Assignment) -> str:
    """The name of the student's .py and .ipynb."""
    taken = _TAKEN | {package.lower() for package in assignment.rules.allow}
    return f"{assignment.name}_hw" if assignment.name.lower() in taken else assignment.name


def kit_files(assignment: Assignment, cases: Cases) -> dict[str, bytes]:
    """The kit by path. Building it proves the checks sound, and freezes the variants."""
    stem, home = file_stem(assignment), Path(runtime.__file__).parent
    questions = {
        name: task
        for name, task in assignment.tasks.items()
        if isinstance(task, Question) and name not in assignment.settings.dropped
    }
    support = {
        "__init__.py": b"",
        **{f"runtime/{p.relative_to(home).as_posix()}": p.read_bytes() for p in home.rglob("*.py")},
        **frozen_suites(assignment, cases),
        **{
            kit.dataset_file(name, number): cases.dataset(name, number).csv().encode()
            for name, question in questions.items()
            for number in range(question.datasets)
        },
        STYLE: render("task.css.j2").encode(),
        kit.PIECES: kit.stored({"pieces": list(map(vars, pieces(assignment, stem)))}),
    }
    manifest = _manifest(assignment, questions, assignment.issue())
    support[kit.MANIFEST] = kit.stored(vars(manifest))
    values = {"title": manifest.title, "stem": stem, "archive": f"{assignment.name}.zip"}
    entries = {name: render(f"kit/{name}.j2", **values).encode() for name in ENTRY_FILES}
    return entries | {f"{KIT_SUPPORT}/{name}": support[name] for name in sorted(support)}


def zipped(files: dict[str, bytes]) -> bytes:
    """The same files give the same bytes. Scripts that start with #! are executable."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name, (2020, 1, 1, 0, 0, 0))
            entry.create_system = 3  # Unix, so that the modes count even if Windows wrote them
            entry.external_attr = (0o100755 if data.startswith(b"#!") else 0o100644) << 16
            writer.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return archive.getvalue()


def write_student_folder(files: dict[str, bytes], folder: Path, student: str) -> str:
    """Unpack the kit and start it, as the student would. Returns what they would be told."""
    support = folder / KIT_SUPPORT
    for name in ENTRY_FILES:
        if (folder / name).exists() and not support.is_dir():
            raise UserError(f"{folder / name} would be overwritten. Choose another --out.")
    folder.mkdir(parents=True, exist_ok=True)
    # Unpacked to one side, so that a refusal leaves the earlier kit as it was.
    with tempfile.TemporaryDirectory(prefix=".new-", dir=folder) as temporary:
        staged = Path(temporary)
        for name, data in files.items():
            (staged / name).parent.mkdir(parents=True, exist_ok=True)
            (staged / name).write_bytes(data)
        if (support / kit.STARTED).exists():
            shutil.copy(support / kit.STARTED, staged / KIT_SUPPORT)
        try:
            summary = start(kit.Kit(folder, staged / KIT_SUPPORT), student, late=True)
        except kit.KitError as error:
            raise UserError(f"{error} Or choose another --out.") from None
        if support.exists():
            shutil.rmtree(support)
        for name in (KIT_SUPPORT, *ENTRY_FILES):
            (staged / name).replace(folder / name)
    return summary


def _manifest(
    assignment: Assignment, questions: dict[str, Question], roster: dict[str, str]
) -> kit.Manifest:
    functions, dropped = assignment.functions, assignment.settings.dropped
    return kit.Manifest(
        title=" ".join(assignment.title.split()),
        stem=file_stem(assignment),
        plan=asdict(assignment.plan),
        rules=asdict(assignment.rules),
        limits=asdict(assignment.limits),
        points={name: assignment.points(name) for name in assignment.tasks if name not in dropped},
        options={name: list(task.options) for name, task in functions.items()},
        helpers={
            name: [helper.name for helper in task.helpers if functions.get(helper.name) is helper]
            for name, task in functions.items()
        },
        forms={name: asdict(question.form) for name, question in questions.items()},
        written=[question.name for question in assignment.settings.written],
        roster=roster if assignment.roster else None,
    )
