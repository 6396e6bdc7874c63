"""Plays a floor's tracks against a server at true speed, as one gateway would."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable
from typing import Any

import aiohttp
import numpy as np
import pandas as pd

from banksman.core.tracking.fixes import SIGNAL_COLUMNS

_POST_EVERY_S = 0.1

# Told of each track, hazard name and level when it is first heard of, with the track's time.
OnAlert = Callable[[str, str, str, float], object]


async def play_gateway(
    session: aiohttp.ClientSession,
    token: str,
    fixes: pd.DataFrame,
    offset_s: float,
    replies: Counter[str],
    on_alert: OnAlert,
) -> None:
    """What the server has not acknowledged is sent again with the next post."""
    due_s = fixes["received"].to_numpy() + offset_s
    posted = fixes.assign(t=fixes["t"] + offset_s, x=fixes["lon"], y=fixes["lat"])
    posted = posted[["track", "t", "x", "y", "accuracy", "kind", *SIGNAL_COLUMNS]]
    sent, levels = 0, dict[str, str]()
    for post_s in np.arange(due_s[0], due_s[-1] + 2 * _POST_EVERY_S, _POST_EVERY_S):
        await asyncio.sleep(post_s - time.time())
        until = int(np.searchsorted(due_s, time.time(), side="right"))
        due = list(map(as_posted, posted[sent:until].to_dict("records")))
        body = {"fixes": due, "sent_at": time.time()}
        try:
            async with session.post(
                "gateway/fixes",
                json=body,
                headers=bearer(token),
                raise_for_status=True,
            ) as response:
                reply = await response.json()
        except (aiohttp.ClientError, TimeoutError):
            replies["failed"] += 1
            continue
        sent = until
        replies["evaluated" if reply["evaluated"] else "unevaluated"] += 1
        for track in reply["tracks"]:
            for alert in track["alerts"]:
                if levels.get(alert["id"]) != alert["level"] and alert["role"] == "subject":
                    levels[alert["id"]] = alert["level"]
                    on_alert(track["track"], alert["hazard"], alert["level"], post_s - offset_s)


def as_posted(fix: dict[Any, Any]) -> dict[str, Any]:
    """A row of a track, without what is unknown, and with its flags as booleans."""
    return {
        key: bool(value) if key in ("reversing", "ignition") else value
        for key, value in fix.items()
        if not pd.isna(value)
    }


def bearer(token: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {token}"}
