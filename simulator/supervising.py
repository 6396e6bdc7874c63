"""Sets a site up on a server, and changes its rules, as a supervisor would."""

import asyncio
import re
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import aiohttp

from banksman.core.errors import InputError
from banksman.core.site.hazard_spec import HazardSpec, to_feature
from banksman.formats.named_rules import AREA_VERBS, PERMIT_VERBS, NamedAction, NamedRules
from banksman.simulator.gateway import bearer


class SiteSetUp:
    def __init__(self, session: aiohttp.ClientSession, server: str, token: str) -> None:
        self._session, self._server, self._token = session, server, token
        self.devices: dict[str, Any] = {}
        self.ride_codes: dict[str, str] = {}
        self._hazard_ids: defaultdict[str, list[int]] = defaultdict(list)
        self._area_ids: dict[str, list[int]] = {}
        self._permitted: defaultdict[int, set[int]] = defaultdict(set)

    async def call(self, method: str, path: str, body: object = None) -> Any:
        try:
            async with self._session.request(
                method, path, json=body, headers=bearer(self._token)
            ) as response:
                reply = None if response.status == 204 else await response.json()
        except (aiohttp.ClientError, TimeoutError) as error:
            raise InputError(f"no Banksman server answers at {self._server}: {error}") from error
        if reply and not response.ok:
            raise InputError(f"the server refused {path}: {reply.get('detail')}")
        return reply

    async def equip(
        self,
        site_id: int,
        kinds: Mapping[str, str],
        hazards: Sequence[HazardSpec],
        rules: NamedRules,
    ) -> None:
        self._path, self._rules = f"sites/{site_id}", rules
        carried = {str(spec.carried_by): spec for spec in hazards if spec.carried_by is not None}
        for spec in hazards:
            if spec.carried_by is None:
                hazard = await self.call("POST", f"{self._path}/hazards", to_feature(spec))
                self._hazard_ids[spec.name].append(hazard["id"])
        for name in dict.fromkeys(area.name for area in rules.areas):
            if name not in rules.closed_at_first:
                await self._open_area(name)
        for name, kind in {**dict.fromkeys(rules.operators, "machine"), **kinds}.items():
            zone = to_feature(carried[name])["properties"] if name in carried else {}
            category = re.sub(r"-\d+$", "", name) if kind == "machine" else None
            body = zone | {"name": name, "kind": kind, "category": category}
            device = self.devices[name] = await self.call("POST", f"{self._path}/devices", body)
            if kind == "machine":
                self._hazard_ids[name].append(device["hazard_id"])
                sticker = await self.call("GET", f"devices/{device['id']}/sticker")
                self.ride_codes[name] = sticker["link"].rpartition("=")[2]

    async def play(self, actions: Sequence[NamedAction], offset_s: float) -> None:
        """Those of the actions that are a supervisor's, each when its time comes."""
        for each in actions:
            if each.action in (*PERMIT_VERBS, *AREA_VERBS):
                await asyncio.sleep(each.t + offset_s - time.time())
                await self._do(each)

    async def _do(self, action: NamedAction) -> None:
        if action.action == "open_area":
            await self._open_area(action.target)
        elif action.action == "close_area":
            for area_id in self._area_ids.pop(action.target, ()):
                await self.call("DELETE", f"areas/{area_id}")
        elif device := self.devices.get(action.track):
            for hazard in self._hazard_ids[action.target]:
                permitted = self._permitted[hazard]
                (permitted.add if action.action == "permit" else permitted.discard)(device["id"])
                await self.call("PUT", f"hazards/{hazard}/permits", {"device_ids": [*permitted]})

    async def _open_area(self, name: str) -> None:
        if name not in self._area_ids:
            self._area_ids[name] = [
                (await self.call("POST", f"{self._path}/areas", to_feature(area)))["id"]
                for area in self._rules.areas
                if area.name == name
            ]
