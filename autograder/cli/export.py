import argparse
import zipfile
from pathlib import Path

from fitgrade.autograder.assignment.store import write_atomically
from fitgrade.autograder.cli.common import add_folder
from fitgrade.autograder.errors import UserError
from fitgrade.autograder.lms.exports import PLATFORMS
from fitgrade.autograder.lms.package import pack, zipped


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_folder(parser)
    parser.add_argument("--to", choices=PLATFORMS, required=True)
    parser.add_argument("--out", metavar="FILE", type=Path, help="default: DIR/NAME-PLATFORM.zip")


def run(arguments: argparse.Namespace) -> None:
    out = arguments.out or arguments.folder  # not dist/, which holds what students get
    if out.is_dir() or not arguments.out:
        out /= f"{arguments.folder.resolve().name}-{arguments.to}.zip"
    if out.exists() and not (out.is_file() and (zipfile.is_zipfile(out) or not out.stat().st_size)):
        raise UserError(f"{out} exists and is not a zip. Choose another name with --out.")
    export = PLATFORMS[arguments.to](pack(arguments.folder))
    out.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(out, zipped(export.files))
    print(f"Wrote {out}. It holds the secret and the solutions: keep it from students.")
    print("\n".join(export.advice))
