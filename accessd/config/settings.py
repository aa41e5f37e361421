"""The settings, each with its default and its bounds."""

import hashlib
import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    IPvAnyAddress,
    SecretStr,
    ValidationInfo,
    field_validator,
    model_validator,
)

from accessd.config.door import CalendarSettings, DoorSettings
from accessd.config.fields import AnyCase, Listed, Place, Section, beside_the_file
from accessd.config.wiring import HardwareSettings
from accessd.core.errors import AccessdError
from accessd.core.rates import parse_rate, rate_in_words
from accessd.core.rules import Mode, Rules

PICAMERA = "picamera2"
HUB = "hub"  # its name in events and topics

Share = Annotated[float, Field(ge=0, le=1)]
Rate = Annotated[float, BeforeValidator(lambda value: parse_rate(str(value)))]


class CameraSettings(Section):
    source: str
    width: int = Field(default=640, ge=160, le=4096)
    height: int = Field(default=480, ge=120, le=4096)
    rotation: int = 0
    focus_m: float = Field(default=0.8, ge=0.1, le=10)

    @field_validator("source")
    @classmethod
    def _resolve(cls, value: str, info: ValidationInfo) -> str:
        if value.lower() == PICAMERA:
            return PICAMERA
        if value.isdecimal() or "://" in value:
            return value
        if re.match(r"[^/]+:.*@", value):  # as a path, its password would be shown as not found
            raise ValueError("begin a camera's address with rtsp://")
        return str(beside_the_file(Path(value), info))

    @field_validator("rotation")
    @classmethod
    def _quarter_turns(cls, value: int) -> int:
        if value not in (0, 90, 180, 270):
            raise ValueError("use 0, 90, 180 or 270")
        return value

    @property
    def is_recording(self) -> bool:
        source = self.source
        device = source == PICAMERA or source.isdecimal() or source.startswith("/dev/v")
        return not device and "://" not in source


class Zone(Section):
    left: Share = 0
    top: Share = 0
    right: Share = 1
    bottom: Share = 1

    @model_validator(mode="after")
    def _has_area(self) -> Self:
        if self.left >= self.right or self.top >= self.bottom:
            raise ValueError("left must be less than right, and top less than bottom")
        return self

    def holds(self, across: float, down: float) -> bool:
        return self.left <= across <= self.right and self.top <= down <= self.bottom


class EmbedderSettings(Section):
    """An admin's own ONNX file. The defaults are ArcFace's."""

    path: Place
    size: int = Field(default=112, ge=32, le=512)
    channels: Annotated[Literal["rgb", "bgr"], AnyCase] = "rgb"
    mean: float = 127.5
    std: float = Field(default=127.5, gt=0)

    def read(self) -> tuple[str, bytes]:
        """The name that its templates are tagged with, and its graph."""
        try:
            graph = self.path.read_bytes()
        except OSError as error:
            raise AccessdError(
                f"Cannot read the model {self.path}: {error.strerror}. "
                "Correct recognition.embedder in the settings."
            ) from error
        # Fed in another way, the same file gives other vectors.
        feeding = self.model_dump_json(exclude={"path"}).encode()
        return f"onnx-{hashlib.sha256(graph + feeding).hexdigest()[:12]}", graph


class RecognitionSettings(Section):
    engine: Annotated[Literal["onnx", "eigenfaces"], AnyCase] = "onnx"
    detector: Annotated[Literal["yunet", "cascade"] | None, AnyCase] = None
    embedder: EmbedderSettings | None = None
    stranger_rate: Rate = Field(default=1e-4, ge=1e-9, le=0.25)
    liveness: bool = True
    close: float = Field(default=0.09, ge=0.02, le=0.8)
    zone: Zone = Zone()
    threads: int = Field(default=1, ge=1, le=16)
    allow_int8: bool = True
    models_dir: Place | None = None

    @model_validator(mode="after")
    def _has_one_embedder(self) -> Self:
        if self.embedder and self.engine != "onnx":
            raise ValueError("an `embedder` file needs `engine: onnx`")
        return self

    @property
    def detector_name(self) -> str:
        return self.detector or ("yunet" if self.engine == "onnx" else "cascade")

    def engine_name(self) -> str:
        """Machines with the same one can use each other's templates."""
        return self.embedder.read()[0] if self.embedder else self.engine

    @property
    def models_folder(self) -> Path:
        data_home = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
        named = os.environ.get("ACCESSD_MODELS") or self.models_dir
        return Path(named or Path(data_home, "accessd", "models")).absolute()


