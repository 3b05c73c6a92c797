"""Builds each LMS's bulk download and grade file for a class of invented students.

entries = DOWNLOADS["canvas"]([HandIn(MARA, {"hw1.py": b"..."})])
write_zip(tmp_path / "submissions.zip", entries)
(tmp_path / "grades.csv").write_text(GRADE_FILES["canvas"](CLASS), encoding="utf-8")
read_grades("canvas", filled_bytes)  # {MARA: "18.50", ...}
"""

import csv
import io
import json
import re
import zipfile
from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Learner:
    first: str
    last: str
    login: str
    number: str
    user: int  # internal to the LMS
    group: str = ""

    @property
    def name(self):
        return f"{self.first} {self.last}"

    @property
    def email(self):
        return f"{self.login}@example.edu"


MARA = Learner("Mara", "Quill", "mquill", "0700123", 4021)
ZOE = Learner("Zoë", "Núñez-O'Hara", "z_nunez", "0700124", 4022)
SAM = Learner("Sam", "Lee", "slee", "0700125", 4023)
OTHER_SAM = Learner("Sam", "Lee", "slee2", "0700126", 4024)
TOBIN = Learner("Tobin", "Oakes", "toakes", "0700127", 4025)
IDA = Learner("Ida", "Brandt", "ibrandt", "0700128", 4026, "Team 1")
JUN = Learner("Jun", "Park", "jpark", "0700129", 4027, "Team 1")
NOOR = Learner("Noor", "Haddad", "nhaddad", "0700130", 4028)
CLASS = (MARA, ZOE, SAM, OTHER_SAM, TOBIN, IDA, JUN, NOOR)


@dataclass(frozen=True)
class HandIn:
    learner: Learner
    files: dict[str, bytes]
    time: datetime = datetime(2026, 3, 4, 21, 15)
    late: bool = False
    partners: tuple[Learner, ...] = ()  # makes it the hand-in of the learner's group

    @property
    def shown(self):
        return self.learner.group if self.partners else self.learner.name


def _current(hand_ins):
    return {each.learner: each for each in sorted(hand_ins, key=lambda each: each.time)}.values()


def canvas_download(hand_ins):
    entries = {}
    for each in _current(hand_ins):
        who = each.learner
        name = re.sub(r"\W", "", who.group if each.partners else who.last + who.first).lower()
        again = sum(other.learner == who for other in hand_ins) > 1
        for file, data in each.files.items():
            file = file.replace(".", "-1.", 1) if again else file
            entries[f"{name}{'_LATE' * each.late}_{who.user}_{88120 + len(entries)}_{file}"] = data
    return entries


def moodle_download(hand_ins, separator="/"):
    """The separator is "/" from Moodle 4.1, "_/" before, and "_" for a flat zip."""
    entries = {}
    for each in _current(hand_ins):
        number = each.learner.user + 2 * bool(each.partners)  # a group's ID, here also Noor's
        for file, data in each.files.items():
            entries[f"{each.shown}_{number}_assignsubmission_file{separator}{file}"] = data
    return entries


def blackboard_download(hand_ins, title="HW_1"):
    entries = {}
    for each in hand_ins:
        user = each.learner.group if each.partners else each.learner.login
        stem = f"{title}_{user}_attempt_{each.time:%Y-%m-%d-%H-%M-%S}"
        name = each.shown if each.partners else f"{each.shown} ({user})"
        entries[f"{stem}.txt"] = f"Name: {name}\nAssignment: {title}\n".encode()
        entries |= {f"{stem}_{file}": data for file, data in each.files.items()}
    return entries


def brightspace_download(hand_ins, separator="/"):
    """The separator is " - " for a flat zip."""
    entries = {"index.html": b"<html></html>"}
    for each in hand_ins:
        time = each.time
        when = f"{time:%b} {time.day}, {time.year} {int(f'{time:%I}')}{time:%M %p}"
        for file, data in each.files.items():
            entries[f"{each.learner.user}-33871 - {each.shown} - {when}{separator}{file}"] = data
    return entries


