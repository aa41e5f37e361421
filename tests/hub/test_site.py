"""A hub and its doors as real daemons, on Mosquitto."""

import base64
import os
import signal
import subprocess

import pytest

from accessd.admin import audit
from accessd.core.events import EventType
from accessd.dashboard.rendering import TEMPLATES
from accessd.dashboard.sessions import Caller
from accessd.dashboard.watch import Glance
from accessd.store import faces, state
from tests.office import Outsider, people_of, shows
from tests.support import ORL, eventually, face, orl_album, outcomes, write_frames
from tests.web import Dashboard, add_operators

PASSPHRASE = "four random little words\n"


def backed_up(site, name):
    (words := site.folder / "words").write_text(PASSPHRASE)
    site.cli("backup", file := site.folder.parent / name, "--passphrase-file", words)
    return file, "--passphrase-file", words


def ids(events, door):
    return [event["id"] for event in events if event["door"] == door]


def test_someone_enrolled_once_enters_at_three_doors_until_revoked_and_the_broker_sees_no_secret(
    office,
):
    outsider, hub = Outsider(office.broker), office.hub
    doors = office.open("front", "back", "lab")
    hub.enrol("s5")
    pin = hub.pin("s5")
    hub.cli("people", "card", "s5", "0012345678")
    hub.cli("groups", "set", "default", "--doors", "front,back,lab")
    office.settle()
    frames = write_frames(office.folder / "frames", [face("s5")] * 12)
    for door in doors:
        assert outcomes(door.json("replay", frames)) == [("granted", "s5", "recognised")]
        assert shows(door, "pin", pin) == ("s5", "pin")
        assert shows(door, "card", "0012345678") == ("s5", "card")
    hub.cli("groups", "set", "default", "--doors", "front,back")
    office.settle()
    found = {each["door"]: each["reason"] for each in hub.json("check", "s5")}
    assert found == {"front": None, "back": None, "lab": "wrong_door"}
    assert shows(doors[2], "pin", pin) == ("s5", "wrong_door")
    hub.cli("people", "revoke", "s5")
    eventually(lambda: not any(door["lacks_revocations"] for door in office.listed().values()))
    assert [shows(door, "pin", pin) for door in doors] == [("s5", "revoked")] * 3
    office.settle()
    assert outcomes(hub.json("events", "--door", "back", "--person", "s5")) == outcomes(
        doors[1].events()
    )

    with hub.desk() as desk:
        (stored, *_), secret = faces.of_person(desk.db, desk.person("s5").key), desk.db.secret
        secrets = [stored.crop[700:730], faces.templates(desk.db, stored.key)["sface"][:30]]
        secrets += [text.encode() for text in (pin, "12345678", secret.of_pin(pin))]
    seen = b"".join(payload for _, payload, _ in outsider.heard)
    assert outsider.on("accessd/hub/people") and b'"person": "s5"' in seen
    for each in secrets:
        for form in (bytes, base64.b64encode, base64.urlsafe_b64encode, lambda b: b.hex().encode()):
            assert form(each) not in seen

    hub.cli("people", "erase", "s5", "--yes")
    office.settle()
    for site in (hub, *doors):
        eventually(lambda site=site: secrets[1] not in site.state_bytes(), "the traces to go")
        assert site.json("audit", "verify")[0]["whole"]
        assert not any(event["person"] for event in site.events())


