"""The manual's commands run, or parse where they need a server. Its links resolve."""

import argparse
import importlib
import re
import shlex
import shutil
from pathlib import Path

import pytest
from kit.students import append, check, unzipped
from lms_samples import HandIn, Learner, canvas_download, canvas_gradebook, write_zip
from markdown_it import MarkdownIt
from support import fitgrade, new

from fitgrade.autograder.assignment.cases import Cases
from fitgrade.autograder.assignment.folder import load
from fitgrade.autograder.assignment.solution import model_solution
from fitgrade.autograder.cli import COMMANDS, main, parse_arguments

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
CLASS = [
    Learner("Ada", "Reed", "ada", "0700201", 5001),
    Learner("Bob", "Vale", "bob", "0700202", 5002),
]
# These need a server, a cluster or a container, or have a slow test of their own.
ONLY_PARSED = {"serve", "register", "--scheduler", "docker", "demo", "verify"}
WRITTEN = '\n[[written]]\nname = "why"\nprompt = "Why?"\npoints = 1\n'

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def tokens(page):
    return MarkdownIt().parse(page.read_text("utf-8"))


def shell_lines(page):
    """The words of each line in the page's shell blocks."""
    blocks = [t.content for t in tokens(page) if t.info in ("sh", "bash", "shell")]
    lines = "".join(blocks).replace("\\\n", " ").splitlines()
    return [words for line in lines if (words := shlex.split(line, comments=True))]


def arguments_of_fitgrade(words):
    if words[:2] == ["docker", "run"]:  # the image has the command's name
        return words[words.index("fitgrade") + 2 :]
    return words[1:] if words[0] == "fitgrade" else None


def is_run(words):
    is_ours = words[0] == "fitgrade" or words[:2] == ["python", "check.py"]
    return is_ours and not ONLY_PARSED.intersection(words)


def solution(folder, student):
    assignment = load(folder)
    return model_solution(assignment, assignment.variant_of(student), Cases(assignment))


def write_hand_ins(folder):
    """What the LMS gives for the assignment hw1: the class's right work, and the grade file."""
    work = [HandIn(s, {"hw1.py": solution(folder / "hw1", s.login).encode()}) for s in CLASS]
    write_zip(folder / "submissions.zip", canvas_download(work))
    for name in ("canvas.csv", "grades.csv"):
        (folder / name).write_text(canvas_gradebook(CLASS), "utf-8")


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """Where a page starts that does not create its own assignment."""
    folder = tmp_path_factory.mktemp("course")
    (folder / "class.csv").write_text(canvas_gradebook(CLASS), "utf-8")
    choices = ["--tasks", "ols", "--fixed", "--roster", folder / "class.csv"]
    hw1 = new(folder / "hw1", *choices, settings="points.ols = 19")
    append(hw1 / "assignment.toml", WRITTEN)
    assert main(["build", str(hw1)]) == 0
    write_hand_ins(folder)
    fitgrade("grade", hw1, folder / "submissions.zip")
    return folder


def run_as_student(folder, arguments):
    kit, hw1 = folder / "kit", folder / "hw1"
    if not kit.exists():
        unzipped(hw1 / "dist" / "hw1.zip", kit)
    check(kit, *arguments)
    if arguments[:1] == ["start"]:
        append(kit / "hw1.py", "\n" + solution(hw1, arguments[1]))


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(map(is_run, shell_lines(page)))], ids=lambda p: p.name
)
def test_commands_run_in_order(page, course, tmp_path):
    lines = list(filter(is_run, shell_lines(page)))
    if lines[0][:2] == ["fitgrade", "new"]:
        shutil.copy(course / "class.csv", tmp_path)
    else:
        shutil.copytree(course, tmp_path, dirs_exist_ok=True)
    for program, *arguments in lines:
        if "submissions.zip" in arguments and not (tmp_path / "submissions.zip").exists():
            write_hand_ins(tmp_path)
        if program == "fitgrade":
            fitgrade(*arguments, cwd=tmp_path)
        else:
            run_as_student(tmp_path, arguments[1:])


@each_page
def test_commands_are_accepted(page):
    targets = re.findall(r"^(\w+):", (ROOT / "Makefile").read_text(), re.M)
    extras = re.findall(r"^(\w+) = \[", (ROOT / "pyproject.toml").read_text(), re.M)
    for words in shell_lines(page):
        if (arguments := arguments_of_fitgrade(words)) is not None:
            assert parse_arguments(arguments).run
        elif words[0] == "make":
            assert words[1] in targets
        elif words[:2] == ["pip", "install"]:
            for named in re.findall(r"\[(.*?)\]", " ".join(words)):
                assert set(named.split(",")) <= set(extras)


@each_page
def test_benchmark_commands_are_accepted(page, monkeypatch):
    class Accepted(Exception):
        pass

    def parse_and_stop(parser):
        assert parser.parse_known_args()[1] == []
        raise Accepted

    monkeypatch.setattr(argparse.ArgumentParser, "parse_args", parse_and_stop)
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    for script in re.findall(r"benchmarks/\w+\.py", page.read_text("utf-8")):
        assert (ROOT / script).is_file()
    for _, script, *arguments in (words for words in shell_lines(page) if words[2:]):
        if script.startswith("benchmarks/") and "parse_args()" in (ROOT / script).read_text():
            monkeypatch.setattr("sys.argv", [script, *arguments])
            with pytest.raises(Accepted):
                pytest.importorskip(Path(script).stem).main()


@each_page
def test_commands_in_the_text_exist_with_their_options(page):
    for name, rest in re.findall(r"`fitgrade (\w+)([^`]*)`", page.read_text("utf-8")):
        if name != "stamp":
            assert name in COMMANDS
            parser = argparse.ArgumentParser()
            importlib.import_module(f"fitgrade.autograder.cli.{name}").add_arguments(parser)
            option = re.compile(r"--[\w-]+")
            assert set(option.findall(rest)) <= set(option.findall(parser.format_help()))


def anchors(page):
    parsed = tokens(page)
    titles = [parsed[n + 1].content for n, t in enumerate(parsed) if t.type == "heading_open"]
    return [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]


@each_page
def test_relative_links_resolve(page):
    inline = [child for token in tokens(page) for child in token.children or ()]
    for link in filter(None, (t.attrs.get("href") or t.attrs.get("src") for t in inline)):
        if "://" not in link:
            file, _, anchor = link.partition("#")
            target = page.parent / file if file else page
            assert target.exists(), link
            assert not anchor or anchor in anchors(target), link
