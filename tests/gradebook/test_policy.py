from datetime import datetime, timedelta, timezone

import pytest

from fitgrade.autograder.assignment.policy import Lateness
from fitgrade.autograder.assignment.settings import read_settings
from fitgrade.autograder.errors import UserError

DUE = datetime(2030, 1, 31, 12, tzinfo=timezone.utc)
NOON = "due = 2030-01-31T12:00:00Z\n"
SECOND, DAY = timedelta(seconds=1), timedelta(days=1)


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "a.toml").write_text(f'format = 1\nsalt = "s"\n[policy]\n{text}')
        return read_settings(tmp_path / "a.toml").policy.for_roster(None)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "due = 2030-01-31T13:00:00+01:00",
        'due = "2030-01-31T12:00:00Z"',
        'due = 2030-01-31 07:00:00\ntimezone = "America/New_York"',
        'due = "2030-01-31 13:00"\ntimezone = "Europe/Berlin"',
    ],
)
def test_spellings_of_one_time(read, text):
    assert read(text).due == DUE


def test_a_bare_date_lasts_to_the_end_of_the_day(read):
    policy = read('due = 2030-01-31\ntimezone = "Asia/Tokyo"')
    midnight = datetime(2030, 1, 31, 15, tzinfo=timezone.utc)
    assert not policy.is_closed(midnight - SECOND / 2)
    assert policy.is_closed(midnight)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("due = 2030-01-31T12:00:00", "no time zone. Add a line such as policy.timezone"),
        ("due = 2030-01-31", "no time zone"),
        ('due = "01/02/2030"', "like 2030-01-31"),
        ("due = 9999-12-31T23:00:00Z", "like 2030-01-31"),
        ('due = 2030-01-31\ntimezone = "Europe/Berln"', "Did you mean 'Europe/Berlin'"),
        (NOON + "late_penalty = 10", "Did you mean 'late_percent_per_day'"),
        (NOON + 'count = "latest"', "Did you mean 'last'"),
        (NOON + "late_percent_per_day = 0.1", "in percent"),
        (NOON + "last_accepted = 2030-01-01", "before `due`"),
        (NOON + "extensions.ada = 3", "policy.extensions.ada"),
        ("late_percent_per_day = 10", "needs a `due`"),
    ],
)
def test_a_bad_policy_names_its_cause(read, text, message):
    with pytest.raises(UserError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("delay", "expected"),
    [
        (600 * SECOND, Lateness()),
        (601 * SECOND, Lateness(1, 0.25)),
        (DAY, Lateness(1, 0.25)),
        (DAY + SECOND, Lateness(2, 0.5)),
        (4 * DAY + SECOND, Lateness(5, 1.0, accepted=False)),
    ],
)
def test_each_day_begun_costs_its_share(read, delay, expected):
    policy = read(NOON + "grace_minutes = 10\nlate_percent_per_day = 25")
    assert policy.lateness(DUE + delay) == expected


def test_the_end_of_summer_time_adds_no_late_day(read):
    policy = read('due = 2030-10-26\ntimezone = "Europe/Berlin"\nlate_percent_per_day = 10')
    assert policy.lateness(datetime(2030, 10, 27, 22, 30, tzinfo=timezone.utc)).days == 1
    assert policy.lateness(datetime(2030, 10, 28, 0, 1)).days == 2  # local time, from an LMS


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("", 0),
        ("grace_minutes = 720", 0.5),
        ("late_percent_per_day = 30", 4),
        ("late_percent_per_day = 10\nlast_accepted = 2030-02-02T12:00:00", 2),
        ("extensions.Ada.King = 2030-02-07T12:00:00", 7),
        ("extensions.Ada.King = 2030-02-07T12:00:00\nlate_percent_per_day = 50", 9),
        ("extensions.Ada.King = 2030-02-07T12:00:00\nlast_accepted = 2030-02-02", 7),
        ("extensions.Ada.King = 2030-01-01", 0),
    ],
)
def test_it_closes_when_the_last_student_can_no_longer_hand_in(read, text, days):
    policy, close = read(NOON + text), DUE + days * DAY
    for moment, is_open in (close, True), (close + SECOND, False):
        assert policy.is_closed(moment) != is_open
        assert policy.lateness(moment, ["ada.king"]).accepted == is_open


def test_an_extension_must_name_a_student_on_the_roster(course):
    course.create(f"policy.{NOON}policy.extensions.adda = 2030-02-07", roster="ada\nbob\n")
    assert "Did you mean 'ada'" in course.run("gradebook", expect=2).err
