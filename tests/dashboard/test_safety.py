import io
import os
import socket
import ssl
import subprocess
import time
import zipfile

import httpx2 as httpx
import jwt
import pytest

from accessd.core.events import EventType
from accessd.dashboard import sessions
from tests.support import ACCESSD, ORL, eventually
from tests.web import PASSWORD, Dashboard, add_operators


def sign_in(client, name="admin", password=PASSWORD, **options):
    return client.post("/api/session", json={"name": name, "password": password}, **options)


def test_nobody_signs_in_until_an_admin_is_made_on_the_command_line(site):
    web = Dashboard(site).start()
    try:
        assert "operators add" in web.client().get("/sign-in").text
        assert sign_in(web.client(), password="").status_code == 401
        add = [ACCESSD, "-c", site.config, "operators", "add", "Maria", "--role", "admin"]
        assert subprocess.run(add, input=b"short\n", check=False).returncode == 1
        subprocess.run(add, input=f"{PASSWORD}\r\n".encode(), check=True)
        cookie = sign_in(web.client(), "maria").headers["set-cookie"].lower()
    finally:
        web.stop()
    assert "httponly" in cookie and "samesite=strict" in cookie
    assert b"$argon2id$" in site.state_bytes() and PASSWORD.encode() not in site.state_bytes()


@pytest.mark.parametrize(
    "end", ["removed", "removed and added", "demoted", "signed out", "password"]
)
def test_session_ends(site, web, admin, end):
    stolen = web.client()
    stolen.cookies.update(admin.cookies)
    assert stolen.get("/api/people").status_code == 200
    if end.startswith("removed"):
        site.cli("operators", "remove", "admin")
        add_operators(site, *["admin"] * end.endswith("added"))
    elif end == "demoted":
        site.cli("operators", "set", "admin", "--role", "guard")
    elif end == "password":
        new = {"current": "not the password", "password": "some other long words"}
        assert admin.put("/api/session/password", json=new).status_code == 403
        admin.put("/api/session/password", json=new | {"current": PASSWORD})
    else:
        admin.delete("/api/session")
    assert stolen.get("/api/people").status_code == 401


def test_jwt_is_short_lived_renewed_while_in_use_and_cannot_be_forged(site, web, admin):
    claims = jwt.decode(admin.cookies[sessions.OPERATOR], options={"verify_signature": False})
    assert claims["exp"] - time.time() <= 15 * 60
    with site.desk() as desk:
        key = desk.db.secret.digest("sessions").hex()

    def answer(left_s, key=key, algorithm="HS256"):
        key = key and jwt.Key.load(key, algorithm)
        token = jwt.encode(claims | {"exp": int(time.time()) + left_s}, key, algorithm)
        return web.client().get("/api/people", headers={"Cookie": f"{sessions.OPERATOR}={token}"})

    assert sessions.OPERATOR in answer(60).cookies
    assert [
        each.status_code for each in (answer(-1), answer(60, bytes(32)), answer(60, None, "none"))
    ] == [401] * 3
    with site.desk() as desk:
        desk.db.run("UPDATE sessions SET ends_s = 0")
    assert answer(60).status_code == 401


def test_token_works_until_it_is_revoked_and_is_not_kept(site, web, admin):
    token = admin.post("/api/tokens", json={"name": "hr", "role": "hr"}).json()["token"]
    assert web.client(token=token).post("/api/people", json={"id": "anna"}).status_code == 201
    assert site.events("person.added")[0]["by"].startswith("hr via ")
    assert token.encode() not in site.state_bytes()
    admin.delete("/api/tokens/hr")
    assert web.client(token=token).get("/api/people").status_code == 401


def test_admin_cannot_remove_or_demote_themselves(admin):
    assert admin.delete("/api/operators/ADMIN").status_code == 400
    assert admin.patch("/api/operators/admin", json={"role": "viewer"}).status_code == 400


