"""A gateway's post, parted into each of its devices' fixes."""

import time
from collections.abc import Mapping
from typing import NamedTuple

from banksman.core.errors import InputError
from banksman.core.tracking.fixes import Kind
from banksman.core.validation import Name, convert
from banksman.server.ingest.parsing import (
    PostedFix,
    Rejection,
    Upload,
    observe,
    with_signals_read,
    within_limit,
)
from banksman.server.storage import gateways
from banksman.server.storage.database import Database
from banksman.server.storage.gateways import Gateway, Sort
from banksman.server.storage.sites import Site
from banksman.server.storage.tokens import DeviceIdentity, identities_by_id

MOST_TRACKS = 1000


class TrackedFix(PostedFix, kw_only=True):
    """`kind` and `category` count only when the track is first seen."""

    track: Name | int
    kind: Kind = "worker"
    category: Name | None = None


class Parted(NamedTuple):
    uploads: dict[str, Upload]
    sorts: dict[str, Sort]
    rejected: list[Rejection]


def part_by_track(fixes: list[object], sent_at: float | str | None, site: Site) -> Parted:
    """A bad fix costs no other."""
    parted, frame = Parted({}, {}, []), site.frame()
    for index, (fields, unread) in enumerate(map(with_signals_read, within_limit(fixes))):
        try:
            fix = convert(fields, TrackedFix)
            fix.sent_at = fix.sent_at or sent_at
            observation = observe(fix, frame, site.radius_m)
        except InputError as error:
            parted.rejected.append(Rejection(index, error.field, str(error)))
            continue
        track = str(fix.track)
        if track not in parted.uploads:
            parted.uploads[track] = Upload("gateway")
            parted.sorts[track] = Sort(fix.kind, fix.category or fix.kind)
        parted.uploads[track].observations.append(observation)
        parted.uploads[track].counts.update(unread)
    if len(parted.uploads) > MOST_TRACKS:
        raise InputError(f"fixes: a post holds at most {MOST_TRACKS} tracks")
    return parted


class _Claims(NamedTuple):
    site_version: int
    until_s: float
    identities: dict[str, DeviceIdentity]


class TrackDirectory:
    """What a web process remembers of whose each track is, so that most posts need no write."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._claims: dict[int, _Claims] = {}

    def devices_for(
        self, gateway: Gateway, site: Site, tracks: Mapping[str, Sort]
    ) -> dict[str, DeviceIdentity]:
        """Note that the gateway is there, and find each of these tracks' devices."""
        now_s, claims = time.time(), self._claims.get(gateway.id)
        if claims is None or claims.site_version != site.version or now_s > claims.until_s:
            claims = _Claims(site.version, now_s + gateways.CLAIM_GOOD_FOR_S, {})
            self._claims[gateway.id] = claims
        if new := {name: sort for name, sort in tracks.items() if name not in claims.identities}:
            with self._database.writing() as connection:
                claimed = gateways.claim_tracks(connection, gateway, new)
                found = identities_by_id(connection, claimed.values())
            claims.identities.update((name, found[device]) for name, device in claimed.items())
        if now_s - (gateway.heard_s or 0.0) > gateways.NOTE_HEARD_EVERY_S:
            with self._database.writing() as connection:
                gateways.note_heard(connection, gateway.id)
        return claims.identities
