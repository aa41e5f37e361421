"""In real Chromium, with the real door on the fake Pi."""

import csv
import io
import itertools
import re
import signal
import zipfile
from urllib.parse import quote

import cv2
import pytest
from playwright.sync_api import expect, sync_playwright

from accessd.core.events import EventType, Reason
from tests.support import ORL, PATIENCE_S, face, orl_album
from tests.web import add_operators, launch, sign_in

expect.set_options(timeout=PATIENCE_S * 1000)
# Counts the tones that are really played.
EARS = """
    const start = OscillatorNode.prototype.start;
    window.tones = 0;
    OscillatorNode.prototype.start = function (at) { window.tones++; start.call(this, at); };
"""


@pytest.fixture
def page(tmp_path):
    """Its webcam shows subject s5."""
    (webcam := tmp_path / "webcam.mjpeg").write_bytes(
        cv2.imencode(".jpg", face("s5", 1))[1].tobytes() * 3
    )
    fakes = ("ui-for-media-stream", "device-for-media-stream")
    arguments = [
        *(f"--use-fake-{each}" for each in fakes),
        f"--use-file-for-fake-video-capture={webcam}",
    ]
    with sync_playwright() as playwright:
        page, faults = launch(playwright, *arguments).new_page(), []
        page.set_default_timeout(PATIENCE_S * 1000)
        page.on("pageerror", faults.append)
        page.on(
            "console", lambda said: "Content Security" in said.text and faults.append(said.text)
        )
        page.add_init_script(EARS)
        yield page
    assert faults == []


@pytest.fixture
def door(site, pi, start):
    site.set(hardware=pi.everything())
    daemon = start()
    site.wait_for("camera.ready")
    return daemon


def press(page, name, *, confirm=False):
    page.wait_for_load_state()  # for its scripts
    page.get_by_role("button", name=name, exact=True).click()
    if confirm:
        page.get_by_role("dialog").get_by_role("button", name=name).click()


def test_guard_signs_in_sees_a_grant_and_acknowledges_a_forced_door(site, pi, door, web, page):
    add_operators(site, "guard")
    site.enrol("s5")
    page.goto(f"{web.address}/history?type=alarm")
    page.get_by_label("Name").fill("guard")
    page.get_by_label("Password").fill("wrong")
    press(page, "Sign in")
    expect(page.get_by_role("alert")).to_contain_text("wrong")
    sign_in(page, page.url, "guard")
    assert page.url.endswith("/history?type=alarm")
    page.get_by_role("link", name="Live").click()
    expect(page.locator(".state")).to_have_text("Locked")
    pi.show(face("s5"))
    expect(page.locator("#feed .granted")).to_contain_text(
        re.compile(r"Admitted.*s5.*threshold", re.S)
    )
    expect(page.locator("#granted")).to_have_text("1")
    site.wait_for("door.locked")
    page.get_by_role("heading", name="Live").click()
    assert page.evaluate("tones") == 0
    page.wait_for_timeout(2500)  # an opening just after the relock is no forced door
    pi.drive(pi.CONTACT, 1)
    site.wait_for("alarm.forced")
    pi.drive(pi.CONTACT, 0)
    expect(page.locator("#notices")).to_contain_text("Door forced open at front, now over")
    page.wait_for_function("() => tones > 4")
    press(page, "Acknowledge")
    expect(page.locator("#notices")).to_be_empty()
    assert site.wait_for("alarm.acknowledged")["by"].startswith("guard via ")
    press(page, "Unlock")
    page.keyboard.press("Escape")
    press(page, "Lockdown", confirm=True)
    expect(page.locator(".state")).to_have_text("Lockdown")
    assert not site.events("command.unlock")


def test_someone_enrolled_through_the_webcam_is_admitted_until_revoked(site, pi, door, web, page):
    sign_in(page, f"{web.address}/add-person")
    page.get_by_label("Name").fill("Anna Berg")
    page.get_by_label("ID", exact=True).fill("hr/17")
    press(page, "Add")
    page.get_by_label("How and when they consented").fill("signed form")
    press(page, "Use this webcam")
    press(page, "Take a picture")
    expect(page.locator("#shots")).to_contain_text("Good")
    press(page, "Enrol")
    expect(page.get_by_alt_text("Enrolled face 1")).to_be_visible()
    pi.show(face("s5", 2))
    assert site.wait_for("access.granted")["name"] == "Anna Berg"
    pi.show()
    press(page, "Revoke", confirm=True)
    expect(page.locator(".verdict")).to_contain_text("revoked")
    page.wait_for_timeout(1500)  # so that coming back is a new approach
    pi.show(face("s5", 2))
    assert site.wait_for("access.denied")["reason"] == "revoked"


