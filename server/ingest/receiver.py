"""Takes a device's fixes, however they were encoded, and returns its verdict."""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from haversine import Unit, haversine

from banksman.core.operations.coverage import PAUSED
from banksman.core.tracking.fixes import LIVE_FOR_S
from banksman.server.ingest.backlog import Backlog
from banksman.server.ingest.batcher import UNEVALUATED, Batcher, Submission
from banksman.server.ingest.device_clock import DeviceClock, repair_s
from banksman.server.ingest.parsing import Upload
from banksman.server.messages import Muted, Note, ReceivedFix, Verdict
from banksman.server.storage.actions import pauses_of
from banksman.server.storage.database import Database
from banksman.server.storage.fixes import Stamped
from banksman.server.storage.late import LateSpan
from banksman.server.storage.tokens import DeviceIdentity

MOST_REQUESTS_PER_S = 100
# Older fixes add nothing to a forecast, so a backlog costs the live engine next to nothing.
_USEFUL_FOR_S = 60.0
_MOST_FOR_ENGINE = 250
_BACKLOG_FROM = 50
# Further than this beyond a site's reach, where someone is is none of our business.
_KEPT_BEYOND_SITE_M = 500.0
_NOTE_EVERY_S = 20.0
# A receiver with no fix says 0,0. The engine is told of a fix too poor to use.
_NOWHERE_ACCURACY_M = 1e7
_PAUSED = Verdict(
    evaluated=True,
    coverage=PAUSED.state,
    reason=PAUSED.reason,
    alerts=[],
    muted=[Muted(reason="paused", hazard_id=None, hazard=None, machine=None, role="subject")],
)

Uploads = Sequence[tuple[DeviceIdentity, Upload]]


class TooManyRequestsError(Exception):
    """A device is posting far faster than any phone does."""


@dataclass(slots=True)
class _Sender:
    clock: DeviceClock = field(default_factory=DeviceClock)
    app: str = ""
    may_be_delayed: bool = False
    noted_s: float = -math.inf
    second: int = 0
    requests: int = 0


class Receiver:
    def __init__(self, database: Database, batcher: Batcher) -> None:
        self._database = database
        self._batcher = batcher
        self._backlog = Backlog(database)
        self._senders: defaultdict[int, _Sender] = defaultdict(_Sender)
        self._gateways: defaultdict[int, _Sender] = defaultdict(_Sender)

    def receive(self, identity: DeviceIdentity, upload: Upload) -> Verdict:
        """With no observations, this is a heartbeat. Returns once all that is kept is stored."""
        [verdict] = self._receive(self._senders[identity.device_id], [(identity, upload)])
        return verdict

    def receive_many(self, gateway_id: int, uploads: Uploads) -> list[Verdict]:
        """They share the gateway's clock, and its limit on requests."""
        return self._receive(self._gateways[gateway_id], uploads)

    def _receive(self, sender: _Sender, uploads: Uploads) -> list[Verdict]:
        received_s = time.time()
        sender.requests = sender.requests + 1 if sender.second == int(received_s) else 1
        sender.second = int(received_s)
        if sender.requests > MOST_REQUESTS_PER_S:
            raise TooManyRequestsError
        # The fresh fixes go first, and each large backlog after them, by a way of its own.
        fresh, backlogs, verdicts = Submission([], [], [], [], []), [], {}
        for identity, upload in uploads:
            stamped = self._outside_pauses(
                identity, _stamped(identity, upload, sender.clock, received_s)
            )
            history = _to_keep(identity, stamped, upload.counts)
            late = [each for each in history if received_s - (each[0].time_s or 0.0) > LIVE_FOR_S]
            is_paused = identity.paused_from_s <= received_s < identity.paused_until_s
            if late:
                upload.counts["late"] += len(late)
                span = LateSpan(identity.site_id, identity.device_id, *_span_s(late), received_s)
                if is_paused or len(late) >= _BACKLOG_FROM:
                    backlogs.append((late, span))
                    history = history[len(late) :]
                else:
                    fresh.late_spans.append(span)
            if is_paused:
                verdicts[identity.device_id] = _PAUSED
                continue
            fresh.for_engine.extend(_for_engine(identity, stamped, received_s))
            fresh.history.extend(history)
            fresh.notes.extend(
                _notes(
                    identity, upload, self._senders[identity.device_id], sender.clock, received_s
                )
            )
            fresh.plans.extend(upload.plans)
        if len(uploads) > 1:
            fresh.for_engine.sort(key=lambda fix: fix.time_s or 0.0)
        answered = self._batcher.submit(uploads[0][0].site_id, fresh) if fresh.for_engine else {}
        for late, span in backlogs:
            self._backlog.store(late, [span])
        devices = (identity.device_id for identity, _ in uploads)
        return [verdicts.get(each) or answered.get(each, UNEVALUATED) for each in devices]

    def _outside_pauses(self, identity: DeviceIdentity, stamped: list[Stamped]) -> list[Stamped]:
        if not (stamped and identity.paused_from_s):
            return stamped
        pauses = [(identity.paused_from_s, identity.paused_until_s)]
        first_s, last_s = _span_s(stamped)
        if first_s < identity.paused_from_s:
            with self._database.reading() as connection:
                pauses = pauses_of(connection, identity.device_id)
        pauses = [(from_s, to_s) for from_s, to_s in pauses if from_s <= last_s and to_s > first_s]
        return [
            each
            for each in stamped
            if not any(from_s <= (each[0].time_s or 0.0) < to_s for from_s, to_s in pauses)
        ]


