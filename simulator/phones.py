"""Plays tracks against a server at true speed, as phones or a floor's gateway would."""

import asyncio
import math
import time
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any

import aiohttp
import numpy as np
import pandas as pd

from banksman.core.site.hazard_spec import HazardSpec
from banksman.core.tracking.fixes import SIGNAL_COLUMNS
from banksman.formats.named_rules import NO_RULES, ROLES, NamedAction, NamedRules
from banksman.formats.tracks import Tracks
from banksman.simulator.gateway import OnAlert, as_posted, bearer, play_gateway
from banksman.simulator.supervising import SiteSetUp

_HEARTBEAT_AFTER_S = 1.5
_TIMEOUT_S = 5.0
_MAX_BATCH = 1000
_START_TOGETHER_WITHIN_S = 5.0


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
        set_up = SiteSetUp(session, server, token)
        fixes = tracks.fixes
        origin = {"lat": fixes["lat"].median(), "lon": fixes["lon"].median()}
        options = ({} if tracks.on_floor else origin) | (site_options or {})
        site = await set_up.call("POST", "sites", {"name": site_name, **options})
        # Tracks that come and go are a camera's or a scanner's, and get no devices of their own.
        starts_s = fixes.groupby("track")["t"].min()
        is_anonymous = tracks.on_floor and np.ptp(starts_s) > _START_TOGETHER_WITHIN_S
        kinds = {} if is_anonymous else fixes.groupby("track")["kind"].first().to_dict()
        await set_up.equip(site["id"], kinds, hazards, rules)
        if tracks.on_floor:
            feed = {"name": "Simulated feed", "anonymous": bool(is_anonymous)}
            gateway = await set_up.call("POST", f"sites/{site['id']}/gateways", feed)
        playback, first_s = Playback(site["id"]), fixes["t"].min()
        while True:
            await set_up.play([each for each in rules.actions if each.t <= first_s], -math.inf)
            playback.started_s = math.ceil(time.time())
            offset_s = playback.started_s - first_s
            if tracks.on_floor:
                await play_gateway(
                    session, gateway["token"], fixes, offset_s, playback.replies, on_alert
                )
            else:
                phones = [
                    _Phone(session, set_up, name, playback, on_alert).play(own, rules, offset_s)
                    for name, own in fixes.groupby("track")
                ]
                later = [each for each in rules.actions if first_s < each.t <= fixes["t"].max()]
                await asyncio.gather(set_up.play(later, offset_s), *phones)
            playback.rounds += 1
            if not repeat:
                return playback


@dataclass
class _Phone:
    session: aiohttp.ClientSession
    set_up: SiteSetUp
    name: str
    playback: Playback
    on_alert: OnAlert
    unsent: list[dict[str, Any]] = field(default_factory=list)
    levels: dict[str, str] = field(default_factory=dict)

    @property
    def token(self) -> str:
        return self.set_up.devices[self.name]["token"]

    async def play(self, fixes: pd.DataFrame, rules: NamedRules, offset_s: float) -> None:
        columns = ["t", "lat", "lon", "accuracy", "speed", "bearing", *SIGNAL_COLUMNS]
        rows = fixes.assign(t=fixes["t"] + offset_s)[columns].to_numpy()
        actions = deque(each for each in rules.actions if each.track == self.name)
        await asyncio.sleep(fixes["t"].iloc[0] + offset_s - time.time())
        if self.playback.rounds:
            await self._tell("POST", "device/start-shift", {})
        for due_s, row in zip(fixes["received"] + offset_s, rows, strict=True):
            while actions and actions[0].t + offset_s <= due_s:
                await self._wait_until(actions[0].t + offset_s, offset_s)
                await self._act(actions.popleft(), offset_s)
            await self._wait_until(due_s, offset_s)
            self.unsent.append(as_posted(dict(zip(columns, row.tolist(), strict=True))))
            await self._post(offset_s)
        await self._tell("POST", "device/end-shift", {})

    async def _wait_until(self, due_s: float, offset_s: float) -> None:
        while due_s - time.time() > _HEARTBEAT_AFTER_S + 0.1:
            await asyncio.sleep(_HEARTBEAT_AFTER_S)
            await self._post(offset_s)
        await asyncio.sleep(due_s - time.time())

    async def _act(self, action: NamedAction, offset_s: float) -> None:
        verb = action.action
        if verb in ROLES:
            code = self.set_up.ride_codes[action.target]
            await self._tell("PUT", "device/ride", {"code": code, "role": ROLES[verb]})
        elif verb == "leave":
            await self._tell("DELETE", "device/ride", {})
        elif verb in ("pause", "resume"):
            left_s = action.t + offset_s + 60 * action.minutes - time.time()
            minutes = min(max(left_s / 60, 0), action.minutes) if verb == "pause" else 0
            await self._tell("POST", "device/pause", {"minutes": minutes})
        elif verb in ("start_shift", "end_shift"):
            await self._tell("POST", f"device/{verb.replace('_', '-')}", {})

    async def _tell(self, method: str, path: str, body: dict[str, Any]) -> None:
        try:
            async with self.session.request(
                method, path, json=body, headers=bearer(self.token)
            ) as response:
                # A refusal, as of a machine that is too far off, is part of the scenario.
                if response.status not in (HTTPStatus.CONFLICT, HTTPStatus.UNPROCESSABLE_ENTITY):
                    response.raise_for_status()
        except (aiohttp.ClientError, TimeoutError):
            self.playback.replies["failed"] += 1

    async def _post(self, offset_s: float) -> None:
        """The newest fixes go first. One stays queued until the server has acknowledged it."""
        batch = self.unsent[-_MAX_BATCH:]
        try:
            async with self.session.post(
                "fixes", json=batch, headers=bearer(self.token), raise_for_status=True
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
