"""Starts the tool: checks, the grading processes, then the web server."""

import fcntl
import logging
import shutil
import signal
import socket
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from fitgrade.autograder.assignment import cases
from fitgrade.autograder.assignment.folder import SETTINGS_FILE, Assignment
from fitgrade.autograder.errors import UserError
from fitgrade.autograder.sandbox import Sandbox
from fitgrade.autograder.web import courses
from fitgrade.autograder.web.app import create_app
from fitgrade.autograder.web.connections import http_server
from fitgrade.autograder.web.lanes import Lanes
from fitgrade.autograder.web.platforms import origin
from fitgrade.autograder.web.scores import SCOPE
from fitgrade.autograder.web.served import Served
from fitgrade.autograder.web.state import FILE, State
from fitgrade.autograder.web.tool import Tool


def serve(
    assignments: Sequence[Assignment], host: str, port: int, url: str | None, home: Path | None
) -> None:
    """`home` is the folder of the tool's state. Without one, this is a preview."""
    for each in assignments:
        if home and each.data_questions and not each.settings.policy.due:
            raise UserError(
                f"{each.folder / SETTINGS_FILE}: set `policy.due`. The marks of data questions "
                "reach the LMS only after it."
            )
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    with ExitStack() as stack:
        private, preview = [each.folder for each in assignments], home is None
        if home is None:
            home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="fitgrade-")))
            assignments = [_scratch_copy(each, home / "copies") for each in assignments]
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        (home / FILE).touch(mode=0o600)
        private += [home, home / FILE]
        for each in assignments:
            _claim(each, stack)
            with Sandbox(each.limits, each.rules.allow, private) as sandbox:
                sandbox.start()  # raises if the self-test fails
        served = {each.name: Served(each) for each in assignments}
        lanes = Lanes(served, private)
        stack.callback(lanes.close)
        listener = stack.enter_context(_listen(host, port))
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        tool = Tool(served, lanes, State(home), url or origin(address), preview=preview)
        tool.start()
        print(_instructions(tool, address, home), flush=True)
        http_server(create_app(tool), listener).run()


def _scratch_copy(assignment: Assignment, parent: Path) -> Assignment:
    """The same assignment, with all that it stores kept out of its real folder."""
    folder = parent / assignment.name
    folder.mkdir(parents=True)
    for name in (SETTINGS_FILE, cases.FILE):
        if (assignment.folder / name).exists():
            shutil.copy(assignment.folder / name, folder)
    return replace(assignment, folder=folder)


def _claim(assignment: Assignment, stack: ExitStack) -> None:
    folder = assignment.folder / courses.FOLDER
    folder.mkdir(mode=0o700, exist_ok=True)
    lock = stack.enter_context((folder / ".lock").open("w"))
    try:
        fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)  # forks do not inherit this kind
    except OSError:
        raise UserError(f"{assignment.folder} is being served already.") from None


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        raise UserError(f"cannot listen on {host}, port {port}: {error.strerror}") from None


def _instructions(tool: Tool, address: str, home: Path) -> str:
    if tool.preview:
        return f"Preview: nothing is kept, and no grade goes anywhere.\nListening on {address}"
    platforms = ", ".join(each.sites[0] for each in tool.state.platforms())
    return f"""\
The LMS's administrator adds an LTI 1.3 tool with these settings:
  Tool URL, redirect URI and deep linking URL  {tool.url}/lti/launch
  Login (OpenID Connect initiation) URL        {tool.url}/lti/login
  Public key set (JWKS) URL                    {tool.url}/.well-known/jwks.json
  Services                                     deep linking, and {SCOPE}
  Privacy                                      share names and email addresses

Registered: {platforms or "no LMS yet. Add one with `fitgrade register`."}
Assignments: {", ".join(tool.served)}
Keys and state: {home}
Listening on {address}"""
