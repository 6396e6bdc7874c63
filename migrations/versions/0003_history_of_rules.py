"""Rides, pauses, parking, permits and areas get a history, and a site's monitor a snapshot."""

import struct
import time
from math import nan
from typing import Any

import msgspec
import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    _start_actions()
    _keep_past_rules()
    _part_snapshots_from_views()
    op.add_column("devices", sa.Column("sensor", sa.Text(), nullable=False, server_default="phone"))
    op.execute(
        "UPDATE devices SET sensor = 'precise' "
        "WHERE track IS NOT NULL OR site_id IN (SELECT id FROM sites WHERE crs = 'local')"
    )


def _link(name: str, table: str, **options: Any) -> sa.Column[Any]:
    options.setdefault("nullable", False)
    return sa.Column(name, _ID, sa.ForeignKey(f"{table}.id", ondelete="CASCADE"), **options)


def _required(name: str, kind: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, **options)


def _start_actions() -> None:
    op.create_table(
        "actions",
        _required("id", _ID, primary_key=True),
        _link("site_id", "sites"),
        _link("device_id", "devices"),
        _required("received_s", sa.Double()),
        _required("kind", sa.Text()),
        _link("machine_id", "devices", nullable=True),
        sa.Column("role", sa.Text()),
        sa.Column("until_s", sa.Double()),
        sa.Column("cause", sa.Text()),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_actions_site_id_id", "actions", ["site_id", "id"])
    op.create_index("ix_actions_device_id_id", "actions", ["device_id", "id"])
    # When a ride began was not kept. One that is going on is taken to begin now.
    standing = [
        "shift_asked_s, 'end_shift', NULL, NULL, NULL FROM devices "
        "WHERE NOT wants_shift AND kind = 'worker'",
        "paused_from_s, 'pause', NULL, NULL, paused_until_s FROM devices WHERE paused_from_s > 0",
        "parked_since_s, 'park', NULL, NULL, NULL FROM devices WHERE parked_since_s IS NOT NULL",
        "left_s, 'leave', machine_id, role, NULL FROM devices JOIN rides ON worker_id = id "
        "WHERE left_s IS NOT NULL",
        f"{time.time()}, 'board', machine_id, role, NULL FROM devices JOIN rides ON worker_id = id "
        "WHERE left_s IS NULL",
    ]
    for rest in standing:
        op.execute(
            "INSERT INTO actions (site_id, device_id, received_s, kind, machine_id, role, until_s) "
            f"SELECT site_id, id, {rest}"
        )
    op.drop_table("rides")
    for name in ("parked_since_s", "shift_asked_s", "wants_shift"):
        op.execute(f"ALTER TABLE devices DROP COLUMN {name}")


def _keep_past_rules() -> None:
    for table in ("permits", "areas"):
        op.add_column(table, _required("since_s", sa.Double(), server_default="0"))
    op.create_table(
        "past_permits",
        _link("hazard_id", "hazards", primary_key=True),
        _link("device_id", "devices", primary_key=True),
        _required("since_s", sa.Double(), primary_key=True),
        _required("until_s", sa.Double()),
    )
    op.create_table(
        "past_areas",
        _link("site_id", "sites", primary_key=True),
        _required("area_id", sa.BigInteger(), primary_key=True),
        _required("since_s", sa.Double(), primary_key=True),
        _required("until_s", sa.Double()),
        _required("name", sa.Text()),
        _required("kind", sa.Text()),
        _required("geometry", sa.JSON()),
        _required("radius_m", sa.Double()),
        _required("shields_from", sa.Text()),
    )


def _part_snapshots_from_views() -> None:
    """The views hold the only position of a machine that has stood for longer than tracks last."""
    snapshots = op.create_table(
        "monitor_snapshots",
        _link("site_id", "sites", primary_key=True),
        _required("last_action_id", sa.BigInteger()),
        _required("packed", sa.LargeBinary()),
    )
    op.create_table(
        "device_views",
        _link("site_id", "sites", primary_key=True),
        _required("packed", sa.LargeBinary()),
    )
    op.execute("INSERT INTO device_views SELECT site_id, sightings FROM snapshots")
    op.drop_table("snapshots")
    shown = op.get_bind().exec_driver_sql("SELECT site_id, packed FROM device_views").all()
    op.bulk_insert(
        snapshots,
        [{"site_id": site, "last_action_id": 0, "packed": _snapshot(v)} for site, v in shown],
    )


def _snapshot(views: bytes) -> bytes:
    """Of version 1, with each device's last fix and nothing else."""
    devices, now_s = [], 0.0
    for device, _, _, time_s, accuracy_m, speed_mps, path, *_ in msgspec.msgpack.decode(views):
        if path:
            position = struct.unpack_from("2d", path)
            fix = device, time_s, time_s, position, accuracy_m, speed_mps, (nan, nan)
            devices.append({"id": device, "fix": fix})
            now_s = max(now_s, time_s)
    return msgspec.msgpack.encode({"version": 1, "now_s": now_s, "devices": devices})
