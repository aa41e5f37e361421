"""Events, and the commands' error messages, in the words of someone with no terminal."""

import re
from typing import Literal

from accessd.core.events import Event, EventType, Reason

Tone = Literal["granted", "denied", "alarm", "plain"]
T, R = EventType, Reason

# A short name for each reason, and why it happens.
DENIALS = {
    R.UNKNOWN_FACE: ("Unknown face", "The face matched nobody who is enrolled."),
    R.UNKNOWN_CARD: ("Unknown card", "The card is nobody's, or has been voided."),
    R.WRONG_PIN: ("Wrong PIN", "The PIN is nobody's, or has been replaced."),
    R.NOT_LIVE: ("Picture of a face", "The face matched someone, but looked like a photo of them."),
    R.LOCKDOWN: ("Lockdown", "The door was in lockdown, and admitted nobody."),
    R.REVOKED: ("Revoked", "Their access has been revoked."),
    R.SUSPENDED: ("Suspended", "Their access is suspended."),
    R.WRONG_DOOR: ("Wrong door", "None of their groups opens this door."),
    R.CLOCK_UNTRUSTED: ("Clock in doubt", "Their rights depend on a clock that was not trusted."),
    R.NOT_YET_VALID: ("Not valid yet", "Their first day has not come."),
    R.EXPIRED: ("Expired", "Their last day has passed."),
    R.OUTSIDE_HOURS: ("Outside hours", "It was outside their groups' hours."),
    R.HOLIDAY: ("Holiday", "Their groups' hours do not cover holidays."),
    R.PIN_REQUIRED: ("No PIN followed", "The door also wanted a PIN, and none came."),
    R.CARD_REQUIRED: ("No card followed", "The door also wanted a card, and none came."),
    R.FACE_REQUIRED: ("No face followed", "The door also wanted their face, and did not see it."),
    R.MISMATCH: ("Two people's credentials", "The second credential was someone else's."),
    R.LOOK_ALIKE: ("Look-alike", "The face fits two people, so they must use a PIN or card."),
    R.PAUSED: ("Faces paused", "After several failures in a row, no face was being judged."),
    R.PIN_DELAYED: ("PINs paused", "After several wrong PINs, none was being taken."),
    R.LEFT_EARLY: ("Left early", "They left before the camera had seen enough."),
    R.TOO_LATE: ("Decided too late", "The door was too busy, and they might have gone by then."),
    R.TOO_SMALL: ("Too far away", "The face was too small to judge."),
    R.TURNED_AWAY: ("Turned away", "The face was turned away from the camera."),
    R.TOO_DARK: ("Too dark", "There was too little light on the face."),
    R.TOO_BRIGHT: ("Too bright", "The face was overexposed."),
    R.BLURRED: ("Blurred", "The face was moving, or out of focus."),
    R.UNCLEAR_FACE: ("Unclear face", "The face was partly hidden, or too unclear to judge."),
}
SHOWN = {"face": "face", "card": "card", "pin": "PIN", "duress_pin": "duress PIN"}
TITLES = {
    T.ACCESS_GRANTED: "Admitted",
    T.ACCESS_DENIED: "Denied",
    T.EXIT_REQUESTED: "Exit button pressed",
    T.DOOR_FREE_ENTRY: "Free entry began",
    T.COMMAND_STATUS: "Status read",
    T.COMMAND_UNLOCK: "Remote unlock",
    T.COMMAND_HOLD_OPEN: "Held unlocked",
    T.COMMAND_LOCKDOWN: "Lockdown began",
    T.COMMAND_LOCK: "Remote lock",
    T.COMMAND_RELEASE: "Back to normal",
    T.COMMAND_ACKNOWLEDGE: "Alarms silenced",
    T.ALARM_FORCED: "Door forced open",
    T.ALARM_HELD_OPEN: "Door held open",
    T.ALARM_TAMPER: "Tampering",
    T.ALARM_FIRE: "Fire alarm",
    T.ALARM_DURESS: "Duress PIN",
    T.ALARM_EXIT_STUCK: "Exit button stuck",
    T.ALARM_ATTEMPTS: "Repeated unknown faces",
    T.ALARM_WRONG_PINS: "Repeated wrong PINs",
    T.ALARM_CAMERA: "Camera fault",
    T.ALARM_READER: "Reader unplugged",
    T.ALARM_INPUT: "Input fault",
    T.ALARM_STORAGE: "Storage fault",
    T.ALARM_RIGHTS: "Rights unreadable",
    T.CAMERA_ENDED: "Recording ended",
    T.CLOCK_UNTRUSTED: "Clock not trusted",
    T.SYSTEM_STARTED: "Started",
    T.SYSTEM_STOPPED: "Stopped",
    T.SYSTEM_INTERRUPTED: "Door lost power or crashed",
    T.PERSON_ENROLLED: "Face enrolled",
    T.PERSON_CHANGED: "Rights changed",
    T.PERSON_EXPORTED: "Data exported",
    T.PERSON_UNBARRED: "Erased ID freed",
    T.SIGNIN_ACCEPTED: "Signed in",
    T.SIGNIN_REFUSED: "Sign-in refused",
    T.SEARCH_MADE: "Photo search",
    T.SITE_JOINED: "Paired with a hub",
    T.SITE_LEFT: "Unpaired",
    T.SITE_DOOR_INVITED: "Pairing code made",
    T.SITE_DOOR_PAIRED: "Door paired",
    T.SITE_DOOR_REFUSED: "Pairing refused",
    T.SITE_DOOR_REMOVED: "Door removed",
}
CAUSES = {
    R.RECOGNISED: "For a face",
    R.PIN: "For a PIN",
    R.CARD: "For a card",
    R.TWO_FACTORS: "For two credentials",
    R.COMMAND: "On a command",
    R.TIME_UP: "Its time was up",
    R.CLOSED: "It had closed",
    R.UNLOCKED: "While unlocked",
}
SYMBOLS = {
    T.ACCESS_GRANTED: "check",
    T.ACCESS_DENIED: "cross",
    T.DOOR_LOCKED: "locked",
    T.DOOR_UNLOCKED: "unlocked",
    "alarm": "alarm",
    "camera": "camera",
    "clock": "clock",
    "command": "shield",
    "message": "shield",
    "group": "groups",
    "search": "investigate",
    **dict.fromkeys(("door", "exit", "site"), "door"),
    **dict.fromkeys(("person", "face", "credential", "account", "signin"), "people"),
}
MARKS = {
    "watch_only": "The door only watches, so a face moves nothing.",
    "held_unlocked": "The door was unlocked for everyone at the time.",
    "untrusted_clock": "The time may be wrong.",
}
IN_THE_DASHBOARD = {
    "`accessd people reinstate`": "the button on that ID's page",
    "`accessd people revoke`": "Revoke, on their page",
    "`accessd people withdraw`": "Withdraw consent, on their page",
    "`accessd people list`": "The People page",
    "`accessd people set ID --groups`": "their page",
    "`accessd people set`": "their page",
    "`accessd people add`": "Add a person",
    "`accessd people card ID --remove`": "Void, on their page",
    "`accessd people card`": "their page",
    "`accessd enroll`": "their page",
    "`accessd groups set`": "The Groups page",
    "until `accessd door release`": "for now",
    "`accessd door release`": "End lockdown",
    "See `accessd clock`": "See Settings",
    "--look-alike": "the look-alike option",
    "--replace": "the option to replace them",
    ", without --duress": "",
    ", with --door": "",
    "--hours": "hours",
    "--dates dmy or --dates mdy": "the order of dates",
    ", or give --column id=HEADING": "",
    "--column": "the columns option",
    "--sheet": "the worksheet option",
    "--encoding": "encoding",
    '--consent "signed form, 4 January"': '"signed form, 4 January"',
}


