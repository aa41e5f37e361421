"""Explaining a photo, and the map of the gallery. The vision libraries load at first use."""

from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from fastapi import Response, UploadFile

from accessd.admin.desk import Desk
from accessd.core.people import Person
from accessd.core.roles import Permit
from accessd.dashboard.routing import UPLOADS, TheDesk, TheSite, attachment, router
from accessd.dashboard.site import Site
from accessd.dashboard.words import without_commands

if TYPE_CHECKING:
    from accessd.explaining.gallery_map import GalleryMap

ROUTERS = (admins,) = (router(Permit.MANAGE_SITE, **UPLOADS),)


@admins.post("/explanations")
def explain_photo(photo: UploadFile, site: TheSite, desk: TheDesk) -> dict[str, Any]:
    """As `accessd explain --json`, with the view as `html`. It is logged as a search."""
    from accessd.explaining import explanation, views

    with site.pipeline() as pipeline:
        found = explanation.explain(desk, pipeline, photo.file.read())
    return found.as_json() | {"html": views.explanation(desk.db, found, page_of, without_commands)}


@admins.get("/map.csv", response_class=Response)
def export_map(site: TheSite, desk: TheDesk) -> Response:
    """As `accessd people map --csv`."""
    content = gallery_map(site, desk).as_csv()
    return Response(content, media_type="text/csv", headers=attachment("map.csv"))


def gallery_map(site: Site, desk: Desk) -> "GalleryMap":
    from accessd.explaining.gallery_map import draw

    with site.pipeline() as pipeline:
        return draw(desk, pipeline)


def page_of(person: Person) -> str:
    return f"/people/{quote(person.id, safe='')}"