def test_no_event_is_lost_or_doubled_when_the_broker_the_hub_and_the_door_are_killed(office):
    hub, (door,) = office.hub, office.open("front")

    def kill_the_broker():
        office.broker.process.kill()
        office.broker.stop()

    for number, (kill, revive) in enumerate(
        [
            (kill_the_broker, office.broker.start),
            (lambda: office.stop(hub, signal.SIGKILL), lambda: office.start(hub)),
        ]
    ):
        kill()
        hub.cli("people", "add", f"p{number}")
        for _ in range(10):
            door.cli("simulate", "card", "1234")
        revive()
    office.stop(door, signal.SIGKILL)
    assert hub.json("people", "revoke", "p0")[0]["doors_lacking"] == ["front"]
    assert office.listed()["front"]["lacks_revocations"] == 1
    assert "front" in hub.cli("door", "lockdown", status=1).stderr
    assert "lacks a revocation" in hub.cli("doctor", "site", status=1).stdout
    office.start(door).wait_for("system.interrupted")
    office.settle()
    door.cli("clock", "--confirm")
    eventually(lambda: {site.json("doctor", "site")[0]["result"] for site in (hub, door)} == {"ok"})
    assert not door.status()["lockdown"]
    office.stop(door)
    logged = ids(door.events(), "front")
    logged = logged[logged.index(door.events("site.joined")[0]["id"]) :]
    eventually(lambda: ids(hub.events(), "front")[-len(logged) :] == logged)
    assert len(hub.events("access.denied")) == 20 and people_of(door) == people_of(hub)


def test_door_becomes_a_site_with_its_faces_pins_and_log_and_is_then_read_only(office):
    hub, front, back = office.hub, office.door("front"), office.door("back")
    front.enrol("s1")
    pin = front.pin("s1")
    back.cli("people", "add", "local", "--pin")
    before = [event["id"] for event in front.events()]
    hub.cli("restore", *backed_up(front, "front.backup"))
    for site in (hub, front, back):
        office.start(site)
    hub.wait_for("system.started")
    assert "--replace" in office.pair(back, status=1).stderr
    office.pair(back, "--replace")
    office.pair(front)
    office.settle()
    assert people_of(front) == people_of(back) == people_of(hub) and list(back.people()) == ["s1"]
    assert shows(front, "pin", pin) == shows(back, "pin", pin) == ("s1", "pin")
    assert back.json("identify", ORL["s1"][5])[0]["person"] == "s1"
    office.settle()
    assert ids(hub.events(), "front")[: len(before)] == before
    assert hub.events("site.founded")[0]["whole"]
    keys = set()
    for site in (hub, front, back):
        with site.desk() as desk:
            assert not audit.verify(desk.db).findings
            keys.add(desk.db.secret.key)
    assert len(keys) == 3

    (sheet := back.folder / "staff.csv").write_text("id,name\nnew,New\n")
    for words in (
        ["people", "add", "new"],
        ["people", "revoke", "s1"],
        ["people", "pin", "s1"],
        ["people", "withdraw", "s1"],
        ["people", "erase", "s1", "--yes"],
        ["people", "import", sheet],
        ["enroll", "s2", ORL["s2"][0], "--consent", "form"],
        ["groups", "set", "lab", "--hours", "always"],
        ["restore", *backed_up(back, "back.backup")],
    ):
        assert "hub's" in back.cli(*words, status=1).stderr
    assert people_of(back) == people_of(hub)
    back.cli("unpair", "--yes")
    back.cli("people", "add", "new")
    assert shows(back, "pin", pin) == ("s1", "pin")


def test_pairing_is_refused_by_name_for_another_engine_a_stale_backup_or_a_wrong_code(office):
    hub, front, old = office.hub, office.door("front"), office.door("old")
    front.cli("people", "add", "anna")
    hub.cli("restore", *backed_up(front, "front.backup"))
    front.cli("people", "revoke", "anna")
    office.start(hub).wait_for("system.started")
    assert "changed since the backup" in office.pair(front, status=1).stderr
    old.set(recognition={"engine": "eigenfaces"})
    refusal = office.pair(old, status=1).stderr
    assert "door old has the engine eigenfaces and the site has onnx" in refusal
    code = office.code(front)
    assert "mistyped" in front.cli("pair", code[:-1], status=1).stderr
    assert not any(door["paired"] for door in office.listed().values())
    front.cli("pair", *code.lower().split("-"), "--replace")
    office.start(front)
    office.settle()
    with hub.desk() as desk:
        assert desk.db.run("SELECT id FROM doors WHERE invitation IS NOT NULL") == [("old",)]


