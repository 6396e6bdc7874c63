"""Overland: batches of GeoJSON Features, not all of which are fixes."""

from typing import Any

from banksman.server.ingest.parsing import Upload, within_limit
from banksman.server.protocols.key_values import member, number

ONE_A_SECOND = {
    "send_interval": "1s",
    "main": {"desired_accuracy": "best", "pause_automatically": False, "min_time": "1s"},
}


def parse_overland(message: Any) -> Upload:
    """`current` is the newest fix, sent ahead of its turn while a backlog drains."""
    upload, queued = Upload("overland"), member(message, "locations")
    for feature in [
        *within_limit(queued if isinstance(queued, list) else []),
        member(message, "current"),
    ]:
        details, corners = member(feature, "properties"), member(feature, "geometry", "coordinates")
        if (
            not isinstance(corners, list)
            or member(details, "action")
            or member(details, "type") == "trip"
        ):
            continue
        measured = {
            "t": member(details, "timestamp"),
            "accuracy": number(member(details, "horizontal_accuracy")),
            "speed": number(member(details, "speed")),
            "bearing": number(member(details, "course")),
            "battery_percent": number(member(details, "battery_level"), 100),
        }
        upload.add(dict(zip(["lon", "lat"], corners, strict=False)) | measured)
    return upload
