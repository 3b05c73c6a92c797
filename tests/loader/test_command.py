"""A class in which every hand-in is messy in its own way, graded through the command."""

import json

from hand_ins import encoded, markdown, notebook, zipped
from support import grade, new

MSE = "def mse(y, y_hat):\n    return np.mean((y - y_hat) ** 2)\n"
CENTER = "def center(X):\n    return X - X.mean(axis=0)\n"
NUMPY = "import numpy as np\n"
RIGHT = NUMPY + MSE + CENTER
STUBS = "def mse(y, y_hat):\n    raise NotImplementedError\ndef center(X):\n    pass\n"
HAZARDS = "open('none')\ninput()\nimport sys\nsys.exit()\nassert 0\nwhile True:\n    pass\n"
PICTURE = {"cell_type": "code", "source": RIGHT, "outputs": [{"data": "A" * 3_000_000}]}
OLD_FORMAT = {"worksheets": [{"cells": [{"cell_type": "code", "input": RIGHT}]}]}

FULL_MARKS = {
    "copy/hw1 (1).ipynb": notebook(RIGHT),
    "upper/HW1.PY": RIGHT,
    "json/hw1.ipynb.json": notebook(RIGHT),
    "text/hw1.py.txt": RIGHT,
    "kit/worked.ipynb": notebook(RIGHT),
    "kit/hw1.py": STUBS,
    "kit/hw1.html": RIGHT,
    "kit/_fitgrade/stub.py": STUBS,
    "two/a.py": RIGHT.replace("** 2", "** 3"),
    "two/b.py": RIGHT,
    "zip.zip": zipped({"w\\hw1.py": RIGHT, "__MACOSX/w/._hw1.py": "\0", ".OTTER_LOG": b"\x80"}),
    "module/hw1.py": "from utils import mean\n" + RIGHT.replace("np.mean", "mean"),
    "module/utils.py": NUMPY + "def mean(a):\n    return np.sum(a) / len(a)\n",
    "windows/é🙂.py": ("\ufeff# é🙂\n" + RIGHT).replace("\n", "\r\n"),
    "cells.ipynb": notebook(CENTER, MSE, STUBS, NUMPY, metadata={"kernelspec": {"name": "x"}}),
    "output.ipynb": notebook(PICTURE),
    "old.ipynb": json.dumps(OLD_FORMAT),
    "reused.py": RIGHT + "mse = mse(np.ones(2), np.ones(2))\nfrom sklearn import center\n",
    "colab.py": "import seaborn, numpy as np\nfrom google.colab import drive\ndrive.mount('/')\n"
    + MSE
    + CENTER,
    "magics.ipynb": notebook(
        "!pip install x\n%matplotlib inline", "%%time\n" + RIGHT, "display(1)"
    ),
    "hazards.py": HAZARDS + RIGHT + HAZARDS,
    "experiments.py": RIGHT
    + "from check import check\ncheck('mse')\nfor i in range(10**12):\n    mse(i, i)\n",
    "constants.py": "P = {}\nP.update(power=2)\n" + RIGHT.replace("** 2", "** P['power']"),
}
MSE_LOST = {
    "markdown.ipynb": (notebook(NUMPY, markdown(MSE), CENTER), "missing", "Markdown"),
    "misspelt.py": (RIGHT.replace("mse", "MSE"), "missing", "MSE"),
    "syntax.ipynb": (notebook(NUMPY, MSE.replace("2)", "2"), CENTER), "error", "cell 2, line 2"),
    "cause.py": ("P = 1 / 0\n" + RIGHT.replace("** 2", "** P"), "error", "ZeroDivisionError"),
}
UNREADABLE = {
    "empty.py": "",
    "pdf/hw1.pdf": "%PDF",
    "cut.ipynb": notebook(RIGHT)[:-20],
    "broken.zip": zipped({"hw1.py": RIGHT})[:-30],
    "escape.zip": zipped({"../hw1.py": RIGHT}),
}


def student(path):
    return path.split("/")[0].split(".")[0]


def test_a_messy_class_is_graded_right(tmp_path):
    homework = new(tmp_path / "hw1", "--tasks", "mse,center", "--fixed")
    files = FULL_MARKS | UNREADABLE | {path: case[0] for path, case in MSE_LOST.items()}
    for path, data in encoded(files).items():
        (tmp_path / "class" / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "class" / path).write_bytes(data)

    results = grade(homework, tmp_path / "class")

    perfect = {name for name, r in results.items() if r["score"] == r["max_score"] > 0}
    assert perfect == set(map(student, FULL_MARKS))
    assert results["kit"]["file"].endswith("worked.ipynb")
    for path in UNREADABLE:
        assert results[student(path)]["status"] == "unreadable"
    for path, (_, status, words) in MSE_LOST.items():
        tasks = results[student(path)]["tasks"]
        assert (tasks["mse"]["status"], tasks["center"]["status"]) == (status, "passed")
        assert words in tasks["mse"]["message"]
