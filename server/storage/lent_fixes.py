"""A machine that follows its operator's phone has a copy of each of the phone's fixes.

A copy is known by having the same times and position as its original.
"""

from collections.abc import Collection, Iterable

import numpy as np
import sqlalchemy as sa

from banksman.core.geometry.arrays import Flags, Floats
from banksman.core.tracking.fixes import Fix
from banksman.server.messages import ReceivedFix
from banksman.server.storage import fixes

_SHARED = [fixes.RECEIVED, fixes.TIME, fixes.X, fixes.Y]


def store_lent(
    connection: sa.Connection, lent: Collection[tuple[int, Fix]], received: Iterable[ReceivedFix]
) -> None:
    """`lent` has each machine with its operator's fix, and `received` those fixes as they came."""
    if lent:
        machines = {(fix.device, fix.time_s): machine for machine, fix in lent}
        copies = [
            (fix._replace(device_id=machines[fix.device_id, fix.time_s]), fix.time_s)
            for fix in received
            if fix.time_s and (fix.device_id, fix.time_s) in machines
        ]
        fixes.store_fixes(connection, copies)


def are_lent(rows: Floats, machine_ids: Collection[int]) -> Flags:
    """Which rows are a machine's copies of a worker's among them."""
    is_machine = np.isin(rows[:, fixes.DEVICE], list(machine_ids))
    suspects = is_machine & np.isin(rows[:, fixes.TIME], rows[~is_machine, fixes.TIME])
    if not suspects.any():
        return suspects
    is_near = ~is_machine & np.isin(rows[:, fixes.TIME], rows[suspects, fixes.TIME])
    originals = set(map(tuple, rows[is_near][:, _SHARED].tolist()))
    suspects[suspects] = [tuple(row) in originals for row in rows[suspects][:, _SHARED].tolist()]
    return suspects
