"""Setting up, and who gets in."""

import json
import os
import stat
import subprocess
import sys

import pytest
import requests
from bs4 import BeautifulSoup
from support import edit, fitgrade, new
from web.driving import Person, Server, Solver, begin_launch, fields, launch, text
from web.simulated_lms import INSTRUCTOR, LTI, Click, new_key


def test_it_says_what_to_enter_and_serves_only_the_public_key(site):
    for path in ("/lti/login", "/lti/launch", "/.well-known/jwks.json"):
        assert site.server.url + path in site.server.said
    assert "no LMS yet" in site.server.said
    (key,) = requests.get(f"{site.server.url}/.well-known/jwks.json").json()["keys"]
    assert set(key) == {"kty", "n", "e", "kid", "alg", "use"}
    assert stat.S_IMODE((site.home / "state/lti.sqlite").stat().st_mode) == 0o600


def test_a_launch_is_valid_once(site):
    browser, form = begin_launch(site.lms, Click("ada"))
    first, replayed = (browser.post(f"{site.server.url}/lti/launch", form) for _ in range(2))
    assert (first.status_code, replayed.status_code) == (200, 403)
    assert "used already" in text(replayed)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"seconds": -120}, "expired"),
        ({"key": new_key()}, "Signature verification failed"),
        ({"claims": {"aud": "another-tool"}}, "Audience"),
        ({"claims": {"aud": ["client-1", "other"], "azp": "other"}}, "another tool"),
        ({"claims": {"iss": "https://lms.invalid"}}, "issuer"),
        ({"claims": {f"{LTI}deployment_id": "2"}}, "deployment '2'"),
        ({"role": INSTRUCTOR.replace("membership", "institution/person")}, "course's students"),
        ({"role": INSTRUCTOR.replace("Instructor", "Mentor")}, "course's students"),
        ({"picking": True}, "staff"),
    ],
)
def test_a_faulty_launch_is_refused(site, fault, cause):
    refusal = launch(site.lms, Click("ada", **fault))
    assert refusal.status_code == 403
    assert cause in text(refusal)
    assert "session" not in fields(refusal)


def test_a_launch_works_only_in_the_browser_and_the_login_that_began_it(site):
    address = f"{site.server.url}/lti/launch"
    (own, form), (other, other_form) = (begin_launch(site.lms, Click(u)) for u in ("eve", "ada"))
    assert "this browser" in text(other.post(address, form))
    assert "another login" in text(other.post(address, {**form, "state": other_form["state"]}))
    assert own.post(address, form).ok


def test_a_secret_from_the_platforms_storage_counts_only_from_the_tools_own_page(site):
    with requests.Session() as browser:
        probe = browser.get(site.lms.login_url(Click("eve", storage=True)), allow_redirects=False)
    page = requests.get(site.server.url + probe.headers["Location"])  # with no cookie
    storage = json.loads(BeautifulSoup(page.text, "html.parser").form["data-storage"])
    form = {**fields(requests.get(storage["onward"])), "secret": storage["value"]}
    statuses = [
        requests.post(f"{site.server.url}/lti/launch", form, headers=headers).status_code
        for headers in ({}, {"Origin": site.lms.url}, {"Origin": site.server.url})
    ]
    assert statuses == [403, 403, 200]


def test_only_registered_platforms_log_in_or_frame_the_tool(site):
    stranger = {"iss": "https://lms.invalid", "login_hint": "1"}
    refusal = requests.get(f"{site.server.url}/lti/login", stranger)
    assert refusal.status_code == 403
    policy = dict(p.split(" ", 1) for p in refusal.headers["Content-Security-Policy"].split("; "))
    assert policy["frame-ancestors"] == site.lms.url
    assert policy["default-src"] == "'none'"


def test_registering(tmp_path):
    def register(*arguments, expect=0):
        done = fitgrade(
            "register", *arguments, "--client-id", 7, "--state", tmp_path, expect=expect
        )
        return done.stdout + done.stderr

    moodle = ["--lms", "moodle", "--deployment", "1"]
    assert "https://lms.invalid/m/mod/lti/token.php" in register("https://lms.invalid/m/", *moodle)
    assert "https://" in register("http://lms.invalid", *moodle, expect=2)
    assert "--keys-url" in register("https://lms.invalid", expect=2)
    assert "Removed" in register("https://lms.invalid", "--remove")
    assert "not registered" in register("https://lms.invalid", "--remove", expect=2)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--preview", "--host", "0.0.0.0"], "--preview"),
        (["--preview", "--url", "https://tool.invalid"], "--preview"),
        (["--preview", "--state", "state"], "--preview"),
        (["--host", "0.0.0.0"], "needs --url"),
        (["--url", "http://tool.invalid"], "https://"),
    ],
)
def test_unsafe_options_are_refused(tmp_path, arguments, cause):
    assert cause in fitgrade("serve", tmp_path, *arguments, expect=2, cwd=tmp_path).stderr


def test_an_assignment_is_served_once(site, tmp_path):
    second = fitgrade("serve", site.home / "hw", "--state", tmp_path, "--port", 0, expect=2)
    assert "served already" in second.stderr


def test_without_the_extra_it_says_what_to_install(tmp_path):
    code = (
        "import sys; sys.modules['flask'] = None; from fitgrade.autograder.cli import main;"
        "sys.exit(main(['serve', '.']))"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, cwd=tmp_path
    )
    assert (done.returncode, "fitgrade[lti]" in done.stderr) == (2, True)


def test_a_preview_has_both_pages_and_touches_nothing(tmp_path):
    folder = new(tmp_path / "hw", "--tasks", "mse", settings="points.mse = 2")
    solve = Solver(folder)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    server = Server(tmp_path / "log", folder, "--preview")
    try:
        student, teacher = (
            Person(
                server.url, requests.post(f"{server.url}/preview", {"assignment": "hw", "role": r})
            )
            for r in ("student", "instructor")
        )
        student.upload(solve(student.stamp()))
        assert text(student.feedback(), "#grade") == "2 of 2"
        assert "Preview Student 1 2 of 2" in text(teacher.post("/instructor"))
        for headers in ({"Host": "tool.invalid"}, {"X-Forwarded-For": "192.0.2.1"}):
            assert requests.get(server.url, headers=headers).status_code == 403
        assert requests.get(f"{server.url}/lti/login").status_code == 404
    finally:
        server.stop()
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_it_does_not_start_if_students_code_could_read_its_keys(tmp_path):
    folder = new(tmp_path / "hw", "--tasks", "mse")
    edit(folder, 'allow = ["numpy"]', 'allow = ["numpy", "helpers"]')
    (package := tmp_path / "packages/helpers").mkdir(parents=True)
    (package / "__init__.py").touch()
    environment = {**os.environ, "PYTHONPATH": str(package.parent)}
    arguments = [folder, "--state", package / "state", "--port", 0]
    refusal = fitgrade("serve", *arguments, expect=2, env=environment, timeout=60)
    assert "could read" in refusal.stderr
