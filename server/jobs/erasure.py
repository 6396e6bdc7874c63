"""Erases all that is held of a worker."""

from datetime import UTC, datetime, timedelta

import numpy as np
import sqlalchemy as sa

from banksman.server.jobs.pacing import briefly, delete_briefly
from banksman.server.storage import devices, fixes, incidents, schema
from banksman.server.storage.database import Database
from banksman.server.storage.lent_fixes import are_lent

# The monitor must have let go of a device before its rows go.
_ERASE_AFTER = timedelta(seconds=4)


def erase_due_workers(database: Database) -> None:
    table = schema.devices
    with database.reading() as connection:
        is_due = table.c.awaits_erasure & (table.c.retired_at < datetime.now(UTC) - _ERASE_AFTER)
        erased = connection.execute(sa.select(table.c.id, table.c.site_id).where(is_due)).all()
    for worker_id, site_id in erased:
        _erase_lent_fixes(database, site_id, worker_id)
        briefly(database, incidents.erase_device, site_id, worker_id)
        for rows in (schema.fixes, schema.fix_blocks, schema.coverage_changes, schema.alerts):
            delete_briefly(database, rows, rows.c.device_id == worker_id)
        delete_briefly(database, table, table.c.id == worker_id)


def _erase_lent_fixes(database: Database, site_id: int, worker_id: int) -> None:
    """First, since only the worker's own fixes show which of a machine's are theirs."""
    with database.reading() as connection:
        listed = devices.list_devices(connection, site_id, retired_too=True)
        machines = [each.id for each in listed if each.kind == "machine"]
        for own in fixes.walk_fixes(connection, worker_id, 0.0, 1e10) if machines else ():
            if len(own):
                start_s, end_s = own[[0, -1], fixes.TIME].tolist()
                theirs = fixes.fixes_between(connection, machines, start_s, end_s + 1)
                rows = np.concatenate([own, theirs])
                if len(lent := rows[are_lent(rows, machines)]):
                    briefly(database, fixes.delete_fixes, lent)
