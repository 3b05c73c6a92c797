import json
import subprocess
import sys
import zipfile

import pytest
from exports.platforms import LIMITS, ROSTER, prairielearn, prairielearn_variant, scores, write
from support import edit, fitgrade, new, solution

SEED = 2718281828


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = write(tmp_path_factory.mktemp("course"), {"class.csv": ROSTER})
    tasks = ["--tasks", "mse,best_transform", "--roster", folder / "class.csv"]
    hw, archive = new(folder / "hw", *tasks, settings=LIMITS), folder / "out" / "question.zip"
    assert "dropped" in fitgrade("export", hw, "--to", "prairielearn", expect=2).stderr
    edit(hw, "forbid = []", 'dropped = ["best_transform"]')
    fitgrade("export", hw, "--to", "prairielearn", "--out", archive, "--image", "course/fitgrade")
    return hw, archive, solution(hw, SEED)


def download(archive, folder, seed, name):
    server, data = prairielearn_variant(archive, folder, seed)
    return server["file"]({**data, "filename": name})


def test_the_question_names_the_image_and_allows_for_the_limits(course):
    info = json.loads(zipfile.ZipFile(course[1]).read("info.json"))
    assert info["externalGradingOptions"]["image"] == "course/fitgrade"
    assert 5 < info["externalGradingOptions"]["timeout"] <= 600


def test_from_the_download_to_a_full_score(course, tmp_path):
    hw, archive, right = course
    ready = zipfile.ZipFile(download(archive, tmp_path / "question", SEED, "hw.zip"))
    secret = (hw / "secret.key").read_bytes().strip()
    assert not any(secret in ready.read(name) for name in ready.namelist())
    ready.extractall(tmp_path)
    stub = (tmp_path / "hw/hw.py").read_text()
    write(tmp_path, {"hw/hw.py": f"{stub}\n{right}"})
    subprocess.run([sys.executable, "check.py"], cwd=tmp_path / "hw", check=True)

    results = prairielearn(archive, tmp_path / "job", {"hw.py": f"{stub}\n{right}"}, SEED)
    assert (scores(results), results["score"]) == ({"mse": 1}, 1)


def test_another_variants_file_or_an_unreadable_one_costs_no_attempt(course, tmp_path):
    other = download(course[1], tmp_path / "question", SEED + 1, "hw.py").read()
    for cause, content in ("stamp", other + course[2].encode()), ("is empty", b""):
        results = prairielearn(course[1], tmp_path / cause, {"hw.py": content}, SEED)
        assert results["gradable"] is False
        assert "score" not in results
        assert cause in results["format_errors"][0]
