"""A running dashboard, and a browser for it."""

import shutil
import signal
import subprocess

import httpx2 as httpx

from accessd.admin import accounts
from accessd.core.roles import Role
from tests.support import ACCESSD, PATIENCE_S, free_port

PASSWORD = "four random little words"
# Without these, Chromium calls its makers.
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


def add_operators(site, *roles):
    """Each is named after their role."""
    with site.desk() as desk:
        for role in roles:
            accounts.add_operator(desk, role, Role(role), PASSWORD)


def launch(playwright, *arguments):
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    return playwright.chromium.launch(executable_path=program, args=[*QUIET, *arguments])


def sign_in(page, address, name="admin", password=PASSWORD):
    page.goto(address)
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(password)
    page.keyboard.press("Enter")
    page.get_by_role("navigation", name="Pages").first.wait_for()
    page.wait_for_load_state()


class Dashboard:
    """The installed command, in a process of its own."""

    def __init__(self, site):
        self.site, self.port, self.process = site, free_port(), None
        self.address, self.log = f"http://127.0.0.1:{self.port}", site.folder / "dashboard.log"

    def start(self):
        command = [ACCESSD, "-c", self.site.config, "dashboard", "--port", str(self.port)]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True)
        self.said = self.process.stdout.readline()
        assert self.said, self.log.read_text()
        return self

    def stop(self, how=signal.SIGTERM):
        if self.process:
            self.process.send_signal(how)
            self.process.communicate()
            assert "Traceback" not in self.log.read_text(), self.log.read_text()

    def client(self, operator=None, token=None):
        client = httpx.Client(base_url=self.address, timeout=PATIENCE_S, trust_env=False)
        if token:
            client.headers["Authorization"] = f"Bearer {token}"
        if operator:
            answer = client.post("/api/session", json={"name": operator, "password": PASSWORD})
            client.headers["X-CSRF-Token"] = answer.json()["csrf_token"]
        return client
