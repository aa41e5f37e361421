"""The doors: their state, their commands and their cameras."""

from collections.abc import AsyncIterator, Generator
from typing import Annotated, Any, Literal

from fastapi import Body, HTTPException
from fastapi.concurrency import iterate_in_threadpool
from fastapi.responses import StreamingResponse

from accessd.admin.doors import ALL
from accessd.admin.standing import door_ids, known_door
from accessd.core.controller import MAX_HOLD_S
from accessd.core.errors import NotFoundError
from accessd.core.roles import Permit
from accessd.dashboard.routing import TheCaller, TheDesk, TheSite, router
from accessd.dashboard.words import without_commands
from accessd.messaging.control import Request, ask, refusals

viewers, guards, admins = router(Permit.WATCH), router(Permit.OPERATE), router(Permit.MANAGE_SITE)
ROUTERS = (viewers, guards, admins)


@viewers.get("/doors")
async def list_doors(site: TheSite) -> list[dict[str, Any]]:
    """Each as `accessd door status --json` prints it, with `online`."""
    return (await site.watch.glance()).doors


@guards.post("/doors/{door}/{command}")
def command_door(
    door: str,
    command: Literal["unlock", "hold_open", "lockdown", "release", "acknowledge"],
    site: TheSite,
    desk: TheDesk,
    caller: TheCaller,
    minutes: Annotated[float, Body(embed=True, gt=0, le=MAX_HOLD_S / 60)] = 60,
) -> dict[str, Any]:
    """Answers with the door's state. `minutes` is for `hold_open`.

    At a hub the door may be `all`, but not to open them. The answer then has a list, `doors`.
    """
    settings, is_one = site.settings, door.lower() != ALL or not site.settings.is_hub
    if is_one:
        known_door(door, door_ids(desk))
    request = Request(command=command, doors=[door], operator=caller.name, for_s=minutes * 60)
    answer = ask(settings.state_dir, request)
    doors = answer.get("doors", [answer | {"online": True}])
    if words := refusals(doors):
        status = 400 if all(each["online"] for each in doors) else 503
        raise HTTPException(status, without_commands(words))
    return dict(doors[0]) if is_one else {"doors": doors}


@guards.get("/doors/{door}/camera", response_class=StreamingResponse)
def view_camera(door: str, site: TheSite, caller: TheCaller) -> StreamingResponse:
    """Motion JPEG, with the zone and the faces marked, for two minutes. Each look is logged."""
    from accessd.dashboard.aiming import marked_pictures

    if site.settings.is_hub:
        raise NotFoundError("No picture crosses the broker. Use the door's own dashboard.")
    known_door(door, [site.settings.door.id])

    def parts() -> Generator[bytes]:
        if not site.camera_views.acquire(blocking=False):
            raise HTTPException(429, "Others are looking through the camera. Try again later.")
        try:
            for jpeg in marked_pictures(site.settings, caller.name):
                with site.desk() as desk:
                    if not caller.is_unchanged(desk.db):
                        return
                yield b"Content-Type: image/jpeg\r\n\r\n%b\r\n--frame\r\n" % jpeg
        finally:
            site.camera_views.release()

    stream = parts()
    if (first := next(stream, None)) is None:
        raise HTTPException(503, "The camera gives no pictures.")

    async def until_they_leave() -> AsyncIterator[bytes]:
        try:
            yield b"--frame\r\n" + first
            async for part in iterate_in_threadpool(stream):
                yield part
        finally:
            stream.close()

    return StreamingResponse(
        until_they_leave(), media_type="multipart/x-mixed-replace; boundary=frame"
    )


@admins.post("/clock/confirm", status_code=204)
def confirm_clock(desk: TheDesk) -> None:
    """Vouch for the door's time, until it jumps or the machine restarts."""
    desk.confirm_clock()
