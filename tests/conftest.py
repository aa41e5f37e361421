import os
import shutil
import signal
import subprocess
import sys

import pytest
import trustme
from hypothesis import settings

from accessd.vision import models
from accessd.vision.runtime import Runtime
from tests.office import Office
from tests.support import FAKES, MODELS, Daemon, FakePi, Mosquitto, Site

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

os.environ.pop("ACCESSD_CONFIG", None)
os.environ["HF_ENDPOINT"] = "http://127.0.0.1:9"  # no test may reach the real hub
# A shell starts a background job with Ctrl-C ignored, which the tested commands would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def runtime(tmp_path_factory):
    runtime = Runtime(MODELS, tmp_path_factory.mktemp("graphs"), threads=1)
    for model in models.ALL:
        if model in (models.YUNET, models.SFACE) or models.is_at_hand(model, MODELS):
            runtime.load(model)
    return runtime


@pytest.fixture
def site(tmp_path, runtime):
    site = Site(tmp_path / "site")
    for graph in runtime.cache_dir.glob("*.onnx"):
        shutil.copy(graph, site.state)
    return site


@pytest.fixture
def pi(tmp_path, monkeypatch):
    pi = FakePi(tmp_path / "pi")
    pi.show()
    monkeypatch.setenv("FAKE_PI", str(pi.folder))
    monkeypatch.setattr(sys, "path", [str(FAKES), *sys.path])
    return pi


@pytest.fixture
def broker(tmp_path):
    broker = Mosquitto(tmp_path)
    yield broker
    broker.stop()


@pytest.fixture
def office(tmp_path, broker, runtime):
    office = Office(tmp_path, broker.start(), runtime.cache_dir)
    yield office
    office.close()


@pytest.fixture
def secured(broker, tmp_path):
    """A broker that wants TLS, a client certificate and a password."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    trustme.CA().cert_pem.write_to_path(tmp_path / "other.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "id")
    subprocess.run(
        ["mosquitto_passwd", "-c", "-b", tmp_path / "users", "front", "sesame"], check=True
    )
    (tmp_path / "password").write_text("sesame\r\n")
    files = {"cafile": "ca.pem", "certfile": "id", "keyfile": "id", "password_file": "users"}
    broker.start("require_certificate true", *(f"{k} {tmp_path / v}" for k, v in files.items()))
    return {
        "tls": True,
        "ca_file": tmp_path / "ca.pem",
        "cert_file": tmp_path / "id",
        "username": "front",
        "password_file": tmp_path / "password",
    }


@pytest.fixture
def start(site, pi):
    """Starts the site's daemon on the fake Pi."""
    site.set(hardware=pi.hardware(), camera={"source": "picamera2"}, door={"unlock_s": 1})
    started = []

    def start(environment=None, **options):
        started.append(Daemon(site, pi.environment | (environment or {}), **options))
        return started[-1]

    yield start
    for daemon in started:
        if daemon.process.poll() is None:
            daemon.stop()
        assert "Traceback" not in daemon.log.read_text()