def test_restored_hub_gets_back_the_events_and_revocations_that_its_backup_lacks(office):
    hub, (door,) = office.hub, office.open("front")
    pins = {who: hub.json("people", "add", who, "--pin")[0]["new_pin"] for who in ("anna", "ben")}
    hub.cli("people", "add", "gone")
    office.settle()
    backup = backed_up(hub, "hub.backup")
    hub.cli("people", "erase", "gone", "--yes")
    office.pair(office.start(late := office.door("late")))
    late.wait_for("system.started")
    eventually(lambda: shows(late, "card", 1234))
    hub.cli("people", "revoke", "anna")
    hub.cli("people", "add", "later")
    office.settle()
    assert shows(door, "pin", pins["anna"]) == ("anna", "revoked")
    office.settle()
    office.stop(hub)
    for name in ("accessd.db", "secret.key"):
        (hub.state / name).unlink()
    assert "hub's backup" in office.door("spare").cli("restore", *backup, status=1).stderr
    hub.cli("restore", *backup)
    # With revisions that the door has seen before.
    hub.cli("people", "revoke", "ben")
    office.start(hub)
    eventually(lambda: "later" not in door.people())
    office.pair(late)
    office.settle()
    assert "gone" not in door.people()
    authors = {event["person"]: event["by"] for event in hub.events("person.revoked")}
    assert authors["gone"].endswith("which had erased them")
    hub.cli("people", "erase", "gone", "--yes")
    office.settle()
    assert people_of(door) == people_of(hub)
    assert [shows(door, "pin", pin)[1] for pin in pins.values()] == ["revoked"] * 2
    assert outcomes(hub.events())[0] == ("denied", "anna", "revoked")
    assert ids(hub.events("access."), "late") == ids(late.events("access."), "late") != []


def test_code_works_once_also_after_a_restart_and_an_empty_hub_replaces_a_doors_people(office):
    hub, door, twin = office.hub, office.door("front"), office.door("twin")
    outsider = Outsider(office.broker)
    door.cli("people", "add", "stray")
    twin.set(door={"id": "front"})
    office.start(hub).wait_for("system.started")
    door.cli("pair", code := office.code(door), "--replace")
    office.stop(hub)
    office.start(hub)
    assert "--again" in hub.cli("doors", "add", "front", status=1).stderr
    assert "has been used" in twin.cli("pair", code, status=1).stderr
    answers = len(outsider.on("accessd/front/welcome"))
    outsider.send("accessd/front/join", outsider.on("accessd/front/join")[0])
    eventually(lambda: len(outsider.on("accessd/front/welcome")) > answers)
    office.start(door)
    eventually(lambda: not door.people())
    assert len(hub.events("site.door_paired")) == 1


def test_odd_entries_stop_no_report_and_one_from_an_earlier_run_is_logged(office):
    outsider, hub, (door,) = Outsider(office.broker), office.hub, office.open("front")
    old = outsider.on("accessd/front/report")[-1]
    office.stop(door)
    with door.desk() as desk, desk.db.transaction():
        desk.record(EventType.CLOCK_CONFIRMED, None, {"by": "j\udcf6rg"})
        damaged = desk.record(EventType.CLOCK_CONFIRMED, None)
        desk.db.run("UPDATE events SET time = '0001-01-01T00:00+01:00' WHERE id = ?", damaged.id)
    office.start(door)
    hub.wait_for("clock.confirmed")
    assert len(hub.events("clock.confirmed")) == 1
    outsider.send("accessd/front/report", old)
    hub.wait_for("message.refused")
    assert [event["reason"] for event in hub.events("message.refused")] == ["replayed"]


