import multiprocessing
import pickle
import random
import zipfile
from datetime import datetime, timedelta, timezone

import pytest
from lms_samples import (
    DOWNLOADS,
    MARA,
    SAM,
    TOBIN,
    HandIn,
    Learner,
    canvas_gradebook,
    write_folder,
    write_zip,
)

from fitgrade.autograder.assignment.roster import read_roster
from fitgrade.autograder.errors import UserError
from fitgrade.autograder.lms.downloads import find_submissions
from fitgrade.autograder.runtime.source import Unreadable


@pytest.fixture(params=[write_zip, write_folder])
def find(request, tmp_path):
    """Finds the submissions among these entries, once zipped and once unzipped."""

    def find(entries, roster=None, name="class", **options):
        if not isinstance(entries, dict):
            entries = dict.fromkeys(entries, b"x")
        path = request.param(tmp_path / (name + ".zip" * (request.param is write_zip)), entries)
        if roster:
            (tmp_path / "roster.csv").write_text(roster, encoding="utf-8")
            roster = read_roster(tmp_path / "roster.csv")
        return find_submissions([path], roster, **options)

    return find


def files(submissions):
    return {" ".join(each.students): sorted(each.read()) for each in submissions}


def test_a_plain_folder(find):
    ada = ["ADA.PY", "ada (1).ipynb", "ada.py.txt", "ada.zip", "ada/hw1.py"]
    clutter = [".DS_Store", "__MACOSX/._ada.py", "README.md", "roster.csv"]
    others = ["j.doe@uni.edu.py", "j.r.ipynb.json", "007/src/hw1.py", "bob.pdf", "a_1_2_b.py"]
    assert files(find(ada + clutter + others)) == {
        "7": ["src/hw1.py"],
        "a_1_2_b": ["a_1_2_b.py"],
        "ada": ada,
        "bob": ["bob.pdf"],
        "j.doe@uni.edu": ["j.doe@uni.edu.py"],
        "j.r": ["j.r.ipynb.json"],
    }


def test_any_id_of_a_roster_row_is_one_student(find):
    entries = ["700123.py", "MQuill.ipynb", "Quill_Mara.pdf", "Sam Lee.py"]
    assert files(find(entries, canvas_gradebook())) == {
        "mquill": entries[:3],
        "sam lee": entries[3:],
    }


def test_a_wrapper_folder(find):
    assert list(files(find(["class/ada.py", "class/bob/hw1.py"]))) == ["ada", "bob"]


@pytest.mark.parametrize(
    ("entries", "options"),
    [
        (["hw1.py", "notes.py", "check.py"], {}),
        (["hw1.py", "notes.py", "_fitgrade/kit.json"], {}),
        (["hw1.ipynb", "notes.py", "__zip_filename__"], {}),
        ({"hw1.py": b"import utils", "utils.py": b"", "data.csv": b""}, {}),
        (["hw1.py", "hw1.ipynb"], {"assignment": "hw1"}),
        (["hw1.py", "notes.py"], {"roster": "ada\nbob"}),
        (["bob.py", "cy.py"], {"student": "Ada"}),
    ],
)
def test_a_student_s_own_project_is_not_a_class(find, entries, options):
    assert [each.students for each in find(entries, name="ada", **options)] == [("ada",)]


def test_paths_that_a_shell_expanded(tmp_path):
    write_folder(tmp_path / "a", dict.fromkeys(["ada/hw1.py", "bob/hw1.py"], b""))
    write_folder(tmp_path / "b", DOWNLOADS["canvas"]([HandIn(MARA, {"a.py": b"", "b.py": b""})]))
    for pattern in ("a/*", "a/*/*"):
        found = find_submissions(list(tmp_path.glob(pattern)), None, assignment="hw1")
        assert files(found) == {"ada": ["hw1.py"], "bob": ["hw1.py"]}
    assert files(find_submissions(list(tmp_path.glob("b/*")), None)) == {"4021": ["a.py", "b.py"]}


def test_nothing_to_grade(tmp_path):
    with pytest.raises(UserError, match="found no hand-ins"):
        find_submissions([tmp_path], None)
    with pytest.raises(UserError, match="gone: no such file"):
        find_submissions([tmp_path / "gone"], None)


