"""A door as a Home Assistant device."""

from typing import Any

from accessd.config.settings import Settings
from accessd.core.events import EventType
from accessd.messaging import topics

# Each with its name and its device class.
ALARMS = {
    EventType.ALARM_FORCED: ("Forced open", "safety"),
    EventType.ALARM_HELD_OPEN: ("Held open", "problem"),
    EventType.ALARM_TAMPER: ("Tamper", "tamper"),
    EventType.ALARM_FIRE: ("Fire", "safety"),
    EventType.ALARM_DURESS: ("Duress", "safety"),
    EventType.ALARM_CAMERA: ("Camera", "problem"),
}
ACCESS_TYPES = {EventType.ACCESS_GRANTED: "granted", EventType.ACCESS_DENIED: "denied"}


def device(settings: Settings) -> dict[str, Any]:
    """Each component names its own topics: those at the top would be inherited by all."""
    door, hardware = settings.door.id, settings.hardware
    state = topics.of(door, topics.STATE)

    def sensor(name: str, device_class: str | None, is_on: str) -> dict[str, Any]:
        return {
            "platform": "binary_sensor",
            "name": name,
            **({"device_class": device_class} if device_class else {}),
            "state_topic": state,
            "value_template": f"{{{{ 'ON' if {is_on} else 'OFF' }}}}",
        }

    components: dict[str, dict[str, Any]] = {
        "lock": {
            "platform": "lock",
            "name": None,  # the device's
            "state_topic": state,
            "value_template": "{{ value_json.lock | upper }}",
            "command_topic": topics.of(door, topics.SET),
        },
        "access": {
            "platform": "event",
            "name": "Access",
            "state_topic": topics.of(door, topics.ACCESS),
            "event_types": list(ACCESS_TYPES.values()),
        },
        "lockdown": sensor("Lockdown", None, "value_json.lockdown"),
    }
    if hardware.contact or hardware.simulated:
        components["contact"] = sensor("Door", "door", "value_json.contact == 'open'")
    for kind, (name, device_class) in ALARMS.items():
        is_on = f"'{kind}' in value_json.alarms"
        components[kind.removeprefix("alarm.")] = sensor(name, device_class, is_on)
    others = f"value_json.alarms | reject('in', {[str(kind) for kind in ALARMS]}) | list"
    components["other_alarm"] = sensor("Other alarm", "problem", others)
    return {
        "device": {"identifiers": [f"accessd_{door}"], "name": door, "model": "accessd"},
        "origin": {"name": "accessd"},
        "availability_topic": topics.of(door, topics.AVAILABILITY),
        "components": {
            key: component | {"unique_id": f"accessd_{door}.{key}"}
            for key, component in components.items()
        },
    }
