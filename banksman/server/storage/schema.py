"""The tables. A column that ends in `_s` is a Unix time; one that ends in `_at` is a timestamp."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy import JSON, Double, Index, Integer, LargeBinary, Table, Text

metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)


class UtcTime(sa.TypeDecorator[datetime]):
    """SQLite keeps no zone, so all times go in and come out as UTC."""

    impl = sa.DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=value.tzinfo or UTC).astimezone(UTC)


def _now() -> datetime:
    return datetime.now(UTC)


def _column(name: str, *what: Any, nullable: bool = False, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, *what, nullable=nullable, **options)


def _link(name: str, table: str, **options: Any) -> sa.Column[Any]:
    return _column(name, sa.ForeignKey(f"{table}.id", ondelete="CASCADE"), **options)


def _numbered(name: str, *columns: Any) -> Table:
    """A table whose ids are never used twice, which SQLite must be told."""
    serial = _column("id", sa.BigInteger().with_variant(Integer, "sqlite"), primary_key=True)
    return Table(name, metadata, serial, *columns, sqlite_autoincrement=True)


sites = _numbered(
    "sites",
    _column("name", Text),
    _column("lat", Double),
    _column("lon", Double),
    _column("timezone", Text),
    _column("radius_m", Double),
    _column("model", Text),
    _column("learns_routes", sa.Boolean),
    # Which of `site_models` stands in for the default forecaster; 0 for none.
    _column("model_version", Integer, default=0),
    # Raised by every change that other processes must notice.
    _column("version", Integer, default=1),
    _column("created_at", UtcTime, default=_now),
)

site_models = Table(
    "site_models",
    metadata,
    _link("site_id", "sites", primary_key=True),
    _column("version", Integer, primary_key=True),
    _column("created_at", UtcTime, default=_now),
    _column("contest", JSON(none_as_null=True), nullable=True),
    _column("content", LargeBinary),
)

learning = Table(
    "learning",
    metadata,
    _link("site_id", "sites", primary_key=True),
    _column("due_s", Double),
    _column("note", JSON(none_as_null=True), nullable=True),
)

leases = Table(
    "leases",
    metadata,
    _link("site_id", "sites", primary_key=True),
    _column("owner", Text, nullable=True),
    _column("epoch", Integer, default=0),
    _column("expires_s", Double, default=0.0),
    _column("ticked_s", Double),
)

live_workers = Table(
    "live_workers",
    metadata,
    _column("owner", Text, primary_key=True),
    _column("seen_s", Double),
)

site_events = _numbered(
    "site_events",
    _link("site_id", "sites"),
    _column("kind", Text),
    _column("started_at", UtcTime),
    _column("ended_at", UtcTime),
    Index(None, "site_id", "started_at"),
)

devices = _numbered(
    "devices",
    _link("site_id", "sites", index=True),
    _column("name", Text),
    _column("kind", Text),
    _column("created_at", UtcTime, default=_now),
    _column("retired_at", UtcTime, nullable=True),
)

tokens = _numbered(
    "tokens",
    _column("digest", LargeBinary, unique=True),
    # An administrator's token has no device.
    _link("device_id", "devices", nullable=True, index=True),
    _column("created_at", UtcTime, default=_now),
)

hazards = _numbered(
    "hazards",
    _link("site_id", "sites", index=True),
    _link("carrier_id", "devices", nullable=True),
)

hazard_versions = Table(
    "hazard_versions",
    metadata,
    _link("hazard_id", "hazards", primary_key=True),
    _column("version", Integer, primary_key=True),
    _column("name", Text),
    _column("geometry", JSON(none_as_null=True), nullable=True),
    _column("radius_m", Double),
    _column("buffer_m", Double),
    _column("applies_to", Text),
    _column("sensitivity", Text),
    _column("valid_from", UtcTime),
    _column("valid_to", UtcTime, nullable=True),
)

fixes = Table(
    "fixes",
    metadata,
    # The key is what makes a fix a repeat. No foreign key: checking it would slow every insert.
    _column("device_id", Integer, primary_key=True, autoincrement=False),
    _column("device_time_s", Double, primary_key=True),
    _column("lat", Double, primary_key=True),
    _column("lon", Double, primary_key=True),
    _column("time_s", Double),
    _column("received_s", Double),
    _column("accuracy_m", Double, nullable=True),
    _column("speed_mps", Double, nullable=True),
    _column("bearing_deg", Double, nullable=True),
    Index(None, "device_id", "time_s"),
    sqlite_with_rowid=False,
)

inbox = Table(
    "inbox",
    metadata,
    _column("batch_id", sa.BigInteger, primary_key=True, autoincrement=False),
    _column("site_id", Integer),
    _column("received_s", Double),
    _column("fixes", LargeBinary),
)

verdicts = Table(
    "verdicts",
    metadata,
    _column("batch_id", sa.BigInteger, primary_key=True, autoincrement=False),
    _column("written_s", Double),
    _column("by_device", LargeBinary),
)

snapshots = Table(
    "snapshots",
    metadata,
    _link("site_id", "sites", primary_key=True),
    _column("taken_s", Double),
    _column("sightings", LargeBinary),
)

risk_factors = Table(
    "risk_factors",
    metadata,
    _link("device_id", "devices", primary_key=True),
    _column("mu_m", JSON),
)

alerts = Table(
    "alerts",
    metadata,
    _column("id", Text, primary_key=True),
    _link("site_id", "sites"),
    _link("device_id", "devices"),
    _link("hazard_id", "hazards"),
    _column("hazard_version", Integer),
    _column("level", Text),  # the highest that it has reached
    _column("current_level", Text, nullable=True),
    _column("outcome", Text, nullable=True),
    _column("started_at", UtcTime),
    _column("ended_at", UtcTime, nullable=True),
    # Where the device was when the alert reached its highest level.
    _column("lat", Double),
    _column("lon", Double),
    Index(None, "site_id", "started_at", "id"),
    Index(None, "device_id", "started_at"),
    Index(
        "ix_alerts_open",
        "site_id",
        postgresql_where=sa.text("ended_at IS NULL"),
        sqlite_where=sa.text("ended_at IS NULL"),
    ),
)

alert_events = _numbered(
    "alert_events",
    _link("alert_id", "alerts", index=True),
    _column("happened_at", UtcTime),
    _column("level", Text),
    _column("lat", Double),
    _column("lon", Double),
    _column("distance_m", Double),
    _column("probability", Double),
    _column("margin_m", Double),
    _column("eta_s", Double, nullable=True),
    _column("model", Text),
    # [lon, lat] at the fix and at each horizon.
    _column("forecast", JSON),
    _column("machine_forecast", JSON(none_as_null=True), nullable=True),
)

scores = Table(
    "scores",
    metadata,
    _link("site_id", "sites", primary_key=True),
    _column("hour", Integer, primary_key=True),  # since 1970
    _link("hazard_id", "hazards", primary_key=True),
    _column("model", Text, primary_key=True),
    _column("step_s", Double),
    _column("horizons", Integer),
    _column("counts", LargeBinary),
)
