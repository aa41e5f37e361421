import re
import tempfile
from datetime import date, timedelta
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from accessd.config.fields import Section
from accessd.config.loading import load
from accessd.config.settings import Settings
from accessd.core.errors import AccessdError
from tests.support import ROOT

MINIMAL = (
    "door:\n  id: front\nstate_dir: state\ncamera:\n  source: 0\nhardware:\n  driver: simulated\n"
)
EXAMPLE = (ROOT / "config" / "accessd.yaml").read_text()


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "accessd.yaml").write_bytes(text.encode(encoding))
        return load(tmp_path / "accessd.yaml")

    return read


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("id: front", "id: front\n  unlock: 3", r"door\.unlock: unknown.*Did you mean unlock_s"),
        ("door:", "Door:", "Door: unknown.*Did you mean door"),
        ("state_dir", "liveness: no\nstate_dir", "Did you mean liveness under recognition"),
        ("id: front", "id: front\n  unlock_s: 600", r"door\.unlock_s: .* less than or equal to 60"),
        ("id: front", "id: front\n  unlock_s: nan", r"door\.unlock_s"),
        ("id: front", "id: a/#", r"door\.id: use up to"),
        ("id: front", "id: front\n  id: back", "line 3: id is given twice"),
        ("  id: front", "\tid: front", "line 2"),
        ("door:\n  id: front", "door: front", "door: must be a section; its keys are id"),
        ("state_dir: state", "", "state_dir: is missing"),
        ("source: 0", "source: admin:secret@cam/live", "with rtsp://"),
        ("source: 0", "source:0", "space after each colon"),
        ("source: 0", "source: [0]", r"camera\.source"),
        ("simulated", "gpio", "lock: strike"),
        ("simulated", "gpio\n  lock: strike", "add `relay"),
        ("simulated", "gpio\n  lock: strike\n  relay: {pin: 17}", r"relay\.active: is missing"),
        ("simulated", "simulated\n  light: {pin: 4}\n  buzzer: {pin: 4}", "share pin 4"),
        ("door:", "recognition: {stranger_rate: 10000}\ndoor:", r"recognition\.stranger_rate"),
        ("door:", "recognition: {zone: {left: 0.6, right: 0.4}}\ndoor:", "left must be less"),
        ("door:", "mqtt: {host: 'mqtt://broker:1883'}\ndoor:", r"mqtt\.host: give only"),
        ("door:", "mqtt: {host: broker, ca_file: ca.pem, tls: no}\ndoor:", "`tls: false`"),
        ("door:", "mqtt: {username: door}\ndoor:", "add `host`"),
        ("id: front", "id: front\n  free_entry_hours: Mon-Fri 9-5", "free_entry_hours: .*two ways"),
        ("id: front", "id: front\n  one_credential_hours: Mon", "needs `mode: face_and_pin`"),
        ("door:", "calendar: {time_zone: new york}\ndoor:", "as in America/New_York"),
        ("door:", "calendar: {time_zone: EST}\ndoor:", "by its city"),
        ("door:", "calendar: {time_zone: ../../etc/passwd}\ndoor:", "by its city"),
        ("door:", "calendar: {holidays: Narnia}\ndoor:", "ISO code"),
        ("door:", "calendar: {holidays: GB-XX}\ndoor:", "choose from GB-ENG"),
        ("door:", "calendar: {holidays: UK}\ndoor:", "choose from UK-ENG"),
        ("door:", "calendar: {holidays: bank}\ndoor:", "ISO code"),
        ("door:", "calendar: {holidays: no}\ndoor:", "Norway"),
        ("door:", "calendar: {time_zone: Etc/GMT+1}\ndoor:", "as in Europe/London"),
        ("door:", "calendar: {closed_days: [01/02/2027]}\ndoor:", "closed_days: .*year-month-day"),
        ("simulated", "simulated\n  keypad: {rows: [1, 2], columns: [3]}", "4 rows"),
        ("simulated", "simulated\n  keypad: {rows: 1 2 3 4, columns: 4 5 6}", "share pin 4"),
        ("simulated", "simulated\n  usb_keypad: a\n  usb_reader: a", "must differ"),
    ],
)
def test_wrong_setting_is_refused_with_its_key_and_the_fix(read, old, new, message):
    with pytest.raises(AccessdError, match=message):
        read(MINIMAL.replace(old, new))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_file_saved_on_windows_reads_the_same(read, encoding):
    assert read(MINIMAL.replace("\n", "\r\n"), encoding) == read(MINIMAL)


