"""Home Assistant's side of check_home_assistant.py: its core and MQTT integration, and no more.

    python home_assistant_peer.py FOLDER PORT

Each line in is `states`, `lock` or `unlock`. Each line out has the entities, and any complaints.
"""

import asyncio
import json
import logging
import sys
from logging.handlers import BufferingHandler
from pathlib import Path
from types import MappingProxyType

from homeassistant import bootstrap, config_entries, core, loader


async def main(folder: str, port: int) -> None:
    logging.basicConfig(handlers=[complaints := BufferingHandler(10_000), logging.StreamHandler()])
    Path(folder, "configuration.yaml").touch()
    hass = core.HomeAssistant(folder)
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    await bootstrap.async_load_base_functionality(hass)
    # As if set up already, so that it opens no port and looks for no network.
    hass.config.components.update({"http", "file_upload", "websocket_api"})
    await hass.async_start()
    entry = config_entries.ConfigEntry(
        data={"broker": "127.0.0.1", "port": port},
        discovery_keys=MappingProxyType({}),
        domain="mqtt",
        minor_version=1,
        options={},
        source="user",
        subentries_data=None,
        title="Mosquitto",
        unique_id=None,
        version=1,
    )
    await hass.config_entries.async_add(entry)
    while verb := (await asyncio.to_thread(sys.stdin.readline)).strip():
        if verb != "states":
            await hass.services.async_call("lock", verb, {"entity_id": "lock.front"}, blocking=True)
        states = {each.entity_id: [each.state, each.attributes] for each in hass.states.async_all()}
        said = [record.getMessage() for record in complaints.buffer]
        print(json.dumps({"states": states, "complaints": said}), flush=True)
    await hass.async_stop()


asyncio.run(main(sys.argv[1], int(sys.argv[2])))