def test_printed_acl_lets_the_site_work_and_keeps_a_door_to_its_own_topics(office):
    hub, door, broker = office.hub, office.door("front"), office.broker
    code = hub.json("doors", "add", "front", "--user", "pi one")[0]["code"]
    (acl := office.folder / "acl").write_text(
        hub.cli("doors", "acl", "--home-assistant", "ha").stdout
    )
    (users := office.folder / "users").touch()
    for site, user in ((hub, "hub"), (door, "pi one"), (None, "ha")):
        subprocess.run(["mosquitto_passwd", "-b", users, user, "sesame"], check=True)
        if site:
            site.set(mqtt={"username": user, "password": "sesame"})
    broker.stop()
    broker.start(f"password_file {users}", f"acl_file {acl}")
    found = broker.listen("homeassistant/#", lambda client: client.username_pw_set("ha", "sesame"))
    for site in (hub, door):
        office.start(site).wait_for("system.started")
    door.cli("pair", code)
    hub.cli("people", "add", "anna")
    office.settle()
    assert hub.json("door", "unlock", "--door", "FRONT")[0]["saved"] and list(door.people()) == [
        "anna"
    ]
    assert eventually(lambda: found) and door.status()["broker_problem"] is None
    other = office.door("back")
    other.set(mqtt={"username": "pi one", "password": "sesame"})
    assert "refused accessd/back/join" in office.pair(other, status=1).stderr


def test_dashboard_shows_every_door_works_them_and_names_those_that_lack_a_revocation(office):
    hub, (front, back) = office.hub, office.open("front", "back")
    add_operators(hub, "admin")
    add_operators(front, "admin")
    hub.cli("people", "add", "anna", "--pin")
    office.settle()
    boards = [Dashboard(site).start() for site in (hub, front)]
    try:
        at_hub, at_door = (board.client("admin") for board in boards)
        assert at_hub.get("/healthz").json()["ok"]
        assert at_hub.post("/api/doors/all/unlock").status_code == 400
        assert at_hub.post("/api/doors/side/unlock").status_code == 404
        assert [d["lockdown"] for d in at_hub.post("/api/doors/all/lockdown").json()["doors"]] == [
            True
        ] * 2
        assert "lockdown" in at_hub.post("/api/doors/front/unlock").json()["detail"]
        assert not at_hub.post("/api/doors/front/release").json()["lockdown"]
        assert back.status()["lockdown"] and front.events("command.release")[0]["by"].startswith(
            "admin"
        )
        assert "may enter front now" in at_hub.get("/people/anna").text

        os.kill(office.daemons[back].process.pid, signal.SIGSTOP)
        at_hub.put("/api/people/anna/status", json={"status": "revoked"})
        eventually(lambda: "yet to reach the door back." in at_hub.get("/live").json()["notices"])
        assert "Not yet in force at the door back." in at_hub.get("/people/anna").text
        assert "Lacks 1 revocation" in at_hub.get("/live?feed=true").json()["doors"]
        os.kill(office.daemons[back].process.pid, signal.SIGCONT)
        eventually(lambda: "yet to reach" not in at_hub.get("/live").json()["notices"])

        assert at_door.put("/api/people/anna/status", json={"status": "active"}).status_code == 409
        assert "Reinstate" not in at_door.get("/people/anna").text
        office.stop(hub)
        eventually(lambda: "hub is not running" in at_hub.get("/live?feed=true").json()["notices"])
        for page in ("/", "/people", "/groups", "/history", "/traffic", "/settings", "/add-person"):
            assert at_hub.get(page).status_code == 200
    finally:
        office.daemons[back].process.send_signal(signal.SIGCONT)
        for board in boards:
            board.stop()


def test_eigenfaces_trained_at_the_hub_reach_the_doors(office):
    hub, door = office.hub, office.door("front")
    for site in (hub, door):
        site.set(recognition={"engine": "eigenfaces"})
    for subject in list(ORL)[:8]:
        hub.cli("enroll", subject, *ORL[subject][:1], "--consent", "form", status=None)
    office.start(hub).wait_for("system.started")
    office.pair(door)
    assert "hub has sent no" in office.start(door).wait_for("alarm.camera")["message"]
    office.settle()
    hub.cli("train", "eigenfaces", orl_album(office.folder / "album", list(ORL)[20:32], 4))
    office.settle()
    photos = [ORL[subject][0] for subject in hub.people()]
    assert people_of(door) == people_of(hub) and people_of(door)[1]
    assert door.json("identify", *photos) == hub.json("identify", *photos)
    door.wait_for("camera.ready")


