from datetime import UTC, datetime, timedelta

from hypothesis import given
from hypothesis import strategies as st

from accessd.core.attempts import Limit
from accessd.core.controller import Controller, Moment
from accessd.core.door import RECORD_WAIT_S
from accessd.core.events import EventType, Reason
from accessd.core.people import Person, Status
from accessd.core.policy import Evidence, Mode

UNLOCK_S = 3
NOON = datetime(2027, 1, 4, 12, tzinfo=UTC)
ANNA, LEAVER = Person(1, "anna", "Anna", Status.ACTIVE), Person(2, "lee", "Lee", Status.REVOKED)


def door():
    controller = Controller(
        "front", UNLOCK_S, Mode.ANY, Limit(tries=3, pause_s=30), Moment(0, NOON)
    )
    controller.update_people([ANNA, LEAVER])
    return controller


def seen(person_key, at_s=0):
    return Evidence(Reason.RECOGNISED, person_key, rate_holds=True, seen_s=at_s)


def types(events):
    return [event.type for event in events]


def test_relay_waits_for_the_unlock_to_be_on_disk():
    controller = door()
    controller.note(EventType.SYSTEM_STARTED)
    earlier = controller.take_events()
    controller.saw(seen(ANNA.key))
    controller.stored(earlier)
    assert not controller.unlocked
    controller.stored(controller.take_events())
    assert controller.unlocked


def test_slow_disk_opens_the_door_anyway_and_raises_an_alarm_until_it_catches_up():
    controller = door()
    controller.saw(seen(ANNA.key))
    unlock = controller.take_events()
    controller.advance(Moment(RECORD_WAIT_S, NOON))
    assert controller.unlocked
    controller.stored(unlock)
    assert types(controller.take_events()) == ["alarm.storage", "alarm.cleared"]


def test_controller_held_up_past_the_whole_unlock_does_not_open_late():
    controller = door()
    controller.saw(seen(ANNA.key))
    controller.advance(Moment(60, NOON))
    controller.stored(controller.take_events())
    assert not controller.unlocked


def test_second_person_gets_the_full_time():
    controller = door()
    controller.exit_pressed()
    controller.stored(controller.take_events())
    controller.advance(Moment(2, NOON))
    controller.saw(seen(ANNA.key, 2))
    assert types(controller.take_events()) == ["access.granted"]
    assert controller.deadline_s == 2 + UNLOCK_S


def test_lasting_fault_is_logged_once():
    controller = door()
    for _ in range(3):
        controller.raise_alarm(EventType.ALARM_CAMERA, Reason.CAMERA_FAILED, "unplugged")
    assert types(controller.take_events()) == ["alarm.camera"]


def test_failures_in_a_row_pause_faces_but_not_the_exit_button():
    controller = door()
    for _ in range(3):
        controller.saw(Evidence(Reason.UNKNOWN_FACE, score=0.2, failed_try=True))
    assert types(controller.take_events())[-2:] == ["access.denied", "alarm.attempts"]
    controller.advance(Moment(29, NOON))
    controller.saw(Evidence(Reason.RECOGNISED, ANNA.key, 0.9, 0.9, 0.5, True, seen_s=29))
    (denial,) = controller.take_events()
    assert (denial.reason, denial.person, denial.detail) == ("paused", None, {})
    controller.exit_pressed()
    assert "door.unlocked" in types(controller.take_events())
    controller.advance(Moment(30, NOON))
    controller.saw(seen(ANNA.key, 30))
    assert types(controller.take_events())[-2:] == ["alarm.cleared", "access.granted"]


def test_a_grant_ends_the_row_and_a_face_that_was_never_judged_is_no_try():
    controller, stranger = door(), Evidence(Reason.UNKNOWN_FACE, failed_try=True)
    for evidence in [
        stranger,
        stranger,
        seen(ANNA.key),
        *[Evidence(Reason.TOO_DARK)] * 9,
        stranger,
    ]:
        controller.saw(evidence)
    assert not controller.alarms


steps = st.lists(
    st.tuples(
        st.one_of(st.floats(0, 0.4), st.floats(0, 5)),
        st.integers(-(10**8), 10**8),
        st.sampled_from(["anna", "leaver", "stranger", "nobody_known", "exit", "disk", "wait"]),
    ),
    max_size=40,
)


@given(steps)
def test_door_is_open_only_just_after_a_logged_cause_whatever_the_wall_clock_does(steps):
    controller, now_s, cause_s = door(), 0.0, -1e9
    logged, unwritten = [], []
    happenings = {
        "anna": lambda: controller.saw(seen(ANNA.key, now_s)),
        "leaver": lambda: controller.saw(seen(LEAVER.key, now_s)),
        "nobody_known": lambda: controller.saw(seen(99, now_s)),
        "stranger": lambda: controller.saw(Evidence(Reason.UNKNOWN_FACE, seen_s=now_s)),
        "exit": controller.exit_pressed,
        "disk": lambda: (controller.stored(unwritten), unwritten.clear()),
        "wait": lambda: None,
    }
    for pause_s, wall_jump_s, what in steps:
        now_s += pause_s
        controller.advance(Moment(now_s, NOON + timedelta(seconds=wall_jump_s)))
        happenings[what]()
        events = controller.take_events()
        logged += events
        unwritten += events
        caused = bool({"access.granted", "exit.requested"} & set(types(events)))
        assert caused == (what in ("anna", "exit"))
        cause_s = now_s if caused else cause_s
        if controller.unlocked:
            assert now_s < controller.deadline_s <= cause_s + RECORD_WAIT_S + UNLOCK_S + 1e-9
            assert "door.unlocked" not in types(unwritten) or controller.alarms
    controller.stop(Moment(now_s, NOON))
    assert not controller.unlocked
    moves = [kind for kind in types(logged + controller.take_events()) if kind.startswith("door.")]
    assert moves == ["door.unlocked", "door.locked"] * (len(moves) // 2)
    assert all(event.reason for event in logged if event.type == "access.denied")
