import argparse
import sys
from pathlib import Path

from fitgrade.autograder.assignment.cases import Cases
from fitgrade.autograder.assignment.folder import load
from fitgrade.autograder.cli.common import add_folder, student_id
from fitgrade.autograder.kit.contents import file_stem, kit_files, write_student_folder, zipped


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_folder(parser)
    parser.add_argument(
        "--student", metavar="ID", type=student_id, help="write this student's folder, not the zip"
    )
    parser.add_argument("--out", type=Path, help="the folder to write into (default: DIR/dist)")
    parser.add_argument(
        "--reissue", action="store_true", help="accept edits that change variants already issued"
    )


def run(arguments: argparse.Namespace) -> None:
    assignment = load(arguments.folder, reissue=arguments.reissue)
    out = arguments.out or arguments.folder / "dist"
    files = kit_files(assignment, Cases(assignment))
    if (stem := file_stem(assignment)) != assignment.name:
        print(f"Note: {assignment.name}.py is taken, so students get {stem}.py.", file=sys.stderr)
    if arguments.student:
        if assignment.roster and not assignment.roster.find(arguments.student):
            print(f"Note: '{arguments.student}' is not on the roster.", file=sys.stderr)
        print(write_student_folder(files, out, arguments.student))
    else:
        out.mkdir(parents=True, exist_ok=True)
        archive = out / f"{assignment.name}.zip"
        size = archive.write_bytes(zipped(files))
        print(f"Wrote {archive} ({size / 1e6:.1f} MB). Post this one file for the whole class.")
        print("Each student unzips it and runs: python check.py start ID")