def test_someone_is_enrolled_at_the_doors_camera(site, pi, door, web, page):
    site.cli("people", "add", "anna")
    sign_in(page, f"{web.address}/people/anna")
    page.get_by_label("How and when they consented").fill("signed form")
    press(page, "Use the door's camera")
    expect(page.locator("#prompt")).to_contain_text("Look straight")
    for index in itertools.islice(itertools.cycle(range(7)), 80):
        pi.show(face("s5", index))
        page.wait_for_timeout(500)
        if page.get_by_alt_text("Enrolled face 3").count():
            break
    assert site.people()["anna"]["faces"] >= 3


def test_visitor_gets_a_pin_and_a_change_leaves_the_other_terms_alone(site, web, page):
    site.cli("groups", "set", "lab", "--hours", "always")
    sign_in(page, f"{web.address}/add-person?visitor=true")
    page.get_by_label("Name").fill("Carl")
    press(page, "Add")
    expect(page.locator(".secret")).to_have_text(re.compile(r"^\d{8}$"))
    press(page, "Close")
    page.get_by_label("lab").check()
    ((person_id, before),) = site.people().items()
    site.cli("people", "set", person_id, "--name", "Changed meanwhile")
    page.get_by_label("Card number").fill("4711")
    press(page, "Save")
    expect(page.get_by_role("heading", name="Changed meanwhile")).to_be_visible()
    expect(page.get_by_label("Card number")).to_have_value("4711")
    expect(page.get_by_role("button", name="Save")).to_be_focused()
    assert site.people()[person_id] == before | {
        "name": "Changed meanwhile",
        "groups": ["default", "lab"],
    }


def test_spreadsheet_is_previewed_and_imported(site, web, page, tmp_path):
    album = orl_album(tmp_path / "photos", ["s6"], 2)
    (tmp_path / "staff.csv").write_text("id;photo;consent\n007;photos\\s6;yes\n8;;no\n")
    sign_in(page, f"{web.address}/import")
    page.set_input_files("#sheet", tmp_path / "staff.csv")
    page.set_input_files("#folder", album)
    press(page, "Preview")
    expect(page.locator("#counts")).to_contain_text("Enrolled: 1")
    assert not site.people()
    press(page, "Import")
    expect(page.locator("#results")).to_contain_text(re.compile(r"PIN \d{8}"))
    assert [each["faces"] for each in site.people().values()] == [2, 0]


def test_failed_request_is_not_shown_as_a_check_under_way_or_a_whole_import(site, web, page):
    site.cli("people", "add", "anna")
    sign_in(page, f"{web.address}/people/anna")
    page.route("**/api/photos/check", lambda route: route.abort())
    page.set_input_files("#files", ORL["s5"][0])
    expect(page.locator("#enrol .error")).to_contain_text("did not answer")
    assert page.locator("#shots li").count() == 0
    page.goto(f"{web.address}/import")
    sheet = {"name": "staff.csv", "mimeType": "text/csv", "buffer": b"id,name\n7,Bo\n"}
    page.set_input_files("#sheet", sheet)
    press(page, "Preview")
    expect(page.locator("#run")).to_be_enabled()
    row = {"row": 2, "id": "7", "result": "added", "refusals": []}
    stopped = {"finished": True, "error": "It failed.", "outcomes": [row], "messages": []}
    page.route("**/api/jobs/*", lambda route: route.fulfill(json=stopped))
    press(page, "Import")
    expect(page.locator("#results h2")).to_contain_text("Only these rows")


def test_staff_sign_in_by_face_download_their_data_and_withdraw(site, web, page):
    site.enrol("s5", "s6")
    pin, colleagues = site.pin("s5"), site.pin("s6")
    page.goto(f"{web.address}/me")
    page.get_by_label("Your PIN").fill(colleagues)
    press(page, "Sign in")
    expect(page.get_by_role("alert")).to_contain_text("do not go together")
    page.get_by_label("Your PIN").fill(pin)
    press(page, "Sign in")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert "faces/4.jpg" in zipfile.ZipFile(download.value.path()).namelist()
    press(page, "Withdraw consent", confirm=True)
    expect(page.locator("main")).to_contain_text("withdrawn")
    assert [each["credentials"] for each in site.people().values()] == [["pin"], ["face", "pin"]]
    page.goto(web.address)
    assert "/sign-in" in page.url


def test_stale_page_says_so_and_then_misses_no_event(site, pi, door, web, page):
    sign_in(page, web.address)
    expect(page.locator(".state")).to_have_text("Locked")
    for number, (harm, mend) in enumerate(
        (
            (lambda: web.stop(signal.SIGKILL), web.start),
            (
                lambda: web.process.send_signal(signal.SIGSTOP),
                lambda: web.process.send_signal(signal.SIGCONT),
            ),
        )
    ):
        harm()
        expect(page.locator("#stale")).to_be_visible()
        for person in range(35):  # more than a fresh page shows
            site.cli("people", "add", f"{number}-{person}")
        mend()
        expect(page.locator("#feed li").first).to_contain_text(f"{number}-34")
        expect(page.locator("#stale")).to_be_hidden()
    entries = page.locator("#feed li").evaluate_all("rows => rows.map(row => +row.dataset.entry)")
    assert entries == list(range(len(site.events()), 0, -1))
    pi.drive(pi.TAMPER, 1)
    expect(page.locator("#notices")).to_contain_text("Tampering")
    door.stop()
    expect(page.locator("#notices")).to_contain_text(re.compile("not answering.*Tampering", re.S))
    site.cli("operators", "remove", "admin")
    expect(page.locator("#stale")).to_contain_text("signed out")