@pytest.mark.parametrize(
    ("where", "words", "message"),
    [
        ("hub", ["run"], "accessd hub"),
        ("door", ["hub"], "--hub"),
        ("door", ["doors", "add", "back"], "door's settings"),
        ("hub", ["doors", "add", "a/#"], "no door's ID"),
        ("hub", ["doors", "add", "Hub"], "Change its door.id"),
        ("hub", ["doors", "remove", "side"], "No door has the ID side"),
        ("hub", ["pair", "code"], "at the door"),
        ("door", ["unpair", "--yes"], "not a paired door"),
    ],
)
def test_command_at_the_wrong_machine_says_so(office, where, words, message):
    site = office.hub if where == "hub" else office.door("front")
    assert message in site.cli(*words, status=1).stderr


def test_hub_and_door_cannot_share_a_database(office):
    hub, door = office.hub, office.door("front")
    for site in (hub, door):
        site.cli("people", "add", "anna")
    hub_state = str(hub.state)
    hub.set(state_dir=str(door.state))
    door.set(state_dir=hub_state)
    assert "is a door's" in hub.cli("people", "list", status=1).stderr
    assert "is a hub's" in door.cli("people", "list", status=1).stderr
    hub.set(hardware={"driver": "gpio"})
    assert "works no door" in hub.cli("people", "list", status=1).stderr


def test_alarms_at_many_doors_share_one_notice():
    door = {"online": True, "lockdown": False, "lacks_revocations": 0}
    doors = [door | {"door": f"d{n}", "unacknowledged": ["alarm.fire"]} for n in range(20)]
    doors[9]["unacknowledged"].append("alarm.forced")
    values = {"glance": Glance(doors, 1), "caller": Caller(), "settings": {"is_hub": True}}
    page = TEMPLATES.get_template("notices.html").render(values)
    assert page.count("data-loud") == 1
    assert "d7 and 12 more." in page and "forced open</strong> at d9." in page


def test_check_and_doctor_say_when_a_door_does_not_follow_the_hub(office):
    hub, (door,) = office.hub, office.open("front")
    hub.cli("people", "add", "anna", "--pin")
    office.settle()
    office.stop(door)
    door.set(mqtt={"host": None})
    office.start(door).wait_for("system.started", 2)
    door.set(mqtt={"host": "127.0.0.1"})
    assert "reload" in office.pair(door).stderr
    assert "hears of no revocation" in door.cli("doctor", "site", status=1).stdout
    hub.cli("people", "revoke", "anna")
    (finding,) = hub.json("check", "anna")
    assert not finding["in_force"] and finding["explanation"].startswith("NOT YET")


def test_hub_knows_a_doors_untrusted_clock_under_which_a_past_first_day_still_admits(office):
    hub, door = office.hub, office.door("front")
    door.set(calendar={"trust": []})
    with door.desk() as desk, desk.db.transaction():
        state.save(desk.db, state.Purged(desk.now().wall))
    office.start(hub).cli("clock", "--confirm")
    office.pair(office.start(door))
    terms = {"hired": ("--from", "2020-03-01"), "visitor": ("--until", "2099-01-01")}
    pins = [hub.json("people", "add", who, *terms[who], "--pin")[0]["new_pin"] for who in terms]
    office.settle()
    assert [shows(door, "pin", pin)[1] for pin in pins] == ["pin", "clock_untrusted"]
    assert hub.json("check", "visitor")[0]["reason"] == "clock_untrusted"
    assert "does not trust its clock" in hub.cli("doctor", "site").stdout
