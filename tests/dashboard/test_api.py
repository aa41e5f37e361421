from datetime import UTC, datetime, timedelta
from urllib.parse import quote

import pytest

from accessd.core.events import Event, EventType, Reason
from accessd.dashboard import words
from accessd.store import log
from tests.support import ORL, eventually, face


def photos(subject, *numbers):
    return [("photos", (f"{n}.pgm", ORL[subject][n].read_bytes())) for n in numbers]


def finished(client, answer):
    address = f"/api/jobs/{answer.json()['id']}"
    return eventually(lambda: (job := client.get(address).json())["finished"] and job)


@pytest.mark.parametrize("person_id", ["0012", "HR/7 %2F?#", "王伟"])
def test_hr_system_adds_changes_and_removes_someone(site, admin, person_id):
    one = f"/api/people/{quote(person_id, safe='')}"
    new = {
        "id": person_id,
        "name": "Anna",
        "valid_until": "2031-01-31",
        "card": "4711",
        "pin": True,
    }
    added = admin.post("/api/people", json=new).json()
    assert (added["credentials"], len(added["new_pin"])) == (["card", "pin"], 8)
    assert admin.post(f"{one}/faces", files=photos("s5", 0, 1), data={"consent": "form"}).is_success
    assert admin.get(f"{one}/faces/2").content.startswith(b"\xff\xd8")
    same = admin.patch(one, json={"name": "Anna Berg", "valid_until": added["valid_until"]}).json()
    assert (same["name"], same["valid_until"]) == ("Anna Berg", "2031-02-01T00:00:00")
    assert admin.patch(one, json={"valid_until": None}).json()["valid_until"] is None
    assert admin.get(one.removeprefix("/api")).status_code == 200
    admin.put(f"{one}/status", json={"status": "revoked"})
    assert site.json("identify", ORL["s5"][2])[0]["reason"] == "revoked"
    assert admin.delete(one).json()["faces"] == 2
    assert admin.get(one).status_code == 404 and b"Anna Berg" not in site.state_bytes()


def test_refusal_saves_nothing_and_names_its_cause(site, admin):
    for answer, cause in (
        (admin.post("/api/people", json={"id": "a", "card": "!"}), "card's number"),
        (admin.post("/api/people", json={"id": "a", "groups": ["x"]}), "The Groups page"),
        (admin.post("/api/people", json={"id": "a", "until": "2031-01-01"}), "until"),
        (
            admin.post(
                "/api/people",
                content='{"id": "\\ud800"}',
                headers={"Content-Type": "application/json"},
            ),
            "",
        ),
        (
            admin.post("/api/people/a/faces", files=photos("s5", 0), data={"consent": "no"}),
            "consent",
        ),
        (
            admin.post("/api/people/a/faces", files={"photos": b"x"}, data={"consent": "form"}),
            "damaged",
        ),
        (admin.post("/api/groups", json={"name": "x", "hours": "9-5"}), "hours"),
        (admin.post("/api/groups", json={"name": "Default", "hours": "never"}), "exists"),
        (admin.get("/api/events?from=soon"), "soon"),
    ):
        assert answer.is_client_error and cause in answer.json()["detail"]
    assert not site.people() and not site.events("group")


def test_search_ignores_case_and_accents_and_pages_miss_nobody(admin):
    for number, name in enumerate(("Zoë Müller", "Bo 100%", "zoe lind", "Al")):
        admin.post("/api/people", json={"id": f"E{number}", "name": name})
    admin.delete("/api/people/E3")

    def ids(**query):
        return [each["id"] for each in admin.get("/api/people", params=query).json()]

    assert (ids(q="ZOE"), ids(q="muller zo"), ids(q="%")) == (["E0", "E2"], ["E0"], ["E1"])
    assert ids(limit=2) + ids(after="E1") == ["E0", "E1", "E2"]
    assert "Zoë Müller (E0)" in admin.get("/history?person=zoe").text
    assert "events.csv?person=E2" in admin.get("/history?person=lind").text


def test_import_is_previewed_then_run_and_reads_no_file_of_the_servers(site, admin):
    own = ORL["s6"][0]
    rows = [
        "id,photo,consent",
        "a,photos\\0.pgm,yes",
        "b,,no",
        f"c,{own},yes",
        f"d,{'../' * 9}{own},yes",
    ]
    batch = (
        "/api/imports/" + admin.post("/api/imports", files={"sheet": "\n".join(rows)}).json()["id"]
    )
    assert admin.post(
        f"{batch}/photos", files=[("photos", ("../../0.pgm", ORL["s5"][0].read_bytes()))]
    ).is_success
    expected = ["enrolled", "no_consent", "needs_photo", "needs_photo"]
    for dry_run in (True, False):
        assert not site.people()
        job = finished(admin, admin.post(f"{batch}/run", json={"dry_run": dry_run, "pins": True}))
        assert [each["result"] for each in job["outcomes"]] == expected
        assert bool(job["outcomes"][1]["new_pin"]) is not dry_run and "accessd-import" not in str(
            job
        )
    assert admin.post(f"{batch}/run", json={}).status_code == 404


def test_search_by_photo_gives_ranked_leads_and_is_logged(site, admin):
    site.enrol("s5", "s6", "s10")
    found = admin.post("/api/searches", files={"photo": ORL["s6"][8].read_bytes()}).json()
    assert found["leads"][0]["id"] == "s6" and "not identifications" in found["caution"]
    assert found["threshold"] < found["door_threshold"]
    site.cli("people", "withdraw", "s6")
    after = admin.post("/api/searches", files={"photo": ORL["s6"][8].read_bytes()}).json()
    assert "s6" not in [lead["id"] for lead in after["leads"]]
    first, _ = site.events("search.made")
    assert first["person"] is None and first["by"].startswith("admin via ")


