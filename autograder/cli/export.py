import argparse
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from fitgrade.autograder.assignment.store import write_atomically
from fitgrade.autograder.cli.common import add_folder
from fitgrade.autograder.errors import UserError
from fitgrade.autograder.kit.contents import zipped
from fitgrade.autograder.lms import exports
from fitgrade.autograder.lms.package import Package, pack


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_folder(parser)
    parser.add_argument("--to", choices=["gradescope", "otter", "prairielearn"], required=True)
    parser.add_argument("--out", metavar="FILE", type=Path, help="default: DIR/NAME-PLATFORM.zip")
    parser.add_argument(
        "--image", default="fitgrade", help="the name of the container image, for PrairieLearn"
    )


def run(arguments: argparse.Namespace) -> None:
    out = arguments.out or arguments.folder  # not dist/, which holds what students get
    if out.is_dir() or not arguments.out:
        out /= f"{arguments.folder.resolve().name}-{arguments.to}.zip"
    if out.exists() and not (out.is_file() and (zipfile.is_zipfile(out) or not out.stat().st_size)):
        raise UserError(f"{out} exists and is not a zip. Choose another name with --out.")
    layouts: dict[str, Callable[[Package], exports.Export]] = {
        "gradescope": exports.for_gradescope,
        "otter": exports.for_otter,
        "prairielearn": partial(exports.for_prairielearn, image=arguments.image),
    }
    export = layouts[arguments.to](pack(arguments.folder))
    out.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(out, zipped(export.files))
    print(f"Wrote {out}. It holds the secret and the solutions: keep it from students.")
    print("\n".join(export.advice))
