"""`accessd hub`: its parts, started and stopped."""

import logging
import queue
from contextlib import ExitStack

from accessd.admin.desk import Desk, author
from accessd.admin.housekeeping import Housekeeper
from accessd.config.settings import HUB, Settings
from accessd.core.errors import AccessdError
from accessd.core.events import EventType
from accessd.hardware.signals import guarded
from accessd.hub.dispatcher import Dispatcher
from accessd.hub.exchange import Exchange
from accessd.messaging import systemd
from accessd.messaging.broker import Broker
from accessd.messaging.control import ControlServer
from accessd.messaging.publisher import Publisher
from accessd.messaging.session import Session
from accessd.messaging.sockets import remove_sockets
from accessd.store import rights
from accessd.store.database import Database
from accessd.store.files import run_lock
from accessd.store.outbox import Outbox
from accessd.sync.refusals import Refusals

log = logging.getLogger(__name__)

CHECK_S = 1.0


def run(settings: Settings) -> None:
    """Until a signal. Call it from the main thread."""
    if not settings.is_hub:
        raise AccessdError("These are a door's settings. `accessd init DIR --hub` makes a hub's.")
    if not settings.mqtt.host:
        raise AccessdError("A hub needs a broker. Set mqtt.host.")
    stops: queue.SimpleQueue[bool] = queue.SimpleQueue()
    with ExitStack() as stack:
        stack.enter_context(guarded(lambda: stops.put(True), lambda: stops.put(False)))
        own = Desk(settings, stack.enter_context(Database.of(settings)), author())
        stack.enter_context(run_lock(settings.state_dir))
        stack.callback(remove_sockets, settings.state_dir)
        rights.check_whole(own.db)
        desk = Desk(settings, Database.of(settings), HUB)
        session = Session(Broker(settings.mqtt), HUB)
        exchange = Exchange(desk, refusals := Refusals(desk))
        control = ControlServer(settings.state_dir, Dispatcher(settings, exchange, session).answer)
        _note(own, EventType.SYSTEM_STARTED)
        log.info("The hub is running. Paired doors: %d.", len(exchange.lines))
        session.start([exchange, refusals, Publisher(HUB, Outbox(desk.db))])
        stack.callback(session.stop)
        for part in (control, Housekeeper(lambda: settings)):
            part.start()
            stack.callback(part.stop)
        systemd.notify("READY=1")
        while not _is_stopped(stops):
            own.db.check_in_place()  # or it would go on telling the doors that nothing has changed
        _note(own, EventType.SYSTEM_STOPPED)


def _is_stopped(stops: queue.SimpleQueue[bool]) -> bool:
    try:
        if not (is_stop := stops.get(timeout=CHECK_S)):
            log.warning("A hub takes up new settings when it is restarted.")
    except queue.Empty:
        return False
    return is_stop


def _note(desk: Desk, what: EventType) -> None:
    with desk.db.transaction():
        desk.record(what, None)
