"""`accessd run`: the controller's parts, started and stopped in a safe order."""

import logging
import queue
from collections.abc import Callable
from contextlib import ExitStack, closing

from accessd.admin.housekeeping import Housekeeper
from accessd.config.settings import Settings
from accessd.core.errors import AccessdError
from accessd.daemon import relock
from accessd.daemon.commands import Switchboard
from accessd.daemon.logs import Observer
from accessd.daemon.loop import Input, Loop, Outset, Signal
from accessd.daemon.recorder import Recorder
from accessd.daemon.reloading import Reloader, Setup
from accessd.daemon.supervisor import Supervisor
from accessd.daemon.watcher import Watcher
from accessd.hardware.inputs import Inputs
from accessd.hardware.pins import Pins
from accessd.hardware.readers import Readers
from accessd.hardware.signals import guarded
from accessd.messaging.control import ControlServer
from accessd.messaging.sockets import remove_sockets
from accessd.store import state
from accessd.store.database import Database
from accessd.store.files import run_lock
from accessd.store.log import last_time
from accessd.sync.door import RunningDoor

log = logging.getLogger(__name__)


class Service:
    def __init__(self, load: Callable[[], Settings]) -> None:
        """`load` is called again at each reload."""
        self._load = load
        # Unlike other queues, a SimpleQueue may be put to from a signal handler.
        self._inbox: queue.SimpleQueue[Input] = queue.SimpleQueue()

    def stop(self) -> None:
        self._inbox.put(Signal.STOP)

    def run(self, observer: Observer, on_hangup: Signal = Signal.RELOAD) -> None:
        """Until a signal or `stop`. Call it from the main thread."""
        with ExitStack() as stack:
            stack.enter_context(guarded(self.stop, lambda: self._inbox.put(on_hangup)))
            settings, post = self._load(), self._inbox.put
            if settings.is_hub:
                raise AccessdError("These are a hub's settings. `accessd hub` runs it.")
            hardware = settings.hardware
            # The pins come first, so that the door is locked whatever else is wrong.
            pins = stack.enter_context(closing(Pins(hardware)))
            db = Database.of(settings)
            stack.enter_context(run_lock(settings.state_dir))
            stack.callback(remove_sockets, settings.state_dir)
            relock.remember(hardware)
            recorder = Recorder(db, post)
            switchboard = Switchboard(post, recorder, settings)
            watcher = Watcher(Database.of(settings), settings, post)
            setup = Setup.of(settings, door := RunningDoor(switchboard.obey, watcher.read_now))
            inputs, readers = Inputs(hardware, pins.factory, post), Readers(hardware, post)
            outset = Outset(
                state.memory(db),
                last_time(db),
                watcher.trust,
                watcher.secret,
                inputs.active_at_start,
            )
            supervisor = Supervisor(settings, post)
            parts = (supervisor, recorder, watcher)
            reloader = Reloader(setup, self._load, parts, post, door)
            control = ControlServer(settings.state_dir, switchboard.answer)
            lock = hardware.lock_in_words
            log.info("Door %s, with a %s, is locked. Starting the camera.", settings.door.id, lock)
            loop = Loop(setup, outset, pins, recorder, observer)
            # They stop in reverse, so that the last events are on disk for the courier to send.
            keeper = Housekeeper(lambda: watcher.settings)
            for part in (reloader, watcher, recorder, supervisor, inputs, readers, control, keeper):
                part.start()
                stack.callback(part.stop)
            loop.run(self._inbox, reloader.reload)