@pytest.mark.parametrize("text", ["010", "no", "1e3", "12_000"])
def test_text_that_looks_like_a_number_stays_text(read, text):
    mqtt = f"mqtt:\n  host: broker\n  username: door\n  password: {text}\n"
    settings = read(MINIMAL.replace("front", text) + mqtt)
    assert settings.door.id == settings.mqtt.password.get_secret_value() == text


def test_list_reads_the_same_with_brackets_dashes_or_commas(read):
    forms = (
        "[2027-12-24, 2027-12-31]",
        "2027-12-24, 2027-12-31",
        "\n  - 2027-12-24\n  - 2027-12-31",
    )
    one, *others = (read(f"{MINIMAL}calendar:\n  closed_days: {form}\n") for form in forms)
    assert len(one.calendar.closed_days) == 2 and others == [one, one]


def test_holidays_are_the_regions_own_and_the_offices_closed_days(read):
    text = "calendar:\n  holidays: gb-sct\n  closed_days: 2031-12-24\n"
    holidays = read(MINIMAL + text).rules().calendar.holidays
    assert {date(2031, 1, 2), date(2031, 12, 24), date(2031, 12, 25)} <= {
        day for day in (date(2031, 1, 1) + timedelta(n) for n in range(365)) if day in holidays
    }
    assert date(2031, 8, 25) not in holidays  # England's summer holiday


def test_section_with_everything_commented_out_is_no_error(read):
    assert read(MINIMAL + "mqtt:\n  # host: broker\n") == read(MINIMAL)


def test_error_does_not_quote_a_password(read):
    with pytest.raises(AccessdError) as error:
        read(MINIMAL + "mqtt:\n  password: hunter2: x\n")
    assert "hunter2" not in str(error.value)


def test_paths_are_relative_to_the_file(read, tmp_path):
    settings = read(MINIMAL.replace("source: 0", "source: clips/a.mp4"))
    assert settings.state_dir == tmp_path / "state"
    assert settings.camera.source == str(tmp_path / "clips" / "a.mp4")
    assert settings.camera.is_recording


@given(st.integers(0, len(MINIMAL)), st.text(":-[]{}&*!|>'\"#%?<\n\t a0\0é", max_size=8))
def test_any_slip_of_the_keyboard_gives_settings_or_a_message(at, typed):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "accessd.yaml")
        file.write_text(MINIMAL[:at] + typed + MINIMAL[at:], "utf-8")
        try:
            assert isinstance(load(file), Settings)
        except AccessdError as error:
            assert str(file) in str(error)


def test_example_names_every_setting():
    def keys(section):
        return {*section.model_fields, *(k for sub in section.__subclasses__() for k in keys(sub))}

    assert keys(Section) == set(re.findall(r"(?m)^ *(?:#\??)? *(\w+):(?: |$)", EXAMPLE))


def test_example_shows_the_true_defaults(read):
    assert read(re.sub(r"(?m)^( *)#(?=\w| {2}\w+:)", r"\1", EXAMPLE)) == read(EXAMPLE)


@pytest.mark.parametrize(
    ("given", "uses_tls", "port"),
    [
        ({"host": "broker.example.org"}, True, 8883),
        ({"host": "127.example.org", "port": 9000}, True, 9000),
        ({"host": "localhost", "ca_file": "/ca.pem"}, True, 8883),
        ({"host": "localhost"}, False, 1883),
        ({"host": "192.0.2.1", "port": 1883}, False, 1883),
        ({"host": "192.0.2.1", "tls": False}, False, 1883),
    ],
)
def test_broker_elsewhere_gets_tls_unless_the_admin_says_otherwise(site, given, uses_tls, port):
    site.set(mqtt=given)
    mqtt = load(site.config).mqtt
    assert (mqtt.uses_tls, mqtt.broker_port) == (uses_tls, port)
    assert ("in the clear" in str(load(site.config).warnings())) is (given["host"] == "192.0.2.1")
