"""The `door` and `calendar` sections, from which the core's rules are made."""

import contextlib
import os
import re
from datetime import UTC, date, tzinfo
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo, available_timezones

from pydantic import BeforeValidator, Field, field_validator, model_validator

from accessd.config.fields import AnyCase, Listed, Section
from accessd.core.attempts import MAX_PAUSE_S, Limit
from accessd.core.hours import hours_in_words, parse_hours
from accessd.core.keypad import MAX_PIN_DIGITS, MIN_PIN_DIGITS, USUAL_PIN_DIGITS
from accessd.core.rules import Mode, Rules
from accessd.core.schedule import Calendar

# Not $TZ: an admin's shell must not make a command disagree with the daemon.
SYSTEM_ZONE = "/etc/localtime"
REGIONS = (
    *("Africa/", "America/", "Antarctica/", "Arctic/", "Asia/", "Atlantic/", "Australia/"),
    *("Europe/", "Indian/", "Pacific/", "US/", "Canada/", "Etc/UTC"),
)
CLOSED_DAY = "a closed day"


def _hours(value: object) -> str:
    text = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
    return hours_in_words(parse_hours(text))


def _day(value: object) -> date:
    try:
        return date.fromisoformat(str(value))
    except ValueError:
        raise ValueError(
            f"`{value}` is no date; list each day as year-month-day, like 2027-12-24"
        ) from None


Hours = Annotated[str, BeforeValidator(_hours)]


def door_id(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", text):
        raise ValueError("use up to 64 of A-Z, a-z, 0-9, - and _, as it is part of MQTT topics")
    return text


class CalendarSettings(Section):
    time_zone: str | None = None
    holidays: str | None = None
    closed_days: Annotated[tuple[Annotated[date, BeforeValidator(_day)], ...], Listed] = ()
    trust: Annotated[tuple[Annotated[Literal["ntp", "rtc"], AnyCase], ...], Listed] = ("ntp", "rtc")

    @field_validator("time_zone")
    @classmethod
    def _is_a_zone(cls, value: str) -> str:
        # A fixed offset would put every schedule an hour out all summer, and Etc/GMT+1 is UTC-1.
        if value == "UTC" or value.startswith(REGIONS):
            with contextlib.suppress(KeyError, ValueError, OSError):
                return ZoneInfo(value).key
        city = f"/{value.lower().replace(' ', '_').rpartition('/')[2]}"
        names = (name for name in sorted(available_timezones()) if name.startswith(REGIONS))
        example = next((name for name in names if name.lower().endswith(city)), "Europe/London")
        raise ValueError(f"name the zone by its city, as in {example}")

    @field_validator("holidays")
    @classmethod
    def _is_a_country(cls, value: str) -> str:
        if value in ("no", "No"):
            raise ValueError("leave it out for none, or write NO for Norway")
        _public_holidays(value := value.upper())
        return value

    @property
    def zone(self) -> tzinfo:
        if self.time_zone:
            return ZoneInfo(self.time_zone)
        if not os.path.isfile(SYSTEM_ZONE):
            return UTC  # as the C library takes it
        with open(SYSTEM_ZONE, "rb") as file:
            return ZoneInfo.from_file(file, os.path.realpath(SYSTEM_ZONE).split("zoneinfo/")[-1])

    def calendar(self) -> Calendar:
        days = _public_holidays(self.holidays) if self.holidays else {}
        days.update({day: CLOSED_DAY for day in self.closed_days if day not in days})
        return Calendar(self.zone, days)


def _public_holidays(code: str) -> dict[date, str]:
    """It works out each year when that is first asked for."""
    import holidays  # slow to load, and most doors have no use for it

    country, _, region = code.replace("_", "-").partition("-")
    try:
        national = holidays.country_holidays(country if re.fullmatch("[A-Z]{2}", country) else "")
    except NotImplementedError:
        raise ValueError("give a country's ISO code and any region, as in FR or GB-ENG") from None
    regions = {each.upper(): each for each in national.subdivisions}
    # The United Kingdom as a whole has neither Easter Monday nor a summer holiday.
    if (region or national.country == "GB") and region not in regions:
        choices = ", ".join(f"{country}-{each}" for each in regions) or country
        raise ValueError(f"choose from {choices}")
    return holidays.country_holidays(country, regions.get(region))


class DoorSettings(Section):
    id: str
    unlock_s: float = Field(default=5, ge=0.1, le=60)
    long_unlock_s: float = Field(default=15, ge=0.1, le=120)
    held_open_s: float = Field(default=30, ge=1, le=3600)
    free_handle: bool = False
    watch_only: bool = False
    mode: Annotated[Mode, AnyCase] = Mode.ANY
    second_factor_s: float = Field(default=10, ge=1, le=60)
    one_credential_hours: Hours = "never"
    free_entry_hours: Hours = "never"
    pin_digits: int | None = Field(default=None, ge=MIN_PIN_DIGITS, le=MAX_PIN_DIGITS)
    face_tries: int = Field(default=5, ge=1, le=100)
    pause_s: float = Field(default=30, ge=1, le=MAX_PAUSE_S)

    _fits_a_topic = field_validator("id")(door_id)

    @model_validator(mode="after")
    def _has_a_stricter_mode(self) -> Self:
        if self.one_credential_hours != "never" and self.mode is Mode.ANY:
            raise ValueError("one_credential_hours needs `mode: face_and_pin` for the other hours")
        return self

    def rules(self, calendar: CalendarSettings) -> Rules:
        return Rules(
            id=self.id,
            unlock_s=self.unlock_s,
            long_unlock_s=self.long_unlock_s,
            held_open_s=self.held_open_s,
            free_handle=self.free_handle,
            watch_only=self.watch_only,
            mode=self.mode,
            second_factor_s=self.second_factor_s,
            one_credential_hours=parse_hours(self.one_credential_hours),
            free_entry_hours=parse_hours(self.free_entry_hours),
            limit=Limit(self.face_tries, self.pause_s),
            calendar=calendar.calendar(),
        )

    def relaxations(self) -> list[str]:
        usual, notes = DoorSettings(id=self.id), []
        if self.face_tries > usual.face_tries or self.pause_s < usual.pause_s:
            notes.append(
                f"Strangers get more tries: {self.face_tries} before a pause of {self.pause_s:g} s."
            )
        if self.pin_digits and self.pin_digits < USUAL_PIN_DIGITS:
            notes.append(f"New PINs have only {self.pin_digits} digits.")
        if self.watch_only:
            notes.append("Watch only: no face unlocks the door, and a forced door is no alarm.")
        if self.free_handle:
            notes.append("The handle is free: a forced door cannot be told from someone leaving.")
        return notes