def test_users_text_stays_text_on_every_page_and_in_every_export(site, web, page, tmp_path):
    text = "=1+1\" onfocus='x'><img src=x onerror=alert(1)>"
    site.cli("enroll", text, *ORL["s5"][:2], "--name", text, "--consent", text, "--notice", text)
    site.cli("groups", "set", text, "--hours", "always")
    site.cli("people", "set", text, "--groups", text)
    site.cli("tokens", "add", text, "--role", "hr")
    pin, person = site.pin(text), f"/people/{quote(text, safe='')}"
    csv.writer(sheet := io.StringIO()).writerows([["id", "name", text], [text, text, ""]])
    (tmp_path / "staff.csv").write_text(sheet.getvalue())

    with site.desk() as desk, desk.db.transaction():  # a retry, for the Traffic page to list
        shown = {"credentials": "face"}
        desk.record(EventType.ACCESS_DENIED, None, shown, Reason.BLURRED)
        desk.record(EventType.ACCESS_GRANTED, desk.person(text), shown, Reason.RECOGNISED)

    def stays_text():
        expect(page.locator("body")).to_contain_text(text)
        assert page.locator("img[src=x], [onerror], [onfocus]").count() == 0

    sign_in(page, web.address)
    event = f"/history/{site.events('person.enrolled')[0]['id']}"
    for path in (
        "/",
        "/history",
        "/traffic",
        event,
        f"/people?q={quote(text)}",
        "/groups",
        "/add-person",
        "/settings",
        f"{person}x",
        f"/history?type={quote(text)}",
        person,
    ):
        page.goto(web.address + path)
        stays_text()
    press(page, "Erase")
    expect(page.get_by_role("dialog")).to_contain_text(text)
    page.goto(f"{web.address}/investigate")
    page.set_input_files("[name=photo]", ORL["s5"][5])
    press(page, "Search")
    stays_text()
    press(page, "Explain")
    expect(page.locator("#explanation .outcome")).to_contain_text(text)
    expect(page.locator("#explanation .box")).to_have_css("fill", "none")
    stays_text()
    page.get_by_role("link", name="Map of the gallery").click()
    expect(page.locator(".map .disc").first).to_be_visible()
    stays_text()
    page.goto(f"{web.address}/import")
    page.set_input_files("#sheet", tmp_path / "staff.csv")
    press(page, "Preview")
    stays_text()
    page.goto(f"{web.address}/me")
    page.get_by_label("Your PIN").fill(pin)
    press(page, "Sign in")
    stays_text()
    client = web.client("admin")
    own = zipfile.ZipFile(io.BytesIO(client.get(f"/api{person}/export").content)).read("events.csv")
    for export in (client.get("/api/events.csv").content, own):
        cells = [cell for row in csv.reader(io.StringIO(export.decode())) for cell in row]
        assert any(text in cell for cell in cells) and not any(
            cell.startswith("=") for cell in cells
        )
    client.delete(f"/api{person}")
    page.goto(web.address + person)
    stays_text()


def test_error_does_not_answer_an_open_question(site, pi, door, web, page):
    sign_in(page, web.address)
    pi.drive(pi.TAMPER, 1)
    held = []
    page.route("**/acknowledge", lambda route, _: held.append(route))
    press(page, "Acknowledge")
    press(page, "Unlock")
    held[0].abort()
    page.wait_for_timeout(300)
    press(page, "Cancel")
    press(page, "Close")
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert not site.events("command.unlock")


def test_tab_reaches_every_control_and_no_page_is_wider_than_a_phone(site, door, web, page):
    site.enrol("s5")
    page.set_viewport_size({"width": 360, "height": 740})
    sign_in(page, web.address)
    page.add_init_script("addEventListener('focusin', ({target}) => target.reached = true)")
    controls = "a[href], button:enabled, input:not([type=hidden]), select, summary"
    for path in (
        "",
        "history",
        "traffic",
        "people",
        "people/s5",
        "add-person",
        "import",
        "groups",
        "investigate",
        "map",
        "settings",
    ):
        page.goto(f"{web.address}/{path}")
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        before = page.locator(controls).filter(visible=True).element_handles()
        for _ in range(len(before) + 12):  # a date has several stops
            page.keyboard.press("Tab")
        missed = "all => all.filter(e => !e.reached && e.checkVisibility()).map(e => e.outerHTML)"
        assert page.evaluate(missed, before) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
