from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from support import fitgrade, new
from web.driving import Server, Solver
from web.simulated_lms import Lms

HW = """points.mse = 2
points.ols = 4
limits.call_seconds = 20
policy.due = 2999-01-01T12:00:00Z
"""
QUIZ = """points.mse = 2
roster = "../roster.csv"
policy.max_attempts = 2
written = [{name = "why", prompt = "Why square the errors?", points = 3}]
"""
ROSTER = """Name,Username,Email,Student ID
Ada Quill,ada,ada@example.edu,701
Ben Oakes,ben,ben@example.edu,702
Zed Elsewhere,zed,zed@example.edu,703
"""


@pytest.fixture(scope="session")
def start_site():
    """Serves assignments to a registered LMS, and in the end holds the tool to the LMS's rules."""
    sites = []
    with ExitStack() as stack:

        def start(home, *folders):
            server = Server(home / "log", *folders, "--state", home / "state")
            stack.callback(server.stop)
            lms = Lms(server.url)
            stack.callback(lms.close)
            fitgrade("register", *lms.registration(), "--state", home / "state")
            sites.append(
                SimpleNamespace(home=home, server=server, lms=lms, solve=Solver(folders[0]))
            )
            return sites[-1]

        yield start
    for site in sites:
        assert site.lms.violations == []
        assert "Traceback" not in site.server.log.read_text()


@pytest.fixture(scope="session")
def site(start_site, tmp_path_factory):
    home = tmp_path_factory.mktemp("site")
    (home / "roster.csv").write_text(ROSTER)
    hw = new(home / "hw", "--tasks", "mse,ols", settings=HW)
    return start_site(home, hw, new(home / "quiz", "--tasks", "mse", settings=QUIZ))


@pytest.fixture
def course(request):
    """Each test has a course of its own."""
    return request.node.originalname.replace("_", "-")
