"""Each site's monitor, saved every few seconds so that another worker can take it over."""

from typing import NamedTuple

import sqlalchemy as sa

from banksman.core.snapshot import Snapshot
from banksman.server.storage.database import replace_rows
from banksman.server.storage.schema import monitor_snapshots


class Saved(NamedTuple):
    snapshot: Snapshot | None = None
    last_action_id: int = 0  # that the monitor had taken


def save_snapshot(
    connection: sa.Connection, site_id: int, snapshot: Snapshot, last_action_id: int
) -> None:
    row = {"site_id": site_id, "last_action_id": last_action_id, "packed": snapshot.to_bytes()}
    replace_rows(connection, monitor_snapshots, [row])


def load_snapshot(connection: sa.Connection, site_id: int) -> Saved:
    row = connection.execute(monitor_snapshots.select().filter_by(site_id=site_id)).first()
    return Saved(Snapshot.from_bytes(row.packed), row.last_action_id) if row else Saved()
