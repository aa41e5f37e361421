"""Templates. Whatever is put into one is escaped."""

import math
import operator
from datetime import datetime, time, timedelta, tzinfo
from typing import Any
from urllib.parse import quote

import jinja2
from fastapi import Request
from fastapi.responses import HTMLResponse

from accessd.dashboard import words
from accessd.dashboard.sessions import Caller

THEMES = ("light", "dark")


@jinja2.pass_context
def _local(
    context: jinja2.runtime.Context, when: str | datetime, form: str = "%-d %b %Y, %H:%M"
) -> str:
    zone: tzinfo = context["settings"].calendar.zone
    when = datetime.fromisoformat(when) if isinstance(when, str) else when
    return format(when.astimezone(zone), form)


def _bound(stored: str | None, *, last: bool = False) -> str:
    """A limit of validity, as a date field holds it: a day that ends is that day."""
    if stored is None:
        return ""
    when = datetime.fromisoformat(stored)
    return (
        f"{when - timedelta(last):%Y-%m-%d}" if when.time() == time() else f"{when:%Y-%m-%dT%H:%M}"
    )


def _scale(most: int) -> int:
    """A round and even top for a chart."""
    power: int = 10 ** max(math.floor(math.log10(max(most, 1))), 0)
    steps = (2, 4, 6, 8, 10) if power == 1 else (1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10)
    return round(next(step * power for step in steps if step * power >= most))


TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("accessd.dashboard"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters |= {
    "bound": _bound,
    "local": _local,
    "number": "{:,}".format,
    "plain": words.without_commands,
    "reason_name": words.reason_name,
    "scale": _scale,
    "segment": lambda text: quote(text, safe=""),
    "shown": words.SHOWN.get,
    "symbol": words.symbol,
    "titled": words.title,
}
TEMPLATES.tests["holding"] = operator.contains


def fragment(request: Request, template: str, /, **values: Any) -> str:
    theme = request.cookies.get("theme")
    return TEMPLATES.get_template(f"{template}.html").render(
        caller=getattr(request.state, "caller", Caller()),
        is_paired=getattr(request.state, "is_paired", False),
        settings=request.app.state.site.settings,
        theme=theme if theme in THEMES else "",
        query=request.query_params,
        **values,
    )


def render(request: Request, template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    return HTMLResponse(fragment(request, template, **values), status)