def test_canvas_names(find):
    found = find(
        [
            "quill_4021_88120_2026_03_hw1.py",
            "quill_4021_88121_utils-0b7c2e1a-1111-4222-8333-123456789abc.py",
            "team_12_4022_88122_hw1-2.py",
            "oakes_LATE_4023_88123_hw1.py",
            "oakes_LATE_4023_88124_hw1-1.py",
            "lee3_4024_text.html",
            "LATE_anon_Xk3Qp_88190_hw1.py",
            "emailed.py",
        ]
    )
    assert files(found) == {
        "4021": ["2026_03_hw1.py", "utils.py"],
        "4022": ["hw1.py"],
        "4023": ["hw1-1.py", "hw1.py"],
        "4024": ["text.html"],
        "anon_xk3qp": ["hw1.py"],
        "emailed": ["emailed.py"],
    }
    assert [each.students[0] for each in found if each.late] == ["4023", "anon_xk3qp"]


@pytest.mark.parametrize("lms", ["canvas", "moodle", "brightspace"])
def test_an_lms_id_that_is_another_s_student_number(find, lms):
    entries = DOWNLOADS[lms]([HandIn(who, {"hw1.py": b""}) for who in (MARA, TOBIN)])
    found = find(entries, "id,name\n4021,Ida Brandt\n4025,Jun Park\n5,Tobin Oakes")
    assert list(files(found)) == ["5", f"{lms}-4021"]


@pytest.mark.parametrize("lms", DOWNLOADS)
def test_a_namesake_who_is_not_on_the_roster_gets_no_row(find, lms):
    stranger = Learner("Sam", "Lee", "slee9", "999", 4999)
    entries = DOWNLOADS[lms](
        [HandIn(who, {"hw1.py": who.login.encode()}) for who in (SAM, stranger)]
    )
    found = {each.students[0]: each for each in find(entries, canvas_gradebook([SAM]))}
    assert len(found) == 2
    assert found["slee"].read() == {"hw1.py": b"slee"}


@pytest.mark.parametrize(
    ("lms", "separator"), [("moodle", "_/"), ("moodle", "_"), ("brightspace", " - ")]
)
def test_older_and_flat_layouts(find, lms, separator):
    entries = DOWNLOADS[lms]([HandIn(MARA, {"hw1.py": b"", "a - b_c.py": b""})], separator)
    assert files(find(entries)) == {"4021": ["a - b_c.py", "hw1.py"]}


def test_moodle_blind_marking_and_older_groups(find):
    entries = ["Participant_11_assignsubmission_file/a.py", "A-Bo Li_12_assignsubmission_file_b.py"]
    roster = "Identifier,Full name,Email\nParticipant 11,Al Roe,al@x\nParticipant 12,Bo Li,bo@x"
    assert files(find(entries, roster)) == {"al@x": ["a.py"], "bo@x": ["b.py"]}


def test_a_blackboard_receipt_alone_is_an_unreadable_attempt(find):
    (found,) = find(DOWNLOADS["blackboard"]([HandIn(MARA, {})]))
    assert (found.students, found.name) == (("mquill",), "Mara Quill")
    with pytest.raises(Unreadable, match="No file"):
        found.read()


def test_a_username_is_not_taken_for_a_group_of_that_name(find):
    entries = [f"HW1_{user}_attempt_2026-03-04-21-15-09_a.py" for user in ("a", "b_a")]
    assert list(files(find(entries, "login,group\na,A\nb_a,A\nc,A"))) == ["a", "b_a"]


def test_a_student_s_file_names_speak_for_nobody_else(find):
    found = find(["mquill/oakestobin_4025_88120_hw1.py"], canvas_gradebook())
    assert list(files(found)) == ["mquill"]


def test_blackboard_usernames_with_underscores_and_no_receipts(find):
    entries = [f"HW_1_{user}_poging_2026-03-04-21-15-09_a.py" for user in ("a_lee", "lee", "b")]
    assert list(files(find(entries, "lee\nb"))) == ["a_lee", "b", "lee"]


@pytest.mark.parametrize(
    ("text", "hour"),
    [
        ("Mar 4, 2026 105 PM", 13),
        ("March 4, 2026 1205 AM", 0),
        ("4 mars 2026 2105", 21),
        ("04 March, 2026 9_05 p.m.", 21),
    ],
)
def test_brightspace_times(find, text, hour):
    (found,) = find([f"1-2 - mquill Mara Quill - {text}/a.py"], canvas_gradebook())
    assert (found.students, found.submitted) == (("mquill",), datetime(2026, 3, 4, hour, 5))


