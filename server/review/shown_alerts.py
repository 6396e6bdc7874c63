"""Alerts as replies and exports give them."""

from collections.abc import Iterable
from datetime import datetime

from banksman.core.alerting.alerts import MuteReason, Outcome
from banksman.core.geometry.frame import Crs
from banksman.server.messages import LevelName
from banksman.server.review.positions import Located
from banksman.server.storage.alerts import Review, StoredAlert


class ShownEvent(Located):
    """A change, with what the engine saw. The level may repeat, and `clear` ends the alert."""

    happened_at: datetime
    level: str
    exemption: MuteReason | None
    distance_m: float
    probability: float
    margin_m: float
    eta_s: float | None
    model: str
    forecast: list[tuple[float, float]]
    machine_forecast: list[tuple[float, float]] | None


class ShownAlert(Located):
    """`level` is the highest that it reached, and `heard_level` the highest that was not muted.

    A late alert was worked out afterwards, from fixes that came too late to warn anyone.
    `closest_m` is to a machine's body, or else to the hazard zone, and is negative inside.
    `is_uncertain` says that position error leaves open whether the zone was entered.
    These, `closing_mps` and `is_near_miss` are null where they were not recorded.
    """

    id: str
    site_id: int
    device_id: int
    device: str
    hazard_id: int
    hazard_version: int
    hazard: str
    machine_id: int | None
    level: LevelName
    heard_level: LevelName
    current_level: LevelName | None
    exemption: str | None
    outcome: Outcome | None
    is_late: bool
    review: Review | None
    peak_at: datetime
    started_at: datetime
    ended_at: datetime | None
    closest_m: float | None
    closing_mps: float | None
    is_uncertain: bool | None
    is_near_miss: bool | None
    events: list[ShownEvent]


def shown_alerts(crs: Crs, stored: Iterable[StoredAlert]) -> list[ShownAlert]:
    return [
        ShownAlert.of(crs, alert, events=[ShownEvent.of(crs, each) for each in alert.events])
        for alert in stored
    ]
