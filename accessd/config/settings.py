"""Every setting, with its default and its bounds."""

import os
import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    ValidationInfo,
    field_validator,
    model_validator,
)

from accessd.core.attempts import MAX_PAUSE_S, Limit
from accessd.core.policy import Mode
from accessd.core.rates import parse_rate, rate_in_words

PICAMERA = "picamera2"


def _beside_the_file(path: Path, info: ValidationInfo) -> Path:
    return Path(info.context["folder"], os.path.expanduser(path)) if info.context else path


AnyCase = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
Place = Annotated[Path, AfterValidator(_beside_the_file)]
Share = Annotated[float, Field(ge=0, le=1)]
Rate = Annotated[float, BeforeValidator(lambda value: parse_rate(str(value)))]
Level = Annotated[Literal["high", "low"], AnyCase]


class Section(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True
    )


class DoorSettings(Section):
    id: str
    unlock_s: float = Field(default=5, ge=0.1, le=60)
    mode: Annotated[Mode, AnyCase] = Mode.ANY
    face_tries: int = Field(default=5, ge=1, le=100)
    pause_s: float = Field(default=30, ge=1, le=MAX_PAUSE_S)

    @field_validator("id")
    @classmethod
    def _fits_a_topic(cls, value: str) -> str:
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", value):
            raise ValueError("use up to 64 of A-Z, a-z, 0-9, - and _, as it is part of MQTT topics")
        return value

    @property
    def limit(self) -> Limit:
        return Limit(self.face_tries, self.pause_s)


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
        return str(_beside_the_file(Path(value), info))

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


class EmbedderSettings(Section):
    """An admin's own ONNX file. The defaults are ArcFace's."""

    path: Place
    size: int = Field(default=112, ge=32, le=512)
    channels: Annotated[Literal["rgb", "bgr"], AnyCase] = "rgb"
    mean: float = 127.5
    std: float = Field(default=127.5, gt=0)


class RecognitionSettings(Section):
    engine: Annotated[Literal["onnx", "eigenfaces"], AnyCase] = "onnx"
    detector: Annotated[Literal["yunet", "cascade"] | None, AnyCase] = None
    embedder: EmbedderSettings | None = None
    stranger_rate: Rate = Field(default=1e-4, ge=1e-9, le=0.25)
    liveness: bool = True
    close: float = Field(default=0.09, ge=0.02, le=0.8)
    zone: Zone = Zone()
    threads: int = Field(default=1, ge=1, le=16)
    models_dir: Place | None = None

    @model_validator(mode="after")
    def _has_one_embedder(self) -> Self:
        if self.embedder and self.engine != "onnx":
            raise ValueError("an `embedder` file needs `engine: onnx`")
        return self

    @property
    def detector_name(self) -> str:
        return self.detector or ("yunet" if self.engine == "onnx" else "cascade")

    @property
    def models_folder(self) -> Path:
        data_home = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
        named = os.environ.get("ACCESSD_MODELS") or self.models_dir
        return Path(named or Path(data_home, "accessd", "models")).absolute()


class Line(Section):
    pin: int = Field(ge=0, le=27)
    active: Level


class Button(Line):
    active: Level = "low"


class Indicator(Line):
    active: Level = "high"


class HardwareSettings(Section):
    driver: Annotated[Literal["gpio", "simulated"], AnyCase]
    lock: Annotated[Literal["strike", "maglock"] | None, AnyCase] = None
    relay: Line | None = None
    exit_button: Button | None = None
    light: Indicator | None = None
    buzzer: Indicator | None = None

    @model_validator(mode="after")
    def _is_wired(self) -> Self:
        # A guess at either could leave a real door standing open.
        if self.driver == "gpio" and self.lock is None:
            raise ValueError("add `lock: strike` or `lock: maglock`; a real door has no default")
        if self.driver == "gpio" and self.relay is None:
            raise ValueError("add `relay: {pin: N, active: high}` (or low), as your board is made")
        used: dict[int, str] = {}
        for name, line in self:
            if isinstance(line, Line) and used.setdefault(line.pin, name) != name:
                raise ValueError(f"{used[line.pin]} and {name} share pin {line.pin}; move one")
        return self


class MqttSettings(Section):
    host: str | None = None
    port: int | None = Field(default=None, ge=1, le=65535)
    username: str | None = None
    password: SecretStr | None = None
    password_file: Place | None = None
    tls: bool = False
    ca_file: Place | None = None
    cert_file: Place | None = None
    key_file: Place | None = None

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
        if self.host is None and self.model_fields_set - {"port"}:
            raise ValueError("add `host`, or remove the section to run without a broker")
        if self.password and self.password_file:
            raise ValueError("give password or password_file, not both")
        if (self.password or self.password_file) and not self.username:
            raise ValueError("a password needs a `username`")
        if (self.ca_file or self.cert_file or self.key_file) and not self.tls:
            raise ValueError("certificates are given but unused; add `tls: true`")
        if self.key_file and not self.cert_file:
            raise ValueError("key_file needs a `cert_file`")
        return self

    @property
    def broker_port(self) -> int:
        return self.port or (8883 if self.tls else 1883)


class Settings(Section):
    door: DoorSettings
    state_dir: Place
    camera: CameraSettings
    hardware: HardwareSettings
    recognition: RecognitionSettings = RecognitionSettings()
    mqtt: MqttSettings = MqttSettings()

    def relaxations(self) -> list[str]:
        """Where the admin has chosen less safety than the defaults give."""
        notes = []
        if self.recognition.stranger_rate > RecognitionSettings().stranger_rate:
            rate = rate_in_words(self.recognition.stranger_rate)
            notes.append(f"The stranger rate is loosened to {rate}.")
        limit, usual = self.door.limit, DoorSettings(id=self.door.id).limit
        if limit.tries > usual.tries or limit.pause_s < usual.pause_s:
            notes.append(
                f"Strangers get more tries: {limit.tries} before a pause of {limit.pause_s:g} s."
            )
        if not self.recognition.liveness:
            notes.append("Liveness is off: a photo of someone passes for them.")
        return notes
