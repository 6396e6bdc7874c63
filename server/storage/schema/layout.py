"""Sites, and what is on them."""

from sqlalchemy import JSON, BigInteger, Boolean, Double, Index, Integer, LargeBinary, Text

from banksman.core.geometry.frame import WGS84
from banksman.server.storage.schema.parts import (
    UtcTime,
    column,
    keyed,
    link,
    now,
    numbered,
    optional,
)

sites = numbered(
    "sites",
    column("name", Text),
    column("crs", Text, server_default=WGS84),
    # The origin of a site on the map. A floor has none.
    optional("lat", Double),
    optional("lon", Double),
    column("timezone", Text),
    column("radius_m", Double),
    optional("boundary", JSON),
    # How far the boundary and the hazards reach. Positions well beyond it are not stored.
    column("reach_m", Double),
    column("model", Text),
    column("learns_routes", Boolean),
    # Which of `site_models` stands in for the default forecaster; 0 for none.
    column("model_version", Integer, default=0),
    column("model_kind", Text, default=""),
    column("trial", Boolean),
    column("pseudonyms", Boolean),
    column("track_days", Integer),
    column("alert_days", Integer),
    column("lost_after_s", Integer),
    column("escalate_after_s", Integer),
    column("longest_shift_h", Double),
    column("tile_url", Text),
    column("tile_credit", Text),
    # Raised by every change that other processes must notice.
    column("version", Integer, default=1),
    column("created_at", UtcTime, default=now),
)

site_plans = keyed(
    "site_plans",
    link("site_id", "sites", primary_key=True),
    column("image", LargeBinary),
    column("media_type", Text),
    column("x", Double),
    column("y", Double),
    column("width_m", Double),
    column("rotation_deg", Double),
)

site_models = keyed(
    "site_models",
    link("site_id", "sites", primary_key=True),
    column("version", Integer, primary_key=True),
    column("created_at", UtcTime, default=now),
    column("kind", Text),
    optional("contest", JSON),  # an uploaded model has none
    column("content", LargeBinary),
)

gateways = numbered(
    "gateways",
    link("site_id", "sites", index=True),
    column("name", Text),
    column("digest", LargeBinary, nullable=True, unique=True),  # none once it is retired
    column("anonymous", Boolean),
    optional("machine_radius_m", Double),
    optional("heard_s", Double),
    column("is_lost", Boolean, default=False),
)

devices = numbered(
    "devices",
    link("site_id", "sites", index=True),
    column("name", Text),
    column("kind", Text),
    column("category", Text),
    # Printed on a machine, and of use only to the site's own enrolled phones.
    optional("ride_code", Text),
    column("created_at", UtcTime, default=now),
    optional("expires_at", UtcTime),
    optional("retired_at", UtcTime),
    column("awaits_erasure", Boolean, default=False),
    column("sensor", Text),
    # The latest pause, so that the path of a fix need not read `actions`.
    column("paused_from_s", Double, default=0.0),
    column("paused_until_s", Double, default=0.0),
    # What gateways call it. An anonymous device belongs to one, and stands for track after track.
    optional("track", Text),
    link("gateway_id", "gateways", nullable=True),
    column("seen_s", Double, default=0.0),
)

actions = numbered(
    "actions",
    link("site_id", "sites"),
    link("device_id", "devices"),
    column("received_s", Double),
    column("kind", Text),
    link("machine_id", "devices", nullable=True),
    optional("role", Text),
    optional("until_s", Double),
    optional("cause", Text),  # only where the monitor concluded it
    Index(None, "site_id", "id"),
    Index(None, "device_id", "id"),
)

hazards = numbered(
    "hazards", link("site_id", "sites", index=True), link("carrier_id", "devices", nullable=True)
)

hazard_versions = keyed(
    "hazard_versions",
    link("hazard_id", "hazards", primary_key=True),
    column("version", Integer, primary_key=True),
    column("name", Text),
    optional("geometry", JSON),
    column("radius_m", Double),
    column("buffer_m", Double),
    column("applies_to", Text),
    column("sensitivity", Text),
    column("schedule", JSON),
    column("valid_from", UtcTime),
    optional("valid_to", UtcTime),
    optional("hazard_type", Text),
    optional("machine_type", Text),
    # A machine's body. Without one, its hazard is a circle.
    optional("length_m", Double),
    optional("width_m", Double),
    optional("swing_m", Double),
    optional("antenna_forward_m", Double),
)

permits = keyed(
    "permits",
    link("hazard_id", "hazards", primary_key=True),
    link("device_id", "devices", primary_key=True),
    column("since_s", Double),
)

past_permits = keyed(
    "past_permits",
    link("hazard_id", "hazards", primary_key=True),
    link("device_id", "devices", primary_key=True),
    column("since_s", Double, primary_key=True),
    column("until_s", Double),
)

areas = numbered(
    "areas",
    link("site_id", "sites", index=True),
    column("name", Text),
    column("kind", Text),
    column("geometry", JSON),
    column("radius_m", Double),
    column("shields_from", Text),
    column("since_s", Double),
)

past_areas = keyed(
    "past_areas",
    link("site_id", "sites", primary_key=True),
    column("area_id", BigInteger, primary_key=True),
    column("since_s", Double, primary_key=True),
    column("until_s", Double),
    column("name", Text),
    column("kind", Text),
    column("geometry", JSON),
    column("radius_m", Double),
    column("shields_from", Text),
)

risk_ratings = keyed(
    "risk_ratings",
    link("area_id", "areas", primary_key=True),
    column("pair", Text, primary_key=True),
    column("severity", Integer),
    column("detectability", Integer),
)
