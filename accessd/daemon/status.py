"""The door's state, for MQTT and for `door status`."""

import math

from accessd.config.settings import Settings
from accessd.core.controller import Controller
from accessd.core.lock import HOLDS
from accessd.core.supervision import Sensor
from accessd.daemon.reloading import Setup

CUT_OFF = "This door is paired but has no broker, so no revocation reaches it. Set mqtt.host."


def safeguards(settings: Settings) -> dict[str, str | float | bool]:
    return {
        "mode": settings.door.mode,
        "watch_only": settings.door.watch_only,
        "stranger_rate": settings.recognition.stranger_rate,
        "liveness": settings.recognition.liveness,
        "snapshots": settings.privacy.snapshots,
        "simulated": settings.hardware.simulated,
        "home_assistant_unlock": settings.mqtt.home_assistant_unlock,
    }


def state(controller: Controller, settings: Settings, rate_holds: bool | None) -> dict[str, object]:
    """It changes only when something happens."""
    journal, lock, alarms = controller.journal, controller.lock, controller.alarms
    contact = "open" if Sensor.CONTACT in controller.supervision.active else "closed"
    return {
        **safeguards(settings),
        "lock": "unlocked" if lock.unlocked else "locked",
        "hold": next((lease for lease in HOLDS if lease in lock.until_s), None),
        "contact": contact if settings.hardware.contact or settings.hardware.simulated else None,
        "lockdown": controller.admission.lockdown_by is not None,
        "mode": journal.rules.mode_at(journal.now),
        "clock_trusted": journal.now.trusted,
        "alarms": {kind: alarm.reason for kind, alarm in alarms.standing.items()},
        "unacknowledged": list(alarms.unacknowledged),
        "rate_holds": rate_holds,
    }


def details(controller: Controller, setup: Setup, refusal: str | None) -> dict[str, object]:
    settings, alarms = setup.settings, controller.alarms
    ongoing = {kind: alarm.message for kind, alarm in alarms.standing.items() if alarm.ongoing}
    now_s, until_s = controller.journal.now_s, controller.lock.until_s.values()
    return {
        "door": settings.door.id,
        "time": controller.journal.now.wall.isoformat(timespec="seconds"),
        "relocks_in_s": round(max(until_s) - now_s, 1) if until_s else None,
        "lockdown_by": controller.admission.lockdown_by,
        "pin_delay_s": max(math.ceil(controller.admission.guesses.resumes_s - now_s), 0),
        "waiting_for": controller.admission.waiting_for,
        "sounding": alarms.sounding,
        "ongoing": list(ongoing),
        "active": sorted(controller.supervision.active),
        "messages": ongoing,
        "has_broker": setup.courier is not None,
        "broker_problem": setup.courier and setup.courier.problem,
        "site_problem": CUT_OFF
        if setup.is_cut_off
        else setup.courier and setup.courier.site_problem,
        "settings_digest": settings.digest(),
        "warnings": settings.warnings() + ([refusal] if refusal else []),
    }
