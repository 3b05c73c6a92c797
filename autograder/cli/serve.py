import argparse
import sys
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

from fitgrade.autograder.assignment.folder import load
from fitgrade.autograder.cli.register import add_state
from fitgrade.autograder.errors import UserError
from fitgrade.autograder.web.platforms import is_loopback, origin
from fitgrade.autograder.web.state import default_folder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", metavar="DIR", type=Path, nargs="+", help="assignments' folders")
    parser.add_argument("--port", metavar="N", type=_port, default=8000, help="default: 8000")
    parser.add_argument("--host", default="127.0.0.1", help="where to listen (default: 127.0.0.1)")
    parser.add_argument("--url", help="the public https:// address, behind a proxy")
    add_state(parser)
    parser.add_argument("--preview", action="store_true", help="try the pages here, with no LMS")


def run(arguments: argparse.Namespace) -> None:
    host, url = arguments.host, arguments.url
    if arguments.preview and (url or arguments.state or not is_loopback(host)):
        raise UserError(
            "--preview lets anyone in, so it takes no --url, no public --host, "
            "and no --state with its registered platforms."
        )
    if not url and not is_loopback(host):
        raise UserError(f"--host {host} needs --url, the https:// address of the proxy before it.")
    if url and origin(url) and urlsplit(url).path.strip("/"):
        raise UserError(f"--url takes no path. Give the tool a host of its own: {origin(url)}")
    if not all(map(find_spec, ["flask", "waitress", "jwt", "cryptography", "requests"])):
        raise UserError("serve needs the lti extra: pip install 'fitgrade[lti]'")
    if sys.platform != "linux":
        raise UserError("serve confines students' code, which needs Linux: use WSL or a container.")
    from fitgrade.autograder.web.server import serve

    assignments = [load(each) for each in dict.fromkeys(f.resolve() for f in arguments.folders)]
    names = [each.name for each in assignments]
    if twice := [name for name in names if names.count(name) > 1]:
        raise UserError(f"two folders are called '{twice[0]}', and links go by that name.")
    home = None if arguments.preview else (arguments.state or default_folder()).resolve()
    print("Checking the confinement and building the kits.", file=sys.stderr)
    serve(assignments, host, arguments.port, url and origin(url), home)


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError("give a number up to 65535, or 0 for any free port")
    return int(text)