def gradescope_download(hand_ins):
    entries, lines = {}, ["---"]
    for number, each in enumerate(_current(hand_ins), 9001):
        lines += [f"submission_{number}:", "  :submitters:"]
        for who in (each.learner, *each.partners):
            lines += [f"  - :name: {json.dumps(who.name)}", f"    :sid: '{who.number}'"]
            lines += [f"    :email: {who.email}"]
        lines += [f"  :created_at: {each.time}.000000000 Z", "  :score: 0.0", "  :results:"]
        lines += ["    output: |+", "      :created_at: never", "", "..."]
        entries |= {f"submission_{number}/{file}": data for file, data in each.files.items()}
    entries["submission_metadata.yml"] = "\n".join(lines).encode()
    return {f"assignment_771_export/{name}": data for name, data in entries.items()}


def _csv(rows, **options):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", **options).writerows(rows)
    return text.getvalue()


def canvas_gradebook(learners=CLASS, title="HW1", points=20):
    ids = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]
    rows = [
        [*ids, "HW10 (7309)", f"{title} (7310)", "Current Score"],
        [*[""] * 6, "Manual Posting", ""],
        ["    Points Possible", *[""] * 4, "10.00", f"{points:.2f}", "(read only)"],
    ]
    for s in learners:
        rows.append([f"{s.last}, {s.first}", s.user, s.number, s.login, "A", "7.50", "", "75.00"])
    return _csv([*rows, ["Student, Test", 4999, "", "9f" * 20, "A", "", "", ""]])


def moodle_worksheet(learners=CLASS, title="HW1", points=20):
    header = (
        "Identifier,Full name,Email address,Status,Group,Grade,Maximum Grade,Grade can be changed,"
        "Last modified (submission),Last modified (grade),Feedback comments"
    )
    rest = ["", f"{points:.2f}", "Yes", "-", "-", ""]
    rows = [
        [f"Participant {s.user}", s.name, s.email, "Submitted", s.group, *rest] for s in learners
    ]
    return "\ufeff" + _csv([header.split(","), *rows])


def blackboard_grades(learners=CLASS, title="HW1", points=20):
    header = ["Last Name", "First Name", "Username", "Student ID"]
    header += [f"{title} [Total Pts: {points} Score] |90417", "Grading Notes", "Notes Format"]
    header += ["Feedback to Learner", "Feedback Format"]
    rows = [[s.last, s.first, s.login, s.number, *[""] * 5] for s in learners]
    return "\ufeff" + _csv([header, *rows], quoting=csv.QUOTE_ALL)


def brightspace_grades(learners=CLASS, title="HW1", points=20):
    header = ["OrgDefinedId", "Username", "Last Name", "First Name"]
    header += [
        f"{title} Points Grade <Numeric MaxPoints:{points} Weight:5>",
        "End-of-Line Indicator",
    ]
    rows = [[f"#{s.number}", f"#{s.login}", s.last, s.first, "", "#"] for s in learners]
    return _csv([header, *rows])


def gradescope_roster(learners=CLASS):
    rows = [[s.first, s.last, s.number, s.email, "Student"] for s in learners]
    staff = ["Vera", "Stone", "", "vstone@example.edu", "Instructor"]
    return _csv([["First Name", "Last Name", "SID", "Email", "Role"], *rows, staff])


def plain_roster(learners=CLASS):
    """With the groups, and the LMS's IDs that tell namesakes apart in Brightspace."""
    rows = [[s.login, s.name, s.number, s.email, s.group, s.user] for s in learners]
    return _csv([["Username", "Name", "Student number", "Email", "Group", "LMS ID"], *rows])


DOWNLOADS = {
    "canvas": canvas_download,
    "moodle": moodle_download,
    "blackboard": blackboard_download,
    "brightspace": brightspace_download,
    "gradescope": gradescope_download,
}
GRADE_FILES = {
    "canvas": canvas_gradebook,
    "moodle": moodle_worksheet,
    "blackboard": blackboard_grades,
    "brightspace": brightspace_grades,
}


def read_grades(lms, data, learners=CLASS):
    """The grades in a filled file from GRADE_FILES, by learner, without the blanks."""
    key, column = {"canvas": (3, 6), "moodle": (2, 5), "blackboard": (2, 4)}.get(lms, (1, 4))
    rows = csv.reader(io.StringIO(data.decode("utf-8-sig")))
    cells = {row[key].lstrip("#").partition("@")[0]: row[column] for row in rows}
    return {learner: cells[learner.login] for learner in learners if cells.get(learner.login)}


def write_zip(path, entries):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in entries.items():
            archive.writestr(name, data)
    return path


def write_folder(path, entries):
    for name, data in entries.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(data)
    return path
