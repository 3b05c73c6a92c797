"""assignment.toml, variants, pools, data questions and identity."""

import shutil

import pytest
from support import edit, fitgrade, grade, new, solution, stamped, write_class

from fitgrade import exercises
from fitgrade.autograder.assignment.folder import load
from fitgrade.autograder.cli import main
from fitgrade.exercises.homeworks import HOMEWORKS


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = new(tmp_path_factory.mktemp("original") / "hw", "--tasks", "ols,polynomial_features")
    edit(folder, 'salt = "', 'salt = "fixed" # ')
    return folder


@pytest.fixture
def homework(original, tmp_path):
    return shutil.copytree(original, tmp_path / "hw")


def complaint(capsys, *arguments):
    assert main([*map(str, arguments)]) == 2
    return capsys.readouterr().err


def unlike(folder, student):
    """Someone whose every option differs from that student's."""
    options = load(folder).variant_of
    return next(
        other
        for other in map("s{}".format, range(100))
        if not options(other).options.items() & options(student).options.items()
    )


@pytest.mark.parametrize(
    ("old", "new_text", "words"),
    [
        ("allow =", "alow =", ["key 'alow'", "'allow'"]),
        ('"ols"', '"osl"', ["task 'osl'", "'ols'"]),
        ("options.intercept", "options.intercpt", ["option 'intercpt'", "'intercept'"]),
        ('"last"', '"lsat"', ["value 'lsat'", "'last'"]),
        ("forbid = []", "limits.cal_seconds = 1", ["key 'cal_seconds'", "'call_seconds'"]),
        ("forbid = []", "feedback.after_deadline = 'hint'", ["value 'hint'", "'hints'"]),
        ("forbid = []", "points.oll = 1", ["task 'oll'", "'ols'"]),
        ("forbid = []", "points.ols = -1", ["points", ">= 0"]),
        ("forbid = []", "forbid = 'numpy.polyfit'", ["forbid", "array"]),
        ("forbid = []", "forbid = [", ["line"]),
        ("forbid = []", "pools = [{pick = 2, points = 1, tasks = ['mse']}]", ["2 of 1"]),
        ('"ols"', '"ols", "ols"', ["twice"]),
        ("format = 1", "format = 2", ["newer release"]),
    ],
)
def test_a_bad_setting_names_the_file_and_the_cause(homework, capsys, old, new_text, words):
    edit(homework, old, new_text)
    message = complaint(capsys, "solution", homework, "--student", "ada")
    assert all(word in message for word in ["assignment.toml", *words]), message


def test_new_overwrites_nothing_and_leaves_nothing_behind(homework, tmp_path, capsys):
    secret = (homework / "secret.key").read_text()
    assert "exists" in complaint(capsys, "new", homework)
    assert (homework / "secret.key").read_text() == secret
    assert "'ridge'" in complaint(capsys, "new", tmp_path / "other", "--tasks", "rigde")
    assert not (tmp_path / "other").exists()


@pytest.mark.parametrize(
    ("old", "new_text"),
    [('["first", "last"]', '["last"]'), ('"ols",', '"ols", "mse",'), ('"fixed"', '"other"')],
)
def test_an_issued_variant_never_changes_silently(homework, capsys, old, new_text):
    load(homework).issue()
    edit(homework, old, new_text)
    assert "--reissue" in complaint(capsys, "solution", homework, "--student", "ada")


def test_a_new_roster_keeps_the_issued_variants(homework):
    (homework / "roster.csv").write_text("login,email\nada,lovelace@uni.example\n")
    edit(homework, "# roster =", "roster =")
    load(homework).issue()
    before = load(homework).variant_of("ada")
    (homework / "roster.csv").write_text("student number,email\n007,lovelace@uni.example\n")
    assert load(homework).variant_of("7") == before


def test_a_copied_answer_fails_where_the_options_differ(homework, tmp_path):
    other = unlike(homework, "ada")
    sources = dict.fromkeys(["ADA ", other], solution(homework, "ada"))
    results = grade(homework, write_class(tmp_path / "class", sources))
    assert results["ADA"]["score"] == results["ADA"]["max_score"]
    assert results[other]["status"] == "graded"
    assert all(t["mistake"].startswith("follows_") for t in results[other]["tasks"].values())


