"""Time each page at two sizes of site, and the door's decisions with twenty browsers open.

python tools/measure_dashboard.py [pages] [browsers]
"""

import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click
from measure_commands import LARGE, SMALL, filled
from playwright.sync_api import sync_playwright
from processes import cpu_s

from tests import support, web

PAGES = (
    "/",
    "/live?feed=true",
    "/history",
    "/history?type=alarm",
    "/history?person=p1&type=access.denied&from=2020-01-01",
    "/traffic",
    "/traffic?days=90",
    "/people",
    "/people?q=nobody",
    "/people/p1",
    "/groups",
    "/settings",
    "/add-person",
    "/import",
    "/investigate",
    "/map",
    "/me/sign-in",
)
BROWSERS, APPROACHES = 20, 15


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(["pages", "browsers"]))
def main(parts: Sequence[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        if "pages" in parts or not parts:
            small, large = (
                pages(Path(scratch, "a"), *SMALL),
                pages(Path(scratch, "b"), *LARGE),
            )
            for page in small:
                print(f"{page}: {small[page]:.0f} ms small, {large[page]:.0f} ms large")
        if "browsers" in parts or not parts:
            browsers(Path(scratch))


def pages(folder: Path, people: int, events: int, days: int) -> dict[str, float]:
    """Each one's median milliseconds."""
    site = filled(folder, people, events, days)
    web.add_operators(site, "admin")
    dashboard, medians = web.Dashboard(site).start(), {}
    try:
        client = dashboard.client("admin")
        event = f"/history/{client.get('/api/events?type=denied').json()[0]['id']}"
        for page in (*PAGES, event):
            answers = [
                client.get(page).raise_for_status() for _ in range(3 if page == "/map" else 21)
            ]
            median_s = statistics.median(each.elapsed.total_seconds() for each in answers)
            medians["an event" if page == event else page] = median_s * 1000
    finally:
        dashboard.stop()
    return medians


def browsers(folder: Path) -> None:
    """In turns, so that both meet the same load on the machine."""
    site, pi = support.Site(folder / "site"), support.FakePi(folder / "pi")
    site.set(hardware=pi.hardware(), camera={"source": "picamera2"}, door={"unlock_s": 0.2})
    site.enrol("s5")
    web.add_operators(site, "admin")
    pi.show()
    with ExitStack() as stack:
        stack.callback(support.Daemon(site, pi.environment).stop)
        stack.callback((dashboard := web.Dashboard(site).start()).stop)
        site.wait_for("camera.ready")
        browser = web.launch(stack.enter_context(sync_playwright()))
        times_ms: dict[int, list[float]] = {0: [], BROWSERS: []}
        for count in (0, BROWSERS) * 2:
            tabs = [browser.new_page() for _ in range(count)]
            for tab in tabs:
                web.sign_in(tab, dashboard.address)
            yield_to_the_door(browser)
            began_s, used_s = time.monotonic(), cpu_s(dashboard.process.pid)
            times_ms[count] += [approach_ms(pi) for _ in range(APPROACHES)]
            share = (cpu_s(dashboard.process.pid) - used_s) / (time.monotonic() - began_s)
            print(f"{count} browsers: the dashboard used {share:.0%} of a core")
            for tab in tabs:
                tab.locator("#feed .granted").nth(APPROACHES - 1).wait_for()
                tab.close()
    for count, each in times_ms.items():
        print(f"{count} browsers: median {statistics.median(each):.0f} ms, worst {max(each):.0f}")


def yield_to_the_door(browser: Any) -> None:
    """Real browsers draw their pages on other machines."""
    found = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    for process in found:
        subprocess.run(
            ["chrt", "--all-tasks", "--idle", "--pid", "0", str(process["id"])], check=False
        )


def approach_ms(pi: Any) -> float:
    """From a face coming into view to the relay."""
    moves, frame = len(pi.levels()), support.face("s5")
    began_s = time.monotonic()
    pi.show(frame)
    while len(pi.levels()) == moves:
        time.sleep(0.003)
    took_s = time.monotonic() - began_s
    pi.show()
    time.sleep(1.6)
    return took_s * 1000


if __name__ == "__main__":
    main()
