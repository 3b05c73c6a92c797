"""Build hand-ins as students save them, and load them as the worker does."""

import io
import json
import zipfile

from fitgrade.autograder.grading.handins import unpack
from fitgrade.autograder.runtime.loader import Program
from fitgrade.autograder.runtime.source import read_sources

TASKS = {"double": ["x"], "add": ["a", "b"], "best": []}
DOUBLE = "def double(x):\n    return 2 * x\n"
ADD = "def add(a, b):\n    return a + b\n"
STUB = (
    'def double(x):\n    """Given x,\n    return 2x."""\n    raise NotImplementedError("double")\n'
)


def notebook(*cells, **extra):
    """A string is a code cell; a dict is taken as it is."""
    cells = [
        {"cell_type": "code", "source": c.splitlines(True)} if isinstance(c, str) else c
        for c in cells
    ]
    return json.dumps({"nbformat": 4, "cells": cells, **extra})


def markdown(text):
    return {"cell_type": "markdown", "source": text}


def encoded(files):
    return {name: data.encode() if isinstance(data, str) else data for name, data in files.items()}


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def sources(files):
    return read_sources(unpack(encoded(files)), TASKS)


def program(files, allow=(), forbid=()):
    files = {"hw.py": files} if isinstance(files, str) else files
    return Program(sources(files)[0], TASKS, allow, forbid)
