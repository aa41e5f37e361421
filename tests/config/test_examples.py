import re

import pytest

from accessd.config.loading import load
from tests.support import ROOT

EXAMPLES = {"strike": "strike", "maglock": "maglock", "usb-camera": "strike", "accessd": "strike"}


def test_every_example_is_tried():
    assert {file.stem for file in (ROOT / "config").iterdir()} == {*EXAMPLES, "hub"}


def test_hubs_example_keeps_clear_of_a_door_on_the_same_machine():
    hub, door = (load(ROOT / "config" / f"{name}.yaml") for name in ("hub", "accessd"))
    assert (
        hub.is_hub and hub.state_dir != door.state_dir and hub.dashboard.port != door.dashboard.port
    )


@pytest.mark.parametrize(("name", "lock"), EXAMPLES.items())
def test_example_is_safe_and_on_the_pins_that_the_wiring_guide_gives(site, name, lock):
    file = ROOT / "config" / f"{name}.yaml"
    settings = load(file)
    assert settings.hardware.lock == lock
    assert all("handle is free" in warning for warning in settings.warnings())
    assert str(settings.state_dir) == "/var/lib/accessd"
    guide = (ROOT / "docs" / "wiring.md").read_text()
    for part, pin in settings.hardware.pins():
        assert re.search(rf"\| `{part}` \| {pin} \|", guide)
    site.config.write_text(file.read_text().replace("/var/lib/accessd", "state"))
    assert "power-on" not in site.cli("doctor", "relay", status=None).output
