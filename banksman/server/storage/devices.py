"""Workers and machines, and each worker's risk factor."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

import sqlalchemy as sa
from msgspec import Struct

from banksman.ml.reports import Kind
from banksman.server.storage.database import replace_rows
from banksman.server.storage.rows import all_as, one_as
from banksman.server.storage.schema import devices, risk_factors


class Device(Struct):
    id: int
    site_id: int
    name: str
    kind: Kind
    created_at: datetime
    retired_at: datetime | None


def create_device(connection: sa.Connection, site_id: int, name: str, kind: Kind) -> Device:
    insert = devices.insert().values(site_id=site_id, name=name, kind=kind).returning(devices)
    return one_as(connection.execute(insert), Device, "new device")


def get_device(connection: sa.Connection, device_id: int) -> Device:
    result = connection.execute(devices.select().where(devices.c.id == device_id))
    return one_as(result, Device, f"device {device_id}")


def list_devices(connection: sa.Connection, site_id: int) -> list[Device]:
    """Those in service."""
    query = devices.select().where(devices.c.site_id == site_id, devices.c.retired_at.is_(None))
    return all_as(connection.execute(query.order_by(devices.c.id)), Device)


def retire_device(connection: sa.Connection, device_id: int) -> None:
    in_service = (devices.c.id == device_id) & devices.c.retired_at.is_(None)
    connection.execute(devices.update().where(in_service).values(retired_at=datetime.now(UTC)))


def save_risk_factors(connection: sa.Connection, mu_m: Mapping[int, Sequence[float]]) -> None:
    rows = [{"device_id": device, "mu_m": [round(m, 4) for m in mu]} for device, mu in mu_m.items()]
    replace_rows(connection, risk_factors, rows)


def load_risk_factors(connection: sa.Connection, site_id: int) -> dict[int, list[float]]:
    query = risk_factors.select().join(devices).where(devices.c.site_id == site_id)
    return {row.device_id: row.mu_m for row in connection.execute(query)}


def risk_factor_of(connection: sa.Connection, device_id: int) -> list[float]:
    query = sa.select(risk_factors.c.mu_m).where(risk_factors.c.device_id == device_id)
    return connection.scalar(query) or []
