"""`accessd run`: the controller's parts, started and stopped in a safe order."""

import logging
import queue
import signal
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from accessd.config.settings import Settings
from accessd.core.errors import AccessdError
from accessd.daemon import relock
from accessd.daemon.loop import Input, Loop, Observer, Signal
from accessd.daemon.storage import Recorder, RightsWatcher
from accessd.daemon.supervisor import Supervisor
from accessd.hardware.pins import Pins
from accessd.messaging.broker import Broker
from accessd.messaging.publisher import Publisher
from accessd.store.database import Database, open_shared, try_lock
from accessd.store.log import Outbox

log = logging.getLogger(__name__)

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT)


class Service:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        # Unlike other queues, a SimpleQueue may be put to from a signal handler.
        self._inbox: queue.SimpleQueue[Input] = queue.SimpleQueue()

    def stop(self) -> None:
        self._inbox.put(Signal.STOP)

    def run(self, observer: Observer) -> None:
        """Until a signal or `stop`. Call it from the main thread."""
        settings, post = self._settings, self._inbox.put
        with ExitStack() as stack:
            stack.enter_context(self._signals())
            # The pins come first, so that the door is locked whatever else is wrong.
            pins = Pins(settings.hardware, lambda: post(Signal.EXIT_BUTTON))
            stack.enter_context(closing(pins))
            rights = RightsWatcher(Database.of(settings), post)
            if not try_lock(stack.enter_context(open_shared(settings.state_dir / "run.lock"))):
                raise AccessdError(f"accessd is already running on {settings.state_dir}. Stop it.")
            relock.remember(settings.hardware)
            recorder = Recorder(Database.of(settings), post)
            publisher = None
            if settings.mqtt.host:
                broker = Broker(settings.mqtt)
                publisher = Publisher(broker, settings.door.id, Outbox(Database.of(settings)))
            self._announce()
            loop = Loop(settings, pins, recorder, publisher, observer)
            # They stop in reverse, so that the last events are on disk for the publisher to send.
            for part in (publisher, rights, recorder, Supervisor(settings, post)):
                if part:
                    part.start()
                    stack.callback(part.stop)
            loop.run(self._inbox)

    def _announce(self) -> None:
        settings = self._settings
        lock = settings.hardware.lock if settings.hardware.driver == "gpio" else "simulated lock"
        log.info("Door %s, with a %s, is locked. Starting the camera.", settings.door.id, lock)
        for note in settings.relaxations():
            log.warning("%s", note)

    @contextmanager
    def _signals(self) -> Iterator[None]:
        """Left to their defaults, these would end or suspend the process with the door open."""
        before = {number: signal.getsignal(number) for number in (*STOP_SIGNALS, signal.SIGTSTP)}
        signal.signal(signal.SIGTSTP, signal.SIG_IGN)
        for number in STOP_SIGNALS:
            if (number, before[number]) != (signal.SIGHUP, signal.SIG_IGN):  # as nohup asks
                signal.signal(number, lambda *_: self.stop())
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
