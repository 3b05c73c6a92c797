"""Which file is graded, and which hand-ins are refused."""

import dataclasses
import json
import zipfile

import pytest
from hand_ins import ADD, DOUBLE, STUB, notebook, program, sources, zipped

from fitgrade.autograder.grading import handins
from fitgrade.autograder.runtime.source import Source, Unreadable

WORKED = notebook(DOUBLE)
KIT = {"check.py": "x = 1", "test_hw.py": DOUBLE, "tests/q.py": DOUBLE, "_fitgrade/a.py": DOUBLE}
OLD = {"worksheets": [{"cells": [{"cell_type": "code", "input": DOUBLE.splitlines()}]}]}
LINK = zipfile.ZipInfo("hw.py")
LINK.external_attr = 0o120777 << 16


@pytest.mark.parametrize(
    ("files", "name"),
    [
        ({"HW1.PY": DOUBLE}, "HW1.PY"),
        ({"hw.py.txt": DOUBLE}, "hw.py.txt"),
        ({"hw.ipynb.json": WORKED}, "hw.ipynb.json"),
        ({"hw.py": WORKED}, "hw.py"),
        ({"hw.ipynb": notebook('"""', DOUBLE, '"""'), "cut.ipynb": "{"}, "hw.ipynb"),
        ({"test_1.py": DOUBLE}, "test_1.py"),
        ({"é🙂.py": ("\ufeff# é🙂\n" + DOUBLE).replace("\n", "\r\n")}, "é🙂.py"),
        ({"hw.py": DOUBLE.encode("utf-16")}, "hw.py"),
        ({"hw.ipynb": json.dumps(OLD)}, "hw.ipynb"),
        ({"hw.ipynb": notebook("# \ud83d\n" + DOUBLE)}, "hw.ipynb"),
        ({"hw.py": STUB, "hw (1).ipynb": WORKED, "hw.html": DOUBLE, **KIT}, "hw (1).ipynb"),
        ({"a.zip": zipped({"w\\hw.py": DOUBLE, "__MACOSX/w/a.py": DOUBLE})}, "w/hw.py"),
        ({"a.zip": zipped({"b.zip": zipped({"hw.py": DOUBLE}), "c.pdf": ""})}, "b.zip/hw.py"),
        ({"a.zip": b"PK", "hw.py": DOUBLE, "b.ipynb": WORKED[:-9]}, "hw.py"),
    ],
)
def test_the_worked_file_comes_first(files, name):
    source = sources(files)[0]
    assert source.name == name
    assert Source(**json.loads(json.dumps(dataclasses.asdict(source)))) == source
    assert program(files).load("double")(4) == 8


def test_copies_are_candidates_but_duplicates_and_parts_are_not():
    files = {"a.py": DOUBLE, "b.py": DOUBLE, "c.py": DOUBLE + "from d import add", "d.py": ADD}
    assert [source.name for source in sources(files | KIT)] == ["c.py", "a.py"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "is empty"),
        ({"hw.py": ""}, "hw.py is empty"),
        ({"hw.pdf": "%PDF"}, "only hw.pdf"),
        ({"hw.ipynb": "<!DOCTYPE html>"}, "web page"),
        ({"hw.ipynb": WORKED[:-9], "hw.py": STUB}, "cut short"),
        ({"hw.ipynb": '{"a":' * 100_000}, "cut short"),
        ({"hw.py": "#" * 1_000_001}, "characters of code"),
        ({"hw.ipynb": "{" * 2_000_001}, "too much stored output"),
        ({"a.zip": zipped({"hw.py": DOUBLE})[:-30]}, "not a whole zip"),
        ({"a.zip": zipped({"..\\hw.py": DOUBLE})}, "outside"),
        ({"a.zip": zipped({"/hw.py": DOUBLE})}, "outside"),
        ({"a.zip": zipped({LINK: "other.py"})}, "link"),
        ({"a.zip": zipped({"hw.py": bytes(2_000_001)})}, "limit of 2 MB"),
    ],
)
def test_an_unreadable_hand_in_gives_its_cause(files, cause, monkeypatch):
    monkeypatch.setattr(handins, "MAX_BYTES", 2_000_000)
    with pytest.raises(Unreadable, match=cause):
        sources(files)


def test_a_folder_is_read_without_its_junk_and_a_link_is_refused(tmp_path):
    (tmp_path / "hw.py").write_text(DOUBLE)
    (tmp_path / ".OTTER_LOG").symlink_to("hw.py")
    assert list(handins.read_files(tmp_path)) == ["hw.py"]
    (tmp_path / "other.py").symlink_to("hw.py")
    with pytest.raises(Unreadable, match=r"other\.py is a link"):
        handins.read_files(tmp_path)
