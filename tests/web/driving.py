"""Runs `fitgrade serve`, and uses it over HTTP as a browser without scripts would."""

import io
import socket
import subprocess
import time
import zipfile

import requests
from bs4 import BeautifulSoup
from support import COMMAND

from fitgrade.autograder.assignment.cases import Cases
from fitgrade.autograder.assignment.folder import load
from fitgrade.autograder.assignment.solution import model_solution
from fitgrade.autograder.runtime.variant import read_stamp


class Server:
    def __init__(self, log, *arguments):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self.url, self.log = f"http://127.0.0.1:{port}", log
        self._command = [*COMMAND, "serve", *map(str, arguments), "--port", str(port)]
        self.start()

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self._command, stdout=subprocess.PIPE, stderr=log, text=True
            )
        self.said = ""
        while "Listening on" not in self.said:
            line = self.process.stdout.readline()
            assert line, self.log.read_text()
            self.said += line

    def stop(self, *, kill=False):
        (self.process.kill if kill else self.process.terminate)()
        self.process.wait(30)
        self.process.stdout.close()


def fields(response):
    inputs = BeautifulSoup(response.text, "html.parser").select("input[type=hidden]")
    return {each["name"]: each.get("value", "") for each in inputs}


def text(response, selector="main"):
    found = BeautifulSoup(response.text, "html.parser").select(selector)
    return " ".join(" ".join(each.get_text(" ") for each in found).split())


def begin_launch(lms, click):
    """The browser, and the form that the LMS has it post to the tool."""
    browser = requests.Session()
    return browser, fields(browser.get(lms.login_url(click)))


def launch(lms, click):
    browser, form = begin_launch(lms, click)
    with browser:
        return browser.post(f"{lms.tool_url}/lti/launch", form)


class Person:
    def __init__(self, url, first_page):
        assert first_page.ok, text(first_page)
        self.url, self.first_page = url, first_page
        self.session = fields(first_page)["session"]

    @classmethod
    def launched(cls, lms, click):
        return cls(lms.tool_url, launch(lms, click))

    def post(self, path, files=None, headers=None, **form):
        form = {"session": self.session, **form}
        return requests.post(self.url + path, form, files=files, headers=headers, timeout=60)

    def upload(self, source, name="hw.py"):
        return self.post("/student/upload", files={"work": (name, source)})

    def feedback(self):
        until(lambda: self.post("/student/progress").json()["graded"])
        return self.post("/student")

    def stamp(self):
        return stamp_in(self.post("/student/download").content)


def stamp_in(download):
    return read_stamp(zipfile.ZipFile(io.BytesIO(download)).read("handout.html").decode())


class Solver:
    def __init__(self, folder):
        self.assignment = load(folder)
        self._cases = Cases(self.assignment)

    def __call__(self, stamp):
        """The right answers to the variant that a download is stamped with."""
        variant = self.assignment.variant(stamp.code)
        return f"# {stamp}\n{model_solution(self.assignment, variant, self._cases)}"


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found
