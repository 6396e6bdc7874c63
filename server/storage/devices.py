"""Workers and machines, and each worker's risk factor."""

import secrets
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

import sqlalchemy as sa
from msgspec import Struct

from banksman.core.site.devices import SensorGrade
from banksman.core.site.hazard_spec import HazardSpec
from banksman.core.tracking.fixes import Kind
from banksman.server.storage import hazards
from banksman.server.storage.database import replace_rows
from banksman.server.storage.rows import all_as, one_as
from banksman.server.storage.schema import devices, risk_factors, sites, tokens
from banksman.server.storage.sites import get_site

# No letter that could be misread on a muddy sticker.
_RIDE_CODE_LETTERS = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"

# Every query that names a device goes through this, so a pseudonym cannot be forgotten.
_PSEUDONYMS = sa.select(sites.c.pseudonyms).where(sites.c.id == devices.c.site_id).scalar_subquery()
SHOWN_NAME = sa.case(
    (_PSEUDONYMS & (devices.c.kind == "worker"), "Worker " + sa.cast(devices.c.id, sa.Text)),
    else_=devices.c.name,
)
_SHOWN = sa.select(SHOWN_NAME.label("name"), *(each for each in devices.c if each.name != "name"))


class Device(Struct):
    """`category` is the type that the risk ranking counts it under, such as dumper."""

    id: int
    site_id: int
    name: str
    kind: Kind
    category: str
    sensor: SensorGrade
    created_at: datetime
    expires_at: datetime | None
    retired_at: datetime | None


class DeviceRecord(Device):
    ride_code: str | None
    paused_until_s: float
    track: str | None
    gateway_id: int | None


class RiskFactor(NamedTuple):
    """μ at each horizon, `step_s` apart."""

    step_s: float
    mu_m: list[float]


def create_device(
    connection: sa.Connection,
    site_id: int,
    name: str,
    carries: HazardSpec | None = None,
    category: str | None = None,
    expires_at: datetime | None = None,
    sensor: SensorGrade | None = None,
) -> tuple[int, int | None]:
    """A worker or, given the hazard that it carries, a machine. Returns both ids."""
    is_floor = get_site(connection, site_id).is_floor
    kind = "machine" if carries else "worker"
    ride_code = "".join(secrets.choice(_RIDE_CODE_LETTERS) for _ in range(7)) if carries else None
    insert = devices.insert().values(
        site_id=site_id,
        name=name,
        kind=kind,
        category=category or (carries and carries.machine_type) or kind,
        sensor=sensor or ("precise" if is_floor else "phone"),
        ride_code=ride_code,
        expires_at=expires_at,
    )
    device_id = connection.execute(insert.returning(devices.c.id)).scalar_one()
    if carries is None:
        return device_id, None
    zone = carries.sized(is_floor)
    return device_id, hazards.create_hazard(connection, site_id, zone, device_id)


def get_device(connection: sa.Connection, device_id: int) -> DeviceRecord:
    result = connection.execute(_SHOWN.where(devices.c.id == device_id))
    return one_as(result, DeviceRecord, f"device {device_id}")


def real_name(connection: sa.Connection, device_id: int) -> str:
    return connection.execute(
        sa.select(devices.c.name).where(devices.c.id == device_id)
    ).scalar_one()


def real_names(connection: sa.Connection, site_id: int) -> set[str]:
    query = sa.select(devices.c.name).where(
        devices.c.site_id == site_id, devices.c.retired_at.is_(None)
    )
    return set(connection.scalars(query))


def list_devices(
    connection: sa.Connection, site_id: int, retired_too: bool = False
) -> list[DeviceRecord]:
    query = _SHOWN.where(devices.c.site_id == site_id).order_by(devices.c.id)
    if not retired_too:
        query = query.where(devices.c.retired_at.is_(None))
    return all_as(connection.execute(query), DeviceRecord)


def list_names(connection: sa.Connection, site_id: int) -> list[tuple[int, str, Kind]]:
    """Each device in service: its id, shown name and kind."""
    query = sa.select(devices.c.id, SHOWN_NAME, devices.c.kind).order_by(devices.c.id)
    return list(
        connection.execute(
            query.where(devices.c.site_id == site_id, devices.c.retired_at.is_(None))
        )
    )


def change_device(connection: sa.Connection, device_id: int, **values: Any) -> None:
    connection.execute(devices.update().where(devices.c.id == device_id).values(values))


def retire_device(connection: sa.Connection, device_id: int) -> None:
    """With its token, and whatever it carries."""
    in_service = (devices.c.id == device_id) & devices.c.retired_at.is_(None)
    connection.execute(devices.update().where(in_service).values(retired_at=datetime.now(UTC)))
    connection.execute(tokens.delete().where(tokens.c.device_id == device_id))
    for hazard in hazards.hazards_carried_by(connection, device_id):
        hazards.retire_hazard(connection, hazard.id)


def expired_passes(connection: sa.Connection) -> list[tuple[int, int]]:
    """(device, site)."""
    query = sa.select(devices.c.id, devices.c.site_id).where(
        devices.c.expires_at < datetime.now(UTC), devices.c.retired_at.is_(None)
    )
    return [(device, site) for device, site in connection.execute(query)]


def save_risk_factors(
    connection: sa.Connection, step_s: float, mu_m: Mapping[int, Sequence[float]]
) -> None:
    rows = [
        {"device_id": device, "step_s": step_s, "mu_m": [round(m, 4) for m in mu]}
        for device, mu in mu_m.items()
    ]
    replace_rows(connection, risk_factors, rows)


def load_risk_factors(connection: sa.Connection, site_id: int) -> dict[int, RiskFactor]:
    query = risk_factors.select().join(devices).where(devices.c.site_id == site_id)
    return {row.device_id: RiskFactor(row.step_s, row.mu_m) for row in connection.execute(query)}


def risk_factor_of(connection: sa.Connection, device_id: int) -> RiskFactor:
    query = sa.select(*risk_factors.c["step_s", "mu_m"]).filter_by(device_id=device_id)
    return RiskFactor(*(connection.execute(query).first() or (1.0, [])))
