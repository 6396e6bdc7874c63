"""Traccar Client: a query string before version 9, JSON in 9, and a form from 10."""

import json
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl

from banksman.server.ingest.parsing import Upload, within_limit
from banksman.server.protocols.key_values import MPS_PER_KNOT, member, number, parse_key_values


def parse_traccar(query: Mapping[str, str], body: bytes) -> Upload:
    # JSON comes first: it also holds a string made to look like a form, without speed or accuracy.
    if body.lstrip().startswith(b"{"):
        return _parse_json(load_json(body))
    form = dict(parse_qsl(body.decode(errors="replace")))
    return parse_key_values("traccar", {**query, **form}, MPS_PER_KNOT)


def load_json(body: bytes) -> Any:
    """None if it is not JSON: an error would block the app's queue for ever."""
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        return None


def _parse_json(message: Any) -> Upload:
    upload, locations = Upload("traccar"), member(message, "location")
    if message is None:
        upload.counts["bad_message"] += 1
    for location in within_limit(locations if isinstance(locations, list) else [locations]):
        upload.is_sos |= member(location, "extras", "alarm") == "sos"
        if coords := member(location, "coords"):
            upload.add(
                {
                    "t": member(location, "timestamp"),
                    "lat": member(coords, "latitude"),
                    "lon": member(coords, "longitude"),
                    "accuracy": number(member(coords, "accuracy")),
                    "speed": number(member(coords, "speed")),
                    "bearing": number(member(coords, "heading")),
                    "battery_percent": number(member(location, "battery", "level"), 100),
                }
            )
    return upload
