"""Who may be in a zone unwarned, or is a machine's crew. A withdrawn permit is kept as it was."""

import time
from collections.abc import Collection

import sqlalchemy as sa

from banksman.server.storage.schema import hazards, past_permits, permits


def set_permits(connection: sa.Connection, hazard_id: int, device_ids: Collection[int]) -> None:
    now_s, own = time.time(), permits.c.hazard_id == hazard_id
    held = set(connection.scalars(sa.select(permits.c.device_id).where(own)))
    withdrawal = permits.delete().where(own, permits.c.device_id.in_(held.difference(device_ids)))
    withdrawn = [
        {**row._mapping, "until_s": now_s}
        for row in connection.execute(withdrawal.returning(permits))
    ]
    granted = [
        {"hazard_id": hazard_id, "device_id": device, "since_s": now_s}
        for device in set(device_ids) - held
    ]
    for table, rows in [(past_permits, withdrawn), (permits, granted)]:
        if rows:
            connection.execute(table.insert(), rows)


def list_permits(
    connection: sa.Connection, site_id: int, time_s: float | None = None
) -> set[tuple[int, int]]:
    """(worker, hazard). With no time, as they are now."""
    current, past = (
        sa.select(table.c.device_id, table.c.hazard_id)
        .join(hazards)
        .where(hazards.c.site_id == site_id)
        for table in (permits, past_permits)
    )
    if time_s is None:
        return set(connection.execute(current))
    then = sa.union(
        current.where(permits.c.since_s <= time_s),
        past.where(past_permits.c.since_s <= time_s, past_permits.c.until_s > time_s),
    )
    return set(connection.execute(then))