def test_another_sites_page_changes_nothing(site, web, admin):
    person = {"id": "mallory"}
    for headers in (
        {"X-CSRF-Token": ""},
        {"X-CSRF-Token": web.client("admin").headers["X-CSRF-Token"]},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        assert admin.post("/api/people", json=person, headers=headers).status_code == 403
    assert sign_in(web.client(), headers={"Origin": "https://example.org"}).status_code == 403
    assert admin.get("/api/people", headers={"Host": "example.org"}).status_code == 400
    assert not site.people()


def test_every_answer_has_the_strict_headers(admin):
    for path in ("/", "/api/people", "/nowhere", "/static/forms.js"):
        headers = admin.get(path).headers
        policy = headers["content-security-policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy
        assert headers["cache-control"] == ("no-cache" if "static" in path else "no-store")


@pytest.mark.parametrize(
    "wanted", ["//example.org", "/\\example.org", "https://example.org", "/\t/a"]
)
def test_sign_in_leads_nowhere_else(web, wanted):
    assert 'data-then="/"' in web.client().get("/sign-in", params={"next": wanted}).text


def test_guessing_is_paused_by_name_and_by_address_and_what_was_typed_is_not_logged(site, web):
    client = web.client()
    assert [sign_in(client, password="guess").status_code for _ in range(6)] == [401] * 5 + [429]
    assert sign_in(client, "ADMIN").status_code == 429
    statuses = [
        sign_in(client, f"secret-{n}", headers={"X-Forwarded-For": f"192.0.2.{n}"}).status_code
        for n in range(16)
    ]
    assert statuses == [401] * 15 + [429]
    assert len(site.events("signin.refused")) == 20 and b"secret-" not in site.state_bytes()


def test_face_signs_in_only_with_that_persons_own_pin_and_shows_only_their_data(site, web):
    site.enrol("s5", "s6")
    own, other, client = site.pin("s5"), site.pin("s6"), web.client()

    def status(subject, pin):
        photo = {"photo": ORL[subject][5].read_bytes()}
        return client.post("/api/me/session", files=photo, data={"pin": pin}).status_code

    assert [status("s5", other), status("s26", own), status("s5", "")] == [401, 401, 422]
    assert status("s5", own) == 200 and client.get("/api/me").json()["id"] == "s5"
    site.cli("people", "suspend", "s5")
    assert (client.get("/api/me").status_code, status("s5", own)) == (401, 401)
    assert [status("s6", "1") for _ in range(4)] == [401] * 4
    assert [status("s6", other), status("s26", other)] == [429, 429]


def test_own_data_shows_no_duress_pin_but_an_admins_export_does(site, web, admin):
    site.enrol("s5")
    pin, client = site.pin("s5"), web.client()
    site.pin("s5", "--duress")
    with site.desk() as desk, desk.db.transaction():
        desk.record(EventType.ALARM_DURESS, desk.person("s5"))
    client.post("/api/me/session", files={"photo": ORL["s5"][5].read_bytes()}, data={"pin": pin})

    def mentions(answer):
        archive = zipfile.ZipFile(io.BytesIO(answer.content))
        return [archive.read(name).count(b"duress") for name in ("person.json", "events.csv")]

    assert mentions(admin.get("/api/people/s5/export")) == [1, 2]
    assert mentions(client.get("/api/me/export")) == [0, 0]
    assert "duress" not in client.get("/api/me").raise_for_status().text


def test_large_requests_are_refused_unread(web, admin):
    def status(client, path, length):
        headers = {
            "Host": "localhost",
            "Content-Length": length,
            "Content-Type": "multipart/form-data; boundary=x",
        }
        headers |= {"Cookie": "; ".join(map("=".join, client.cookies.items())), **client.headers}
        with socket.create_connection(("127.0.0.1", web.port), 30) as connection:
            lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
            connection.sendall(f"POST {path} HTTP/1.1\r\n{lines}\r\n".encode())
            return int(connection.recv(12)[-3:])

    assert status(web.client(), "/api/imports", 50_000_000) == 401
    assert status(web.client(), "/api/me/session", 3_000_000) == 413
    assert status(admin, "/api/photos/check", 101_000_000) == 413
    assert admin.post("/api/people", content=iter([b" " * 70_000])).status_code == 413


def test_it_serves_the_network_only_with_a_certificate(site):
    site.set(dashboard={"listen": "0.0.0.0"})
    command = [ACCESSD, "-c", site.config, "dashboard"]
    assert (
        b"in the clear"
        in subprocess.run(command, capture_output=True, timeout=60, check=False).stderr
    )
    site.set(dashboard={"listen": "127.0.0.1"})
    add_operators(site, "admin")
    file = site.json("dashboard", "certificate")[0]["file"]
    assert os.stat(file).st_mode & 0o007 == 0
    web = Dashboard(site).start()
    try:
        trust = ssl.create_default_context(cafile=file)
        client = httpx.Client(
            base_url=f"https://127.0.0.1:{web.port}", verify=trust, trust_env=False
        )
        assert "; secure" in sign_in(client).headers["set-cookie"].lower()
    finally:
        web.stop()


def test_by_default_it_is_on_loopback_and_a_taken_port_is_explained(site, web):
    assert f"http://127.0.0.1:{web.port}/" in web.said
    command = [ACCESSD, "-c", site.config, "dashboard", "--port", str(web.port)]
    assert (
        b"another --port"
        in subprocess.run(command, capture_output=True, timeout=60, check=False).stderr
    )


def test_behind_a_proxy_it_believes_the_proxy_and_wants_https(site):
    site.set(dashboard={"tls_proxy": "127.0.0.1", "hosts": "Door.example.org"})
    add_operators(site, "admin")
    web = Dashboard(site).start()
    headers = {"Host": "door.example.org", "X-Forwarded-For": "192.0.2.7"}
    try:
        assert sign_in(web.client(), headers=headers).status_code == 400
        answer = sign_in(web.client(), headers=headers | {"X-Forwarded-Proto": "https"})
    finally:
        web.stop()
    assert "; secure" in answer.headers["set-cookie"].lower()
    assert site.events("signin.accepted")[0]["address"] == "192.0.2.7"


def test_wall_screen_comes_back_after_its_jwt_has_run_out(site, web):
    add_operators(site, "viewer")
    claims = jwt.decode(
        web.client("viewer").cookies[sessions.OPERATOR], options={"verify_signature": False}
    )
    with site.desk() as desk:
        old = jwt.encode(claims | {"exp": 1}, sessions._key(desk.db), "HS256")
    answer = web.client().get("/api/doors", headers={"Cookie": f"{sessions.OPERATOR}={old}"})
    assert "Max-Age" in answer.headers["set-cookie"]


def test_import_stops_when_its_token_is_revoked(site, web):
    client = web.client(token=site.json("tokens", "add", "hr", "--role", "hr")[0]["token"])
    sheet = "id,name\n" + "".join(f"{n},A\n" for n in range(9000))
    batch = client.post("/api/imports", files={"sheet": sheet}).json()["id"]
    client.post(f"/api/imports/{batch}/run", json={})
    site.wait_for("person.added")
    site.cli("tokens", "remove", "hr")
    admin = web.client("admin")
    eventually(lambda: admin.post("/api/imports", files={"sheet": "x"}).is_success)
    assert [each["type"] for each in site.events()[::-1]].index("account.removed") <= 2
