"""What processes pass to each other. None of it is history."""

from sqlalchemy import JSON, BigInteger, Double, Integer, LargeBinary, Text

from banksman.server.storage.schema.parts import (
    column,
    keyed,
    link,
    numbered,
    optional,
)

leases = keyed(
    "leases",
    link("site_id", "sites", primary_key=True),
    optional("owner", Text),
    column("epoch", Integer, default=0),
    column("expires_s", Double, default=0.0),
    column("ticked_s", Double),
)

live_workers = keyed(
    "live_workers", column("owner", Text, primary_key=True), column("seen_s", Double)
)

inbox = keyed(
    "inbox",
    column("batch_id", BigInteger, primary_key=True, autoincrement=False),
    column("site_id", Integer),
    column("received_s", Double),
    column("post", LargeBinary),
)

verdicts = keyed(
    "verdicts",
    column("batch_id", BigInteger, primary_key=True, autoincrement=False),
    column("written_s", Double),
    column("by_device", LargeBinary),
)

# What the console shows.
device_views = keyed(
    "device_views", link("site_id", "sites", primary_key=True), column("packed", LargeBinary)
)

monitor_snapshots = keyed(
    "monitor_snapshots",
    link("site_id", "sites", primary_key=True),
    column("last_action_id", BigInteger),
    column("packed", LargeBinary),
)

late_spans = numbered(
    "late_spans",
    column("site_id", Integer),
    # With no device, it is all of them: the engine was down.
    optional("device_id", Integer),
    column("start_s", Double),
    column("end_s", Double),
    column("received_s", Double),
)

learning = keyed(
    "learning",
    link("site_id", "sites", primary_key=True),
    column("due_s", Double),
    optional("note", JSON),
)

targets = numbered(
    "targets",
    link("site_id", "sites", index=True),
    column("name", Text),
    column("kind", Text),
    column("url", Text),
    column("secret", Text),
    column("events", JSON),
    optional("last_outcome", Text),
)

outbox = numbered(
    "outbox",
    link("target_id", "targets"),
    column("message_id", Text),
    column("message", JSON),
    column("attempts", Integer, default=0),
    column("due_s", Double, index=True),
    column("expires_s", Double),
)

disk_readings = keyed(
    "disk_readings",
    column("hour", Integer, primary_key=True, autoincrement=False),
    column("used_bytes", BigInteger),
    optional("free_bytes", BigInteger),
)