def title(what: str) -> str:
    return TITLES.get(EventType(what)) or re.sub("[._]", " ", what).capitalize()


def reason_name(reason: str) -> str:
    known = DENIALS.get(Reason(reason)) if reason else None
    return known[0] if known else reason.replace("_", " ").capitalize()


def tone(event: Event) -> Tone:
    if event.type.startswith("access."):
        return "granted" if event.type is T.ACCESS_GRANTED else "denied"
    over = event.type in (T.ALARM_ACKNOWLEDGED, T.ALARM_CLEARED)
    return "alarm" if event.type.startswith("alarm.") and not over else "plain"


def symbol(what: str) -> str:
    return SYMBOLS.get(what) or SYMBOLS.get(what.partition(".")[0], "settings")


def explanation(event: Event) -> str:
    try:
        return _explanation(event)
    except (
        KeyError,
        ValueError,
        TypeError,
    ):  # one door's odd event must not take a hub's page away
        return ""


def _explanation(event: Event) -> str:
    detail, reason = event.detail, event.reason
    if event.type is T.ACCESS_GRANTED:
        shown = (SHOWN.get(each, each) for each in str(detail.get("credentials", "")).split("+"))
        sentences = [f"By {' and '.join(shown) or 'a credential'}."]
    elif event.type is T.ACCESS_DENIED and reason in DENIALS:
        sentences = [DENIALS[reason][1]]
    elif "message" in detail:
        sentences = [without_commands(str(detail["message"]))]
    elif "door_id" in detail:
        sentences = [f"The door {detail['door_id']}."]
    elif "alarm" in detail:
        sentences = [f"{title(str(detail['alarm']))}."]
    elif "credential" in detail:
        sentences = [f"Their {SHOWN[str(detail['credential'])]}."]
    elif "role" in detail:
        sentences = [f"The {detail['kind']} {detail['account']}, as {detail['role']}."]
        sentences += ["With a new password."] * bool(detail.get("password"))
    elif "address" in detail:
        sentences = [
            f"{detail.get('account') or 'Staff, by face and PIN'}, from {detail['address']}."
        ]
    elif "leads" in detail:
        sentences = [f"Leads: {detail['leads']}."]
    elif "group" in detail:
        sentences = [f"{detail['group']}: {detail.get('hours', 'removed')}."]
    else:
        sentences = [f"{CAUSES.get(reason) or reason_name(reason)}."] if reason else []
    if "topic" in detail:
        sentences.append(f"{detail.get('count')} on {detail['topic']}.")
    elif "by" in detail and "address" not in detail:
        sentences.append(f"By {detail['by']}.")
    if isinstance(score := detail.get("score"), float) and "threshold" in detail:
        sentences.append(f"Score {score:.2f}, against a threshold of {detail['threshold']:.2f}.")
    return " ".join([*sentences, *(words for mark, words in MARKS.items() if detail.get(mark))])


def without_commands(message: str) -> str:
    for command, words in IN_THE_DASHBOARD.items():
        message = message.replace(command, words)
    return message.replace("`", "")
