"""Chromium, with the tool in a frame of an LMS on another site."""

import json
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright
from web.driving import stamp_in, until
from web.simulated_lms import INSTRUCTOR, Click

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on PATH")
expect.set_options(timeout=30_000)

KEEPS_COOKIE = """(extra) => {
    try { document.cookie = "tried=1; SameSite=None; Secure" + extra; } catch { return false; }
    return document.cookie.includes("tried");
}"""


@contextmanager
def browser(profile, preferences, **options):
    """A tab. In the end, no page may have had an error or broken its own security policy."""
    (profile / "Default").mkdir()
    (profile / "Default/Preferences").write_text(json.dumps({"profile": preferences}))
    errors = []
    with sync_playwright() as playwright:
        context = playwright.chromium.launch_persistent_context(
            profile, executable_path=CHROMIUM, **options
        )
        context.on("weberror", lambda error: errors.append(error.error))
        context.on("console", lambda m: "Security Policy" in m.text and errors.append(m.text))
        yield context.pages[0]
        context.close()
    assert errors == []


def open_link(tab, lms, click):
    tab.goto(lms.course_url(click))
    return tab.frame("tool")


def button(frame, name):
    return frame.get_by_role("button", name=name)


def hand_in(frame, source):
    frame.set_input_files(
        "#work", {"name": "hw.py", "mimeType": "text/plain", "buffer": source.encode()}
    )
    button(frame, "Hand in").press("Enter")


def download(tab, frame):
    with tab.expect_download() as waiting:
        button(frame, "Download").click()
    return waiting.value.path().read_bytes()


def test_from_deep_link_to_passback_with_third_party_cookies_blocked(site, course, tmp_path):
    lms = site.lms
    with browser(tmp_path, {"cookie_controls_mode": 1}) as tab:
        addresses = []
        tab.on("request", lambda r: addresses.append(r.url + r.headers.get("referer", "")))
        frame = open_link(tab, lms, Click("prof", course, INSTRUCTOR, picking=True))
        button(frame, "Add hw").click()
        expect(frame.get_by_text("The link is added.")).to_be_visible()
        item = lms.picked[-1]
        assert item["lineItem"]["scoreMaximum"] == 6

        frame = open_link(tab, lms, Click("ada", course, **item["custom"]))
        button(frame, "Statement").click()
        expect(frame.locator("#ols")).to_be_visible()
        assert not frame.evaluate(KEEPS_COOKIE, "")
        button(frame, "Back").click()
        right = site.solve(stamp_in(download(tab, frame)))
        hand_in(frame, right + "\ndef mse(*arguments):\n    raise ValueError('<i>oops</i>')\n")
        expect(frame.locator(".task.error")).to_contain_text("<i>oops</i>")
        until(lambda: lms.grade("ada", course) == 4)
        hand_in(frame, right)
        expect(frame.locator("#grade")).to_have_text("6 of 6")
        until(lambda: lms.grade("ada", course) == 6)
        session = frame.locator("#session input").input_value()
        assert not any(session in each for each in [*addresses, site.server.log.read_text()])

        frame = open_link(tab, lms, Click("prof", course, INSTRUCTOR))
        button(frame, "Class report").click()
        expect(frame.locator("article")).to_contain_text("ols")
        button(frame, "Back").click()
        frame.get_by_role("button", name="ada", exact=True).click()
        frame.locator("[name=score]").fill("5")
        frame.get_by_label("Reason").fill("As agreed")
        frame.get_by_label("Reason").press("Enter")
        expect(frame.locator("#grade")).to_have_text("5 of 6")
        until(lambda: lms.grade("ada", course) == 5)


def test_where_a_frame_may_keep_no_cookie_at_all(site, course, tmp_path):
    rule = {f"{site.server.url},{site.lms.url}": {"setting": 2}}
    with browser(tmp_path, {"content_settings": {"exceptions": {"cookies": rule}}}) as tab:
        frame = open_link(tab, site.lms, Click("ada", course, storage=True))
        expect(frame.locator("#grade")).to_have_text("None yet")
        assert not frame.evaluate(KEEPS_COOKIE, "; Partitioned")

        frame = open_link(tab, site.lms, Click("ada", course))
        with tab.expect_popup() as opening:
            button(frame, "Open in a new window").click()
        window = opening.value
        expect(window.locator("#grade")).to_have_text("None yet")
        window.reload()
        expect(window.locator("#grade")).to_have_text("None yet")


def test_on_a_phone_with_no_scripts(site, course, tmp_path):
    options = {"java_script_enabled": False, "viewport": {"width": 360, "height": 700}}
    with browser(tmp_path, {"cookie_controls_mode": 1}, **options) as tab:
        tab.goto(site.lms.login_url(Click("ada", course)))
        button(tab, "Go").click()
        hand_in(tab, site.solve(stamp_in(download(tab, tab))))
        until(lambda: site.lms.grade("ada", course) == 6)
        button(tab, "Attempt 1").click()
        expect(tab.locator("#grade")).to_have_text("6 of 6")
        assert tab.evaluate("document.documentElement.scrollWidth") <= 360
