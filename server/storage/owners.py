"""Which site a thing belongs to."""

import sqlalchemy as sa

from banksman.server.storage import schema

# By the name that a route gives the id.
_SITE_COLUMNS = {
    "site_id": schema.sites.c.id,
    "device_id": schema.devices.c.site_id,
    "hazard_id": schema.hazards.c.site_id,
    "gateway_id": schema.gateways.c.site_id,
    "area_id": schema.areas.c.site_id,
    "alert_id": schema.alerts.c.site_id,
    "incident_id": schema.incidents.c.site_id,
    "target_id": schema.targets.c.site_id,
    "near_miss_id": schema.near_misses.c.site_id,
}
OWNED_IDS = frozenset(_SITE_COLUMNS)


def site_of(connection: sa.Connection, name: str, value: object) -> int | None:
    column = _SITE_COLUMNS[name]
    return connection.scalar(sa.select(column).where(column.table.c.id == value))
