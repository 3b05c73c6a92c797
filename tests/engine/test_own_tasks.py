"""The examples of docs/writing-tasks.md, and what verify says of unsound tasks."""

import re
from pathlib import Path

import pytest
from support import fitgrade, grade, new, solution, write_class

DOCS = Path(__file__).parents[2] / "docs"
BLOCKS = re.findall(r"```python\n(.*?)```", (DOCS / "writing-tasks.md").read_text(), re.DOTALL)
HOUSES = "House prices\n\nArea;Price\n" + "".join(f"{40 + 3 * n},5;{n * n}\n" for n in range(30))


def assignment(tmp_path, source, tasks="spread"):
    folder = tmp_path / "hw"
    folder.mkdir()
    (folder / "tasks.py").write_text(source)
    (folder / "houses.csv").write_text(HOUSES)
    return new(folder, "--tasks", tasks)


def test_the_documented_tasks_are_sound_and_grade(tmp_path):
    assert len(BLOCKS[0].splitlines()) <= 25
    folder = assignment(tmp_path, "\n".join(BLOCKS), "spread,slope,trend,ols")
    assert "The checks are sound." in fitgrade("verify", folder).stdout
    fitgrade("build", folder, "--student", "ada")
    summing = solution(folder, "bo").replace(").mean()", ").sum()")
    results = grade(
        folder, write_class(tmp_path / "class", {"ada": solution(folder), "bo": summing})
    )
    assert results["ada"]["score"] == 11
    assert results["bo"]["tasks"]["spread"]["mistake"] == "sums_distances"


def test_the_documented_settings_load(tmp_path):
    folder = new(tmp_path / "hw", "--tasks", "ols")
    text = re.search(r"```toml\n(.*?)```", (DOCS / "assignment.md").read_text(), re.DOTALL)[1]
    (folder / "assignment.toml").write_text(text)
    result = grade(folder, write_class(tmp_path / "class", {"ada": solution(folder)}))["ada"]
    assert len(result["tasks"]) == 5
    assert {task["status"] for task in result["tasks"].values()} == {"passed"}


@pytest.mark.parametrize(
    ("old", "new_text", "words"),
    [
        ("len(x) * spread", "1 * spread", "sums_distances passes every hidden case"),
        ("rng.exponential(5, n).round(3)", "np.ones(n)", "zeros shows no work"),
        (
            "@spread.property",
            "@spread.solution\ndef rough(x):\n    return x.std()\n@spread.property",
            "rough is valid, but was rejected",
        ),
    ],
)
def test_an_unsound_task_fails_verify_and_is_not_built(tmp_path, old, new_text, words):
    folder = assignment(tmp_path, BLOCKS[0].replace(old, new_text))
    assert words in fitgrade("verify", folder, expect=1).stdout
    assert words in fitgrade("build", folder, expect=2).stderr
    assert not (folder / "dist").exists()


def test_a_surviving_mutant_is_shown_as_a_diff(tmp_path):
    folder = assignment(tmp_path, BLOCKS[0].replace("np.abs(x - ", "np.abs(np.abs(x) - "))
    assert re.search(r"^-.*np.abs\(x\) - .*\n\+", fitgrade("verify", folder).stdout, re.MULTILINE)


def test_an_error_in_a_task_names_its_file_and_line(tmp_path):
    folder = assignment(tmp_path, BLOCKS[0])
    (folder / "tasks.py").write_text(BLOCKS[0].replace("rng.exponential", "rng.exponentail"))
    assert "tasks.py, line 12" in fitgrade("verify", folder, expect=2).stderr


def test_a_hand_in_that_lies_in_the_folder_is_not_run_as_a_task(tmp_path):
    folder = new(tmp_path / "hw", "--tasks", "ols")
    trace = tmp_path / "ran"
    (folder / "ada.py").write_text(f"{BLOCKS[0]}\nopen({str(trace)!r}, 'w')\n")
    assert grade(folder, folder / "ada.py")["ada"]["score"] == 0
    assert not trace.exists()


def test_sizes_are_drawn_again_when_a_constant_behind_them_is_edited(tmp_path):
    source = "LONGEST = 40\n" + BLOCKS[0].replace("integers(3, 40)", "integers(3, LONGEST)")
    folder = assignment(tmp_path, source)
    only_short = solution(folder).replace("np.abs(x - ", "np.abs(x[:40] - ")
    hand_ins = write_class(tmp_path / "class", {"ada": only_short})
    assert grade(folder, hand_ins)["ada"]["score"] == 3
    (folder / "tasks.py").write_text(source.replace("LONGEST = 40", "LONGEST = 400"))
    assert grade(folder, hand_ins)["ada"]["score"] < 3


@pytest.mark.parametrize(("before", "after"), [("1e-05", "2e-05"), ("True", "False")])
def test_values_are_drawn_again_when_a_constant_that_lists_them_is_edited(tmp_path, before, after):
    source = BLOCKS[0].replace(
        "integers(3, 40)", "sampled_from([EDGE, 9]).map(lambda n: int(n + 5))"
    )
    source = f"from hypothesis.strategies import sampled_from\nEDGE = {{}}\n{source}"
    folder = assignment(tmp_path, source.replace("{}", before, 1))
    fitgrade("build", folder)
    frozen = (folder / "cases.json").read_text()
    (folder / "tasks.py").write_text(source.replace("{}", after, 1))
    fitgrade("build", folder)
    assert (folder / "cases.json").read_text() != frozen
