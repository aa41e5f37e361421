"""Boot the installed door on an emulated Pi 3, under real systemd, and try its unit.

    tools/pi_image.sh IMAGE && python tools/check_pi.py IMAGE    # about ten minutes each

The GPIO driver, lgpio, evdev and V4L2 are real, and the relay is read from the chip's registers.
The camera is the kernel's test pattern, and the card reader a uinput device. It exits 1 at the
first check that fails.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

from emulated_pi import PATIENCE_S, Pi, booted

RELAY, CARD = 17, "4711"
SET_UP = """
printf sesame > /etc/accessd/secrets/mqtt && chmod 600 /etc/accessd/secrets/mqtt
mosquitto_passwd -c -b /etc/mosquitto/users front sesame
echo 'password_file /etc/mosquitto/users' > /etc/mosquitto/conf.d/door.conf
systemctl restart mosquitto
modprobe uinput && mkfifo /run/reader
systemd-run python3 -c '
import evdev
reader = evdev.UInput()
while True:
    for key in open("/run/reader").read().split():
        for down in (1, 0):
            reader.write(evdev.ecodes.EV_KEY, evdev.ecodes.ecodes["KEY_" + key], down)
            reader.syn()'
echo '  usb_reader: /dev/input/event0' >> /etc/accessd/accessd.yaml
echo '  keypad: {rows: [5, 6, 13, 19], columns: [16, 20, 21]}' >> /etc/accessd/accessd.yaml
echo 'mqtt: {host: 127.0.0.1, username: front, password_file: /etc/accessd/secrets/mqtt}' \\
    >> /etc/accessd/accessd.yaml
systemctl restart accessd
"""
# As an NTP client does: ADJ_STATUS and ADJ_MAXERROR, both to zero.
SYNCHRONISE = 'import ctypes as c; c.CDLL(None).adjtimex(c.create_string_buffer(b"\\x14", 512))'
ADMIN = "runuser -u admin --"


def main(pi: Pi) -> None:
    def ok(command: str) -> str:
        status, output = pi.run(command)
        if status:
            sys.exit(f"FAILED {command}\n{output}\n{pi.run('journalctl -u accessd -n 40')[1]}")
        return output

    def comes(what: str, condition: Callable[[], object]) -> None:
        ends_s = time.monotonic() + PATIENCE_S
        while not condition():
            if time.monotonic() > ends_s:
                ok(f"false {what}")
            time.sleep(0.5)
        print("ok    ", what, flush=True)

    def logged(words: str) -> Callable[[], bool]:
        before = int(pi.run(count := f"journalctl -u accessd -o cat | grep -c '{words}'")[1])
        return lambda: int(pi.run(count)[1]) > before

    def unit(name: str) -> str:
        return ok(f"systemctl show accessd --value -p {name}").strip()

    comes("the door starts at boot", lambda: unit("ActiveState") == "active")
    comes("the relay is driven to rest", lambda: pi.level(RELAY) == 0)
    connected = logged("MQTT: connected")
    ok(SET_UP)
    comes("the broker takes the password that only root can read", connected)

    ok(f"{ADMIN} accessd people add carl && {ADMIN} accessd people card carl {CARD}")
    time.sleep(2)
    ok(f"echo {' '.join(CARD)} ENTER > /run/reader")
    comes("a card, enrolled without sudo, unlocks", lambda: pi.level(RELAY) == 1)
    comes("and the door relocks", lambda: pi.level(RELAY) == 0)

    trusted = logged("clock.trusted  source=ntp")
    ok(f"python3 -c '{SYNCHRONISE}'")
    comes("the service hears from the kernel that its clock is synchronised", trusted)

    ready = logged("camera.ready")
    ok("modprobe vivid")
    comes("a camera plugged in later gives frames", ready)

    lines = pi.run(f"{ADMIN} accessd doctor --json 2>/dev/null")[1].splitlines()
    findings = [json.loads(line) for line in lines]
    print(*(f"       {' | '.join(finding.values())}" for finding in findings), sep="\n")
    sound = {finding["check"] for finding in findings if finding["result"] == "ok"}
    wanted = {
        "service",
        "disk",
        "database",
        "models",
        "camera",
        "pins",
        "readers",
        "relay",
        "broker",
    }
    comes("doctor, without sudo, reaches every part", lambda: wanted <= sound)

    reloaded = logged("settings.reloaded")
    ok("systemctl reload accessd")
    comes("it reloads", reloaded)

    for signal, outcome in (("KILL", "signal"), ("STOP", "watchdog")):
        ended, started = logged(f"result .{outcome}"), logged("system.interrupted")
        ok("accessd door hold-open")
        comes("the door is held open", lambda: pi.level(RELAY) == 1)
        ok(f"kill -{signal} {unit('MainPID')}")
        comes(f"SIG{signal} lets go of the relay", lambda: pi.level(RELAY) != 1)
        comes(f"systemd ends it for the {outcome}", ended)
        comes("it comes back, and logs the outage", started)
        comes("locked", lambda: pi.level(RELAY) == 0)
    comes(
        "no stop hook failed", lambda: pi.run("journalctl -u accessd | grep 'Control process'")[0]
    )

    before = unit("MainPID")
    ok(r"printf 'y\ny\ny\n\ny\ny\n' | accessd doctor --wiring relay")
    comes("the wiring test pauses it", lambda: unit("MainPID") not in (before, "0"))

    before = unit("MainPID")
    ok("cd /srv/accessd && tools/install.sh --models /srv/models")
    comes("the installer, run again, restarts it", lambda: unit("MainPID") not in (before, "0"))

    ok("systemctl stop accessd; rm -r /etc/accessd/secrets; sed -i /^mqtt/d /etc/accessd/*.yaml")
    ok("cd /usr && accessd doctor pins readers && test ! -e .lgd-nfy0 && systemctl start accessd")
    comes(
        "doctor opens a stopped door's pins, and it starts with no secrets",
        lambda: pi.level(RELAY) == 0,
    )
    ok("accessd door hold-open && /opt/accessd/uninstall.sh")
    comes("uninstalling leaves it locked", lambda: pi.level(RELAY) != 1)


if __name__ == "__main__":
    if len(sys.argv) != 2 or not Path(sys.argv[1]).is_dir():
        sys.exit(__doc__)
    with booted(Path(sys.argv[1])) as machine:
        main(machine)
