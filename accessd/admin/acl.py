"""A Mosquitto ACL that gives the hub, each door and Home Assistant only their own topics."""

from collections.abc import Iterable, Iterator, Sequence

from accessd.config.settings import HUB, MqttSettings
from accessd.messaging import topics
from accessd.store.site import Door


def lines(hub: MqttSettings, doors: Sequence[Door], home_assistant: str | None) -> Iterator[str]:
    prefix = hub.discovery_prefix
    yield from _user(
        hub.username or HUB,
        read=_of("+", *topics.TO_THE_HUB, topics.AVAILABILITY),
        write=[*_of(HUB, *topics.PUBLIC), topics.PEOPLE, *_of("+", *topics.FROM_THE_HUB)],
    )
    for door in doors:
        yield from _user(
            door.username,
            read=[
                *_of(door.id, *topics.FROM_THE_HUB, topics.SET),
                topics.PEOPLE,
                topics.birth(prefix),
            ],
            write=[
                *_of(door.id, *topics.PUBLIC, *topics.TO_THE_HUB, topics.ACCESS),
                topics.discovery(prefix, door.id),
            ],
        )
    if home_assistant:
        yield from _user(
            home_assistant,
            read=[f"{prefix}/#", *_of("+", topics.STATE, topics.AVAILABILITY, topics.ACCESS)],
            write=[f"{prefix}/#", *_of("+", topics.SET)],
        )


def _of(owner: str, *names: str) -> list[str]:
    return [topics.of(owner, name) for name in names]


def _user(name: str, read: Iterable[str], write: Iterable[str]) -> Iterator[str]:
    yield f"user {name}"
    yield from (f"topic read {topic}" for topic in read)
    yield from (f"topic write {topic}" for topic in write)
    yield ""
