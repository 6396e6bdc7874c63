"""Where devices have been, and in what state."""

from sqlalchemy import JSON, BigInteger, Boolean, Double, Index, Integer, LargeBinary, Text

from banksman.server.storage.schema.parts import (
    UtcTime,
    column,
    keyed,
    link,
    numbered,
    optional,
    partial_index,
)

fixes = keyed(
    "fixes",
    # The key is what makes a fix a repeat. No foreign key: checking it would slow every insert.
    column("device_id", Integer, primary_key=True, autoincrement=False),
    column("device_time_s", Double, primary_key=True),
    column("y", Double, primary_key=True),
    column("x", Double, primary_key=True),
    column("time_s", Double),
    column("received_s", Double),
    optional("accuracy_m", Double),
    optional("speed_mps", Double),
    optional("bearing_deg", Double),
    optional("facing_deg", Double),
    optional("reversing", Boolean),
    optional("ignition", Boolean),
    Index(None, "device_id", "time_s"),
    sqlite_with_rowid=False,
)

fix_blocks = keyed(
    "fix_blocks",
    link("device_id", "devices", primary_key=True),
    column("start_s", BigInteger, primary_key=True),
    column("packed", LargeBinary),
)

risk_factors = keyed(
    "risk_factors",
    link("device_id", "devices", primary_key=True),
    column("step_s", Double),
    column("mu_m", JSON),
)

shifts = numbered(
    "shifts",
    link("site_id", "sites"),
    link("device_id", "devices", index=True),
    column("started_at", UtcTime),
    optional("ended_at", UtcTime),
    optional("ended_by", Text),
    Index(None, "site_id", "started_at"),
    partial_index("ix_shifts_open", "site_id", where="ended_at IS NULL"),
)

coverage_changes = keyed(
    "coverage_changes",
    link("device_id", "devices", primary_key=True),
    column("since_s", Double, primary_key=True),
    column("coverage", Text),
    optional("reason", Text),
    sqlite_with_rowid=False,
)
