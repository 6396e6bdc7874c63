"""Alerts, incidents, and the counts that outlive them."""

from sqlalchemy import JSON, BigInteger, Boolean, Double, Index, Integer, LargeBinary, Text

from banksman.server.storage.schema.parts import (
    UtcTime,
    column,
    keyed,
    link,
    now,
    numbered,
    optional,
    partial_index,
)

# Before closest approaches were kept, supervisors were asked about every danger that was heard.
# A query must spell this as the index does, or it will not be used.
NEAR_MISS_SQL = "coalesce(is_near_miss, heard_level = 'danger')"

alerts = keyed(
    "alerts",
    column("id", Text, primary_key=True),
    link("site_id", "sites"),
    link("device_id", "devices"),
    link("hazard_id", "hazards"),
    column("hazard_version", Integer),
    column("level", Text),  # the highest that it has reached
    column("heard_level", Text),  # the highest that was not exempt
    optional("current_level", Text),  # as heard
    optional("exemption", Text),
    optional("outcome", Text),
    column("is_late", Boolean),
    optional("review", Text),
    column("started_at", UtcTime),
    optional("ended_at", UtcTime),
    # When and where it reached its highest level.
    column("peak_at", UtcTime),
    column("x", Double),
    column("y", Double),
    optional("closest_m", Double),
    optional("closing_mps", Double),
    optional("is_uncertain", Boolean),
    optional("is_near_miss", Boolean),
    Index(None, "site_id", "started_at", "id"),
    Index("ix_alerts_closest", "site_id", "closest_m", "started_at", "id"),
    Index("ix_alerts_fastest", "site_id", "closing_mps", "started_at", "id"),
    partial_index("ix_alerts_near_misses", "site_id", "started_at", "id", where=NEAR_MISS_SQL),
    Index(None, "device_id", "started_at"),
    Index(None, "hazard_id", "started_at"),
    Index(None, "site_id", "outcome", "started_at", "id"),
    # It holds all that the reports read.
    Index(
        "ix_alerts_reports",
        "site_id",
        "heard_level",
        "started_at",
        "hazard_id",
        "outcome",
        "y",
        "x",
    ),
    partial_index("ix_alerts_open", "site_id", "device_id", where="ended_at IS NULL"),
)

alert_events = numbered(
    "alert_events",
    link("alert_id", "alerts", index=True),
    column("happened_at", UtcTime),
    column("level", Text),
    optional("exemption", Text),
    column("x", Double),
    column("y", Double),
    column("distance_m", Double),
    column("probability", Double),
    column("margin_m", Double),
    optional("eta_s", Double),
    column("model", Text),
    # [x, y] at the fix and at each horizon.
    column("forecast", JSON),
    optional("machine_forecast", JSON),
)

alert_plays = keyed(
    "alert_plays",
    link("alert_id", "alerts", primary_key=True),
    link("device_id", "devices", primary_key=True),
    column("level", Text, primary_key=True),
    column("played_at", UtcTime, default=now),
)

# The half minute of tracks around an alert, saved just before the tracks expire.
alert_clips = keyed(
    "alert_clips", link("alert_id", "alerts", primary_key=True), column("packed", LargeBinary)
)

incidents = keyed(
    "incidents",
    column("id", Text, primary_key=True),
    link("site_id", "sites"),
    column("kind", Text),
    optional("hazard_id", Integer),
    optional("alert_id", Text),
    column("device_ids", JSON),
    column("ongoing_ids", JSON),
    column("is_ongoing", Boolean),
    link("gateway_id", "gateways", nullable=True),
    column("started_at", UtcTime),
    column("latest_at", UtcTime),
    optional("escalated_at", UtcTime),
    optional("acknowledged_at", UtcTime),
    optional("acknowledged_by", Text),
    optional("note", Text),
    Index(None, "site_id", "started_at"),
    partial_index("ix_incidents_waiting", "site_id", where="acknowledged_at IS NULL"),
)

near_misses = numbered(
    "near_misses",
    link("site_id", "sites", index=True),
    column("happened_at", UtcTime),
    column("x", Double),
    column("y", Double),
    column("note", Text),
    column("logged_by", Text),
)

site_events = numbered(
    "site_events",
    link("site_id", "sites"),
    column("kind", Text),
    column("started_at", UtcTime),
    column("ended_at", UtcTime),
    Index(None, "site_id", "started_at"),
)

scores = keyed(
    "scores",
    link("site_id", "sites", primary_key=True),
    column("hour", Integer, primary_key=True),  # since 1970
    link("hazard_id", "hazards", primary_key=True),
    column("model", Text, primary_key=True),
    column("step_s", Double),
    column("horizons", Integer),
    column("counts", LargeBinary),
)

tracking = keyed(
    "tracking",
    link("site_id", "sites", primary_key=True),
    column("quarter_s", BigInteger, primary_key=True),  # time zones differ by quarter hours
    column("on_shift_s", Double),
    column("tracked_s", Double),
    column("warnings_on_s", Double),
)

interfaces = keyed(
    "interfaces",
    link("area_id", "areas", primary_key=True),
    column("quarter_s", BigInteger, primary_key=True),
    column("pair", Text, primary_key=True),
    column("count", Integer),
)