def test_without_a_roster_the_stamp_decides_unless_it_is_shared(homework, tmp_path):
    ada, copier = stamped(homework, "ada"), unlike(homework, "ada")
    sources = {
        "ada": ada,
        copier: ada,
        "lms4021": stamped(homework, unlike(homework, "lms4021") + "x"),
        "edited": stamped(homework, "someone").replace("someone", "edited"),
    }
    results = grade(homework, write_class(tmp_path / "class", sources))
    full = results["ada"]["max_score"]
    assert [(results[s]["status"], results[s]["score"]) for s in ("ada", "lms4021")] == [
        ("graded", full)
    ] * 2
    assert results[copier]["status"] == results["edited"]["status"] == "review"
    assert results[copier]["score"] < results[copier]["score_as_stamped"] == full


def test_with_a_roster_the_row_decides(homework, tmp_path):
    rows = "".join(
        f"{name},{name}@uni.example,0{n}\n" for n, name in enumerate(["ada", "bo", "cy"], 71)
    )
    (homework / "roster.csv").write_text("login,email,student number\n" + rows)
    edit(homework, "# roster =", "roster =")
    sources = {
        "71": stamped(homework, "ada@uni.example"),
        "bo": stamped(homework, "ada"),
        "cy": stamped(homework, "stranger"),
        "visitor": solution(homework, "visitor"),
    }
    results = grade(homework, write_class(tmp_path / "class", sources))
    assert results["ada"]["score"] == results["ada"]["max_score"]
    assert [r["status"] for r in results.values()] == ["graded", "review", "review", "review"]
    assert results["bo"]["score_as_stamped"] == results["bo"]["max_score"]


def test_huge_settings_are_refused(homework, capsys):
    edit(homework, "forbid = []", "#" * 10**6)
    said = complaint(capsys, "solution", homework, "--student", "ada")
    assert "assignment.toml: the settings may be 1 MB at most" in said


def test_the_ready_homeworks_cover_the_catalogue():
    offered = {
        task
        for name, homework in HOMEWORKS.items()
        for task in [*homework.tasks, *(task for pool in homework.pools for task in pool.tasks)]
        if name != "starter"
    }
    assert offered == set(exercises.NAMES)
    assert len(exercises.FUNCTIONS) == 37


def test_pools_and_data_questions(tmp_path):
    folder = new(tmp_path / "hw", "--homework", "fitting")
    assignment = load(folder)
    variants = [assignment.variant_of(f"s{number}") for number in range(200)]
    assert len({tuple(variant.tasks) for variant in variants}) == 6
    assert len({sum(map(assignment.points, variant.tasks)) for variant in variants}) == 1

    def answering(student, expression):
        head, _, answer = solution(folder, student).rpartition("best_degree = ")
        return f"{head}best_degree = {expression(int(answer))}\n"

    sources = {
        "ada": answering("ada", float),
        "bo": answering("bo", lambda degree: 3 if degree == 2 else 2),
        "cy": answering("cy", lambda degree: [degree, degree % 3 + 1, 5]),
        "di": answering("di", lambda degree: f"len('x' * {degree})"),
    }
    results = grade(folder, write_class(tmp_path / "class", sources))
    assert results["ada"]["score"] == results["ada"]["max_score"]
    statuses = [result["tasks"]["best_degree"]["status"] for result in results.values()]
    assert statuses == ["passed", "failed", "error", "missing"]


def test_list_shows_every_task_and_one_in_full():
    assert set(exercises.NAMES) <= set(fitgrade("list").stdout.split())
    page = fitgrade("list", "ols").stdout
    assert all(words in page for words in ["the intercept first", "# returns", "no_intercept"])


def test_a_lone_file_with_the_issued_name_belongs_to_its_stamp(homework, tmp_path):
    work = write_class(tmp_path / "downloads", {"hw (1)": stamped(homework, "ada")})
    (result,) = grade(homework, work / "hw (1).py").values()
    assert (result["student"], result["score"]) == ("ada", result["max_score"])
    assert list(grade(homework, work / "hw (1).py", "--student", "007")) == ["007"]