class MqttSettings(Section):
    host: str | None = None
    port: int | None = Field(default=None, ge=1, le=65535)
    username: str | None = None
    password: SecretStr | None = None
    password_file: Place | None = None
    tls: bool | None = None
    ca_file: Place | None = None
    cert_file: Place | None = None
    key_file: Place | None = None
    discovery_prefix: str = Field(default="homeassistant", pattern=r"^[\w-]+(/[\w-]+)*$")
    home_assistant_unlock: bool = False

    @field_validator("host")
    @classmethod
    def _is_a_bare_host(cls, value: str | None) -> str | None:
        if value and not re.fullmatch(
            r"([\w-]{1,63}(\.|$))+|[0-9a-fA-F]*:[0-9a-fA-F]*:[\w:.%]*", value
        ):
            raise ValueError("give only the name or address; port, tls and username have own keys")
        return value

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.host is None and self.model_dump(exclude_defaults=True, exclude={"port"}):
            raise ValueError("add `host`, or remove the section to run without a broker")
        if self.password and self.password_file:
            raise ValueError("give password or password_file, not both")
        if (self.password or self.password_file) and not self.username:
            raise ValueError("a password needs a `username`")
        if (self.ca_file or self.cert_file or self.key_file) and self.tls is False:
            raise ValueError("certificates are given but unused; remove `tls: false`")
        if self.key_file and not self.cert_file:
            raise ValueError("key_file needs a `cert_file`")
        return self

    @property
    def uses_tls(self) -> bool:
        """Names and the password cross a network in the clear only where the admin has said so."""
        if self.tls is not None:
            return self.tls
        return bool(self.ca_file or self.cert_file) or (self.is_elsewhere and self.port != 1883)

    @property
    def is_elsewhere(self) -> bool:
        return not re.fullmatch(r"localhost|127(\.\d+){3}|::1|", self.host or "", re.IGNORECASE)

    @property
    def broker_port(self) -> int:
        return self.port or (8883 if self.uses_tls else 1883)


class PrivacySettings(Section):
    notice: str | None = Field(default=None, max_length=200)
    event_days: int = Field(default=365, ge=1, le=3650)
    leaver_face_days: int = Field(default=30, ge=0, le=1095)
    # Illinois allows three years from the last use.
    unused_face_days: int = Field(default=1095, ge=30, le=3650)
    snapshots: bool = False
    snapshot_days: int = Field(default=7, ge=1, le=365)
    snapshot_mb: float = Field(default=200, ge=0.1, le=2000)


class DashboardSettings(Section):
    port: int = Field(default=8080, ge=1, le=65535)
    listen: IPvAnyAddress | None = None
    hosts: Annotated[tuple[Annotated[str, AnyCase], ...], Listed] = ()
    cert_file: Place | None = None
    key_file: Place | None = None
    tls_proxy: IPvAnyAddress | None = None

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.key_file and not self.cert_file:
            raise ValueError("key_file needs a `cert_file`")
        if any(not re.fullmatch(r"[\w.-]+", host) for host in self.hosts):
            raise ValueError("give `hosts` as bare names, with no https:// and no port")
        return self


class Settings(Section):
    role: Annotated[Literal["door", "hub"], AnyCase] = "door"
    door: DoorSettings
    state_dir: Place
    camera: CameraSettings
    hardware: HardwareSettings
    recognition: RecognitionSettings = RecognitionSettings()
    calendar: CalendarSettings = CalendarSettings()
    privacy: PrivacySettings = PrivacySettings()
    dashboard: DashboardSettings = DashboardSettings()
    mqtt: MqttSettings = MqttSettings()

    @model_validator(mode="before")
    @classmethod
    def _gives_a_hub_no_door(cls, values: Any) -> Any:
        """It gets one that never runs, so that commands need not tell the two apart."""
        if not isinstance(values, dict) or str(values.get("role")).lower() != HUB:
            return values
        door = values.get("door", {})
        unused = [name for name in ("camera", "hardware") if name in values]
        unused += [f"door.{k}" for k in door if k != "pin_digits"] if isinstance(door, dict) else []
        if unused:
            raise ValueError(f"a hub works no door itself; set {', '.join(unused)} at each door")
        door = door | {"id": HUB} if isinstance(door, dict) else door
        return values | {"door": door, "camera": {"source": 0}, "hardware": {"driver": "simulated"}}

    @property
    def is_hub(self) -> bool:
        return self.role == HUB

    def rules(self) -> Rules:
        return self.door.rules(self.calendar)

    def digest(self) -> str:
        """Tells whether a running door has these settings, without sending them."""
        return hashlib.sha256(self.model_dump_json(exclude={"dashboard"}).encode()).hexdigest()[:16]

    def relaxations(self) -> list[str]:
        """Where the admin has chosen less safety than the defaults give."""
        notes = self.door.relaxations()
        if self.recognition.stranger_rate > RecognitionSettings().stranger_rate:
            rate = rate_in_words(self.recognition.stranger_rate)
            notes.append(f"The stranger rate is loosened to {rate}.")
        if not self.recognition.liveness:
            notes.append("Liveness is off: a photo of someone passes for them.")
        if self.mqtt.home_assistant_unlock:
            notes.append("Home Assistant may unlock, and so may anyone who controls the broker.")
        if self.mqtt.is_elsewhere and not self.mqtt.uses_tls:
            notes.append(
                "The broker is reached without TLS, so names cross the network in the clear."
            )
        return notes

    def warnings(self) -> list[str]:
        notes, hardware = self.relaxations(), self.hardware
        if self.door.mode is not Mode.ANY and not (hardware.takes_pins or hardware.takes_cards):
            notes.append("The mode is face_and_pin, but `hardware` names no keypad or card reader.")
        return notes
