"""Plays tracks against a server at true speed, as phones or a floor's gateway would."""

import asyncio
import math
import re
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import aiohttp
import numpy as np
import pandas as pd

from banksman.core.errors import InputError
from banksman.core.site.hazard_spec import HazardSpec, to_feature
from banksman.formats.tracks import Tracks
from banksman.simulator.gateway import OnAlert, play_gateway
from banksman.simulator.named_rules import NO_RULES, NamedRules

_HEARTBEAT_AFTER_S = 1.5
_TIMEOUT_S = 5.0
_MAX_BATCH = 1000


@dataclass
class Playback:
    site_id: int
    started_s: float = 0.0  # the Unix time at which the tracks' first fix was taken
    rounds: int = 0
    # Requests, by "evaluated", "unevaluated" and "failed".
    replies: Counter[str] = field(default_factory=Counter)


async def play_against(
    server: str,
    token: str,
    site_name: str,
    tracks: Tracks,
    hazards: Sequence[HazardSpec],
    on_alert: OnAlert,
    site_options: dict[str, Any] | None = None,
    repeat: bool = False,
    rules: NamedRules = NO_RULES,
) -> Playback:
    """Create a site with these hazards and devices, then post each fix when its time comes."""
    async with aiohttp.ClientSession(
        server.rstrip("/") + "/api/v1/",
        connector=aiohttp.TCPConnector(limit=0),
        timeout=aiohttp.ClientTimeout(_TIMEOUT_S),
    ) as session:

        async def create(path: str, body: object, method: str = "POST") -> Any:
            try:
                async with session.request(
                    method, path, json=body, headers=_bearer(token)
                ) as response:
                    reply = await response.json()
            except (aiohttp.ClientError, TimeoutError) as error:
                raise InputError(f"no Banksman server answers at {server}: {error}") from error
            if not response.ok:
                raise InputError(f"the server refused {path}: {reply.get('detail')}")
            return reply

        fixes = tracks.fixes
        origin = {"lat": fixes["lat"].median(), "lon": fixes["lon"].median()}
        options = ({} if tracks.on_floor else origin) | (site_options or {})
        site = await create("sites", {"name": site_name, **options})
        # Tracks that come and go are a camera's or a scanner's, and get no devices of their own.
        is_anonymous = tracks.on_floor and np.ptp(fixes.groupby("track")["t"].min()) > _TIMEOUT_S
        named = fixes[:0] if is_anonymous else fixes
        tokens, ride_codes = await _equip(create, f"sites/{site['id']}", named, hazards, rules)
        if tracks.on_floor:
            feed = {"name": "Simulated feed", "anonymous": bool(is_anonymous)}
            gateway_token = (await create(f"sites/{site['id']}/gateways", feed))["token"]
        playback = Playback(site["id"])
        while True:
            playback.started_s = math.ceil(time.time())
            offset_s = playback.started_s - fixes["t"].min()
            if tracks.on_floor:
                await play_gateway(
                    session, gateway_token, fixes, offset_s, playback.replies, on_alert
                )
            else:
                await asyncio.gather(
                    *(
                        _Phone(
                            session, tokens[name], name, playback, on_alert, ride_codes.get(name)
                        ).play(own, offset_s)
                        for name, own in fixes.groupby("track")
                    )
                )
            playback.rounds += 1
            if not repeat:
                return playback


async def _equip(
    call: Callable[..., Any],
    site_path: str,
    fixes: pd.DataFrame,
    hazards: Sequence[HazardSpec],
    rules: NamedRules,
) -> tuple[dict[str, str], dict[str, str]]:
    """By track: each device's token, and the code of the machine that each operator takes."""
    carried = {str(spec.carried_by): spec for spec in hazards if spec.carried_by is not None}
    hazard_ids, devices = {}, {}
    for spec in hazards:
        if spec.carried_by is None:
            hazard_ids[spec.name] = (await call(f"{site_path}/hazards", to_feature(spec)))["id"]
    for area in rules.areas:
        await call(f"{site_path}/areas", to_feature(area))
    for name, kind in fixes.groupby("track")["kind"].first().items():
        zone = to_feature(carried[name])["properties"] if name in carried else {}
        category = re.sub(r"-\d+$", "", name) if kind == "machine" else None
        devices[name] = await call(
            f"{site_path}/devices", zone | {"name": name, "kind": kind, "category": category}
        )
        hazard_ids.setdefault(name, devices[name]["hazard_id"])
    for hazard in {hazard for _, hazard in rules.permits}:
        permitted = [
            devices[name]["id"] for name, own in rules.permits if own == hazard and name in devices
        ]
        await call(f"hazards/{hazard_ids[hazard]}/permits", {"device_ids": permitted}, "PUT")
    ride_codes = {}
    for name, machine in rules.operators.items():
        sticker = await call(f"devices/{devices[machine]['id']}/sticker", None, "GET")
        ride_codes[name] = sticker["link"].rpartition("=")[2]
    return {name: device["token"] for name, device in devices.items()}, ride_codes


@dataclass
class _Phone:
    session: aiohttp.ClientSession
    token: str
    name: str
    playback: Playback
    on_alert: OnAlert
    ride_code: str | None
    unsent: list[dict[str, float]] = field(default_factory=list)
    levels: dict[str, str] = field(default_factory=dict)

    async def play(self, fixes: pd.DataFrame, offset_s: float) -> None:
        columns = ["t", "lat", "lon", "accuracy", "speed", "bearing"]
        rows = fixes.assign(t=fixes["t"] + offset_s)[columns].to_numpy()
        await asyncio.sleep(fixes["received"].iloc[0] + offset_s - time.time())
        if self.playback.rounds:
            await self._tell("POST", "device/start-shift", {})
        if self.ride_code:
            await self._tell("PUT", "device/ride", {"code": self.ride_code})
        for due_s, row in zip(fixes["received"] + offset_s, rows, strict=True):
            while due_s - time.time() > _HEARTBEAT_AFTER_S + 0.1:
                await asyncio.sleep(_HEARTBEAT_AFTER_S)
                await self._post(offset_s)
            await asyncio.sleep(due_s - time.time())
            values = zip(columns, row.tolist(), strict=True)
            self.unsent.append({key: value for key, value in values if not math.isnan(value)})
            await self._post(offset_s)
        await self._tell("POST", "device/end-shift", {})

    async def _tell(self, method: str, path: str, body: dict[str, str]) -> None:
        try:
            request = self.session.request(
                method, path, json=body, headers=_bearer(self.token), raise_for_status=True
            )
            (await request).release()
        except (aiohttp.ClientError, TimeoutError):
            self.playback.replies["failed"] += 1

    async def _post(self, offset_s: float) -> None:
        """The newest fixes go first. One stays queued until the server has acknowledged it."""
        batch = self.unsent[-_MAX_BATCH:]
        try:
            async with self.session.post(
                "fixes", json=batch, headers=_bearer(self.token), raise_for_status=True
            ) as response:
                reply = await response.json()
        except (aiohttp.ClientError, TimeoutError):
            self.playback.replies["failed"] += 1
            return
        del self.unsent[-_MAX_BATCH:]
        self.playback.replies["evaluated" if reply["evaluated"] else "unevaluated"] += 1
        for alert in reply["alerts"]:
            if self.levels.get(alert["id"]) != alert["level"] and alert["role"] == "subject":
                self.on_alert(self.name, alert["hazard"], alert["level"], time.time() - offset_s)
        self.levels = {alert["id"]: alert["level"] for alert in reply["alerts"]}


def _bearer(token: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {token}"}
