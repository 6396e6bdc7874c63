"""OwnTracks over HTTP. A `transition` in our reply becomes a notification on the phone."""

import time
from typing import Any

from banksman.server.ingest.parsing import Upload
from banksman.server.messages import OpenAlert, Verdict
from banksman.server.protocols.key_values import member, number

# Not in every reply, which would be a notification a second; but again soon, in case one was lost.
_REPEAT_AFTER_S = 3.0


def parse_owntracks(message: Any) -> Upload:
    """Everything but a location is a heartbeat, and so is a ping, which re-stamps an old fix."""
    upload = Upload("owntracks")
    if member(message, "_type") == "location" and message.get("t") != "p":
        upload.add(
            {
                "t": message.get("tst"),
                "lat": message.get("lat"),
                "lon": message.get("lon"),
                "accuracy": number(message.get("acc")),
                "speed": number(message.get("vel"), 1 / 3.6),
                "bearing": number(message.get("cog")),
                "battery_percent": number(message.get("batt")),
            }
        )
    return upload


class OwnTracksReplies:
    def __init__(self) -> None:
        # By device and (alert, level, behind): when it was first and last sent.
        self._sent_s: dict[int, dict[tuple[str, str, bool], tuple[float, float]]] = {}

    def reply(self, device_id: int, upload: Upload, verdict: Verdict) -> list[dict[str, Any]]:
        now_s, before = time.time(), self._sent_s.get(device_id, {})
        sent_s: dict[tuple[str, str, bool], tuple[float, float]] = {}
        transitions = []
        lon, lat = upload.observations[0][1:3] if upload.observations else (0.0, 0.0)
        for alert in verdict.alerts:
            if alert.level == "buffer":
                continue
            key = alert.id, alert.level, alert.behind
            first_s, last_s = sent_s[key] = before.get(key, (now_s, 0.0))
            if now_s - last_s >= _REPEAT_AFTER_S:
                sent_s[key] = first_s, now_s
                # A repeat keeps its time, so that it replaces the notification before it.
                times = {"tst": int(first_s), "wtst": int(first_s)}
                place = {"lat": lat, "lon": lon, "acc": 0}
                kind = {"_type": "transition", "tid": "!!", "event": "enter", "t": "c"}
                transitions.append(kind | times | place | {"desc": _describe(alert)})
        self._sent_s[device_id] = sent_s
        return transitions


def _describe(alert: OpenAlert) -> str:
    if alert.role == "subject":
        what = f"{alert.hazard} reversing" if alert.behind else alert.hazard
    else:
        who = "another machine" if alert.subject_kind == "machine" else "someone"
        what = f"{who} {'behind' if alert.behind else 'near'} {alert.hazard}"
    soon = f" in {alert.eta_s:.0f} s" if alert.level == "warning" and alert.eta_s else ""
    return f"{alert.level.upper()}: {what}{soon}"
