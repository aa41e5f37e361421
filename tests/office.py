"""A hub and its doors on one broker, each a process of its own."""

import shutil
import time

import paho.mqtt.client as mqtt

from accessd.demo import orl
from accessd.store import rights
from tests.support import Daemon, Site, eventually, write_frames


def people_of(site):
    with site.desk() as desk:
        return people_in(desk.db)


def people_in(db):
    """All that decides who enters, in a form that is the same at a hub and at its doors."""
    with db.one_moment():
        roster = rights.roster(db)
        templates = db.run(
            "SELECT id, photo_sha256, embedder, vector FROM people"
            " JOIN faces ON person = people.key JOIN templates ON face = faces.key"
        )
        groups = {(group.name, group.doors, group.hours) for group in rights.groups(db)}
    return (
        {
            each.person.id: (
                *(each.person.name, each.person.status, each.terms(), each.digests),
                {group.name for group in roster.groups_of(each)},
            )
            for each in roster.holders.values()
        },
        sorted(templates),
        groups,
    )


class Office:
    def __init__(self, folder, broker, graphs=None):
        self.folder, self.broker, self.graphs = folder, broker, graphs
        self.hub = self._site("hub", "--hub")
        self.doors, self.daemons = {}, {}

    def _site(self, name, *options):
        site = Site(self.folder / name, *options)
        site.set(mqtt={"host": "127.0.0.1", "port": self.broker.port})
        for graph in self.graphs.glob("*.onnx") if self.graphs else ():
            shutil.copy(graph, site.state)
        return site

    def door(self, name):
        """It is neither paired nor running."""
        door = self.doors[name] = self._site(name)
        frames = write_frames(door.folder / "frames", [orl.empty_frame()])
        door.set(door={"id": name, "unlock_s": 0.5}, camera={"source": str(frames)})
        return door

    def start(self, site, environment=None):
        verb = "hub" if site is self.hub else "run"
        self.daemons[site] = Daemon(site, environment or {}, verb=verb)
        return site

    def stop(self, site, *how):
        return self.daemons.pop(site).stop(*how)

    def code(self, door):
        return self.hub.json("doors", "add", door.folder.name, "--again")[0]["code"]

    def pair(self, door, *options, status=0):
        return door.cli("pair", self.code(door), *options, status=status)

    def open(self, *names):
        """The hub and those doors, paired, running and in step."""
        self.start(self.hub)
        doors = [self.start(self.door(name)) for name in names]
        self.hub.wait_for("system.started")
        for door in doors:
            self.pair(door)
        self.settle()
        return doors

    def listed(self):
        return {door["door"]: door for door in self.hub.json("doors", "list")}

    def settle(self):
        """Until each running door has the hub's people, and the hub has its events."""

        def is_settled():
            listed = self.listed()
            running = [name for name, door in self.doors.items() if door in self.daemons]
            filed = {event["id"] for event in self.hub.events()}
            return all(
                listed[name]["online"]
                and listed[name]["in_step"]
                and self.doors[name].events()[-1]["id"] in filed
                for name in running
                if name in listed
            )

        eventually(is_settled, "the site to settle")

    def close(self):
        for daemon in self.daemons.values():
            daemon.process.terminate()
        for daemon in self.daemons.values():
            daemon.process.wait()
        for site in (self.hub, *self.doors.values()):
            said = log.read_text() if (log := site.folder / "daemon.log").exists() else ""
            assert "Traceback" not in said and "it failed with" not in said, said


class Outsider:
    """Sees everything on the broker, and may publish anything."""

    def __init__(self, broker):
        self.heard, subscribed = [], []
        self.client = client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2, protocol=mqtt.MQTTv5)
        client.on_connect = lambda *_: client.subscribe("#", 1)
        client.on_subscribe = lambda *_: subscribed.append(True)
        client.on_message = lambda _c, _u, m: self.heard.append(
            (m.topic, m.payload, time.monotonic())
        )
        client.connect("127.0.0.1", broker.port)
        client.loop_start()
        broker.clients.append(client)
        eventually(lambda: subscribed, "the subscription")

    def on(self, topic):
        return [payload for heard, payload, _ in self.heard if heard == topic]

    def send(self, topic, payload, retain=False):
        self.client.publish(topic, payload, 1, retain).wait_for_publish()


def shows(door, what, value):
    """The decision at a running simulated door."""
    events = door.json("simulate", what, value)
    (decision,) = (event for event in events if event["type"].startswith("access."))
    return decision["person"], decision["reason"]