def test_brightspace_attempts_in_unknown_order_are_refused(find):
    with pytest.raises(UserError, match="cannot read the date"):
        find([f"1-2 - Mara Quill - 0{day}.03.2026 2105/a.py" for day in (4, 5)])


def test_gradescope_metadata(find):
    metadata = b"""submission_1:
  :submitters:
  - {":name": &n Ada B, ":sid": , ":email": ada@x.edu}
  :created_at: &t 2026-03-04 21:15:09.120000000 -08:00
  :history:
  - :created_at: 2020-01-01 00:00:00 Z
submission_2:
  :submitters: [{":name": *n, ":sid": 012}]
  :created_at: *t
"""
    found = find(
        {"submission_metadata.yml": metadata, "submission_1/a": b"", "submission_3/a": b""}
    )
    time = datetime(2026, 3, 4, 21, 15, 9, 120000, timezone(timedelta(hours=-8)))
    assert [(each.students, each.name, each.submitted) for each in found] == [
        (("12",), "Ada B", time),
        (("ada@x.edu",), "Ada B", time),
        (("submission_3",), "", None),
    ]
    with pytest.raises(UserError, match="damaged"):
        find({"submission_metadata.yml": b"a: [", "submission_1/a": b""}, name="other")


def test_a_bad_entry_spoils_only_its_own_submission(tmp_path):
    path = tmp_path / "class.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("ada\\hw1.py", "good")
        archive.writestr("bob/../../hw1.py", "")
        archive.writestr("cy/hw1.py", "will be damaged")
        link = zipfile.ZipInfo("di/hw1.py")
        link.external_attr = 0o120777 << 16
        archive.writestr(link, "../ada/hw1.py")
        archive.writestr("ed/hw1.py", "")
        archive.getinfo("ed/hw1.py").file_size = 10**9
        archive.writestr("zoXX.py", "good")
    path.write_bytes(path.read_bytes().replace(b"will be", b"is now ").replace(b"XX", "ë".encode()))
    ada, *bad, zoe = find_submissions([path], None)
    assert files([ada, zoe]) == {"ada": ["hw1.py"], "zoë": ["zoë.py"]}
    for each, cause in zip(bad, ["outside", "damaged", "link", "larger"], strict=True):
        with pytest.raises(Unreadable, match=cause):
            each.read()


def test_a_link_in_a_folder_is_not_followed(tmp_path):
    write_folder(tmp_path, {"ada/hw1.py": b""})
    (tmp_path / "bob").symlink_to("ada")
    with pytest.raises(Unreadable, match="link"):
        find_submissions([tmp_path], None)[1].read()


def test_forked_processes_read_one_zip_at_once(tmp_path):
    entries = {f"s{n:03}.py": random.Random(n).randbytes(9000) for n in range(200)}
    found = find_submissions([write_zip(tmp_path / "class.zip", entries)], None)
    assert len(pickle.dumps(found[0])) < 1000

    def read_all():
        assert {name: data for each in found for name, data in each.read().items()} == entries

    workers = [multiprocessing.get_context("fork").Process(target=read_all) for _ in range(3)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert [worker.exitcode for worker in workers] == [0, 0, 0]


def test_no_mangled_name_crashes_or_loses_a_file(tmp_path, rounds=300):
    pieces = [*"_- .()0７²é\n", " - ", "_LATE_", "_12_", "2026", "9999", "0001", "_attempt_", "PM"]
    for seed in range(rounds):
        rng = random.Random(seed)
        build = rng.choice(list(DOWNLOADS.values())[:4])
        entries = {}
        for name in build([HandIn(who, {"hw1.py": b""}) for who in (MARA, SAM, TOBIN)]):
            if name.endswith(".py"):
                for _ in range(rng.randrange(4)):
                    at = rng.randrange(1, len(name) - 7)
                    name = name[:at] + rng.choice(pieces) + name[at + rng.randrange(3) :]
                entries[name] = name.encode()
        found = find_submissions([write_zip(tmp_path / f"{seed}.zip", entries)], None)
        assert sorted(d for each in found for d in each.read().values()) == sorted(entries.values())
        assert all(each.students[0] for each in found)