def _stamped(
    identity: DeviceIdentity, upload: Upload, clock: DeviceClock, received_s: float
) -> list[Stamped]:
    """In order of corrected time."""
    if not upload.observations:
        return []
    timed = [
        (each.device_time_s + repair_s(each.device_time_s, received_s), each)
        for each in upload.observations
    ]
    timed.sort(key=lambda pair: pair[0])
    sent_s = max((each.sent_s for _, each in timed if each.sent_s), default=None)
    offset_s = clock.observe(
        received_s,
        timed[-1][0],
        sent_s and sent_s + repair_s(sent_s, received_s),
        upload.round_trip_s,
    )
    stamped = []
    for time_s, observed in timed:
        own_s, x, y, accuracy_m = observed[:4]
        if time_s != own_s:
            upload.counts["date_repaired"] += 1
        if not (x or y or identity.frame.is_floor):
            accuracy_m = _NOWHERE_ACCURACY_M
        fix = ReceivedFix(
            device_id=identity.device_id,
            received_s=received_s,
            time_s=time_s + offset_s,
            x=x,
            y=y,
            accuracy_m=accuracy_m,
            speed_mps=observed.speed_mps,
            bearing_deg=observed.bearing_deg,
            facing_deg=observed.facing_deg,
            reversing=observed.reversing,
            ignition=observed.ignition,
        )
        stamped.append((fix, own_s))
    return stamped


def _to_keep(
    identity: DeviceIdentity, stamped: list[Stamped], counts: Counter[str]
) -> list[Stamped]:
    frame = identity.frame
    if frame.is_floor:  # on a floor, a position that is out of reach was refused
        return stamped
    origin, reach_m = (frame.lat, frame.lon), identity.site_reach_m + _KEPT_BEYOND_SITE_M
    kept = []
    for each in stamped:
        lat_lon = each[0].y, each[0].x
        if lat_lon == (0, 0):
            counts["no_position"] += 1
        elif haversine(origin, lat_lon, Unit.METERS, check=False) > reach_m:
            counts["far_from_site"] += 1
        else:
            kept.append(each)
    return kept


def _for_engine(
    identity: DeviceIdentity, stamped: list[Stamped], received_s: float
) -> list[ReceivedFix]:
    """Far fixes go too, unstored, so that the engine can see a device leave."""
    if len(stamped) <= 1:
        return [stamped[0][0] if stamped else ReceivedFix(identity.device_id, received_s)]
    useful = [fix for fix, _ in stamped if abs(received_s - (fix.time_s or 0.0)) < _USEFUL_FOR_S]
    return useful[-_MOST_FOR_ENGINE:] or [stamped[-1][0]]


def _notes(
    identity: DeviceIdentity, upload: Upload, sender: _Sender, clock: DeviceClock, now_s: float
) -> list[Note]:
    """A doubt about the clock goes with every request, so that no restart can forget it."""
    is_news = upload.counts or upload.app != sender.app or clock.may_be_delayed
    if not (is_news or sender.may_be_delayed) and now_s < sender.noted_s + _NOTE_EVERY_S:
        return []
    sender.app, sender.noted_s, sender.may_be_delayed = upload.app, now_s, clock.may_be_delayed
    note = Note(
        device_id=identity.device_id,
        app=upload.app,
        battery_percent=upload.battery_percent,
        counts=dict(upload.counts),
        may_be_delayed=clock.may_be_delayed,
    )
    return [note]


def _span_s(stamped: list[Stamped]) -> tuple[float, float]:
    return stamped[0][0].time_s or 0.0, stamped[-1][0].time_s or 0.0