def test_traffic_counts_decisions_and_retries_and_history_pages_through_them(site, admin):
    site.enrol("s5", "s6")
    start = datetime.now(UTC) - timedelta(days=1)
    # Seconds, and who was admitted. Only the first grant follows a failure closely and directly.
    script = ((0, None), (9, "s5"), (12, "s6"), (50, None), (99, "s6"))
    with site.desk() as desk, desk.db.transaction():
        for at_s, who in script:
            what = (
                (EventType.ACCESS_GRANTED, desk.person(who))
                if who
                else (EventType.ACCESS_DENIED, None)
            )
            reason = Reason.RECOGNISED if who else Reason.BLURRED
            time = start + timedelta(seconds=at_s)
            log.append(desk.db, Event(time, "front", *what, reason, {"credentials": "face"}))
    traffic = admin.get("/api/traffic?days=7").json()
    assert sum(day["granted"] for day in traffic["days"].values()) == 3
    assert traffic["denials"] == {"blurred": 2}
    assert [(each["id"], each["retries"]) for each in traffic["retries"]] == [("s5", 1)]
    newest = admin.get("/api/events?type=access&from=2020-01-01&limit=3").json()
    older = admin.get(
        f"/api/events?type=access&from=2020-01-01&before={newest[-1]['entry']}"
    ).json()
    assert [each["person"] for each in newest + older] == [who for _, who in reversed(script)]


def test_every_reason_for_a_denial_is_explained():
    reasons = list(Reason)
    denials = reasons[reasons.index(Reason.UNKNOWN_FACE) : reasons.index(Reason.UNREADABLE)]
    assert set(denials) - set(words.DENIALS) == {
        Reason.NO_CREDENTIAL,
        Reason.NO_FACE,
    }  # never logged


def test_door_is_worked_watched_and_viewed_under_the_operators_name(site, pi, start, web, admin):
    assert web.client().get("/healthz").json() == {"ok": False, "database": True, "door": False}
    assert admin.post("/api/doors/front/unlock").status_code == 503
    start()
    site.wait_for("camera.ready")
    eventually(lambda: web.client().get("/healthz").status_code == 200)
    assert admin.post("/api/doors/back/unlock").status_code == 404
    assert admin.post("/api/doors/front/lockdown").json()["lockdown_by"].startswith("admin via ")
    assert "End lockdown" in admin.post("/api/doors/front/unlock").json()["detail"]
    assert pi.levels() == [0] and not site.events("command.status")
    pi.show(face("s5"))
    for _ in range(4):  # more than may look at once: each must give its place back
        eventually(lambda: looks(admin))
    assert site.wait_for("camera.viewed")["by"].startswith("admin via ")


def looks(client):
    with client.stream("GET", "/api/doors/front/camera") as answer:
        return answer.is_success and b"image/jpeg" in next(answer.iter_bytes())


def test_openapi_names_each_routes_permit(web):
    schema = web.client().get("/api/openapi.json").json()
    assert schema["paths"]["/api/people"]["post"]["x-permit"] == "manage_people"
    assert schema["components"]["securitySchemes"]["token"]["scheme"] == "bearer"


def test_page_that_is_ahead_of_the_shared_look_is_not_started_afresh(site, admin):
    for number in range(10):
        admin.get("/api/doors")
        admin.post("/api/people", json={"id": str(number)})
        news = admin.get(f"/live?feed=true&after={len(site.events())}").json()
        assert not news.get("fresh") and not news.get("events")
    assert admin.get("/live?feed=true&after=999").json()["fresh"]


def test_quiet_page_gets_the_new_days_counts_when_the_date_changes(site, admin):
    site.set(calendar={"time_zone": "Pacific/Pago_Pago"})
    today = datetime.now(site.settings.calendar.zone)
    with site.desk() as desk, desk.db.transaction():
        for hour in (0, 23):
            log.append(desk.db, Event(today.replace(hour=hour), "front", EventType.ACCESS_DENIED))
    first = admin.get("/live?feed=true").json()
    assert first["today"] == {"granted": 0, "denied": 2}
    # It is always another date there, and that day holds just one of the two.
    site.set(calendar={"time_zone": "Pacific/Kiritimati"})
    news = admin.get(f"/live?feed=true&seen={first['seen']}&after={first['after']}").json()
    assert (news["today"], news["events"]) == ({"granted": 0, "denied": 1}, "")


def test_group_for_the_doors_all_opens_every_door_as_it_does_from_the_command(site, admin):
    admin.post("/api/groups", json={"name": "lab", "hours": "always", "doors": "All"})
    admin.post("/api/people", json={"id": "anna", "groups": ["lab"], "pin": True})
    assert site.json("check", "anna")[0]["reason"] is None


def test_refusal_names_no_option_of_the_command_line(admin):
    admin.post("/api/people", json={"id": "anna"})
    detail = admin.post("/api/people/anna/pin", json={"duress": True}).json()["detail"]
    assert detail == "They have no usual PIN. Issue that first."


def test_new_hours_for_a_group_do_not_widen_its_doors(admin):
    admin.post("/api/groups", json={"name": "lab", "hours": "always", "doors": ["lab"]})
    assert admin.put("/api/groups/lab", json={"hours": "weekdays"}).json()["doors"] == ["lab"]
    assert not admin.put("/api/groups/lab", json={"hours": "never", "doors": None}).json()["doors"]
