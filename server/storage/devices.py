"""Workers and machines, who rides what, and each worker's risk factor."""

import secrets
import time
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

import sqlalchemy as sa
from msgspec import Struct

from banksman.core.site.hazard_spec import HazardSpec
from banksman.core.tracking.fixes import Kind
from banksman.server.storage import hazards
from banksman.server.storage.database import replace_rows
from banksman.server.storage.rows import all_as, one_as
from banksman.server.storage.schema import devices, rides, risk_factors, sites, tokens
from banksman.server.storage.sites import get_site

RideRole = Literal["operator", "passenger"]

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
    created_at: datetime
    expires_at: datetime | None
    retired_at: datetime | None


class DeviceState(Device):
    ride_code: str | None
    paused_from_s: float
    paused_until_s: float
    parked_since_s: float | None
    shift_asked_s: float
    wants_shift: bool
    track: str | None
    gateway_id: int | None

    @property
    def signed_off_s(self) -> float:
        return max(self.paused_from_s, 0.0 if self.wants_shift else self.shift_asked_s)


class StoredRide(Struct):
    worker_id: int
    machine_id: int
    role: RideRole
    left_s: float | None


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
) -> tuple[int, int | None]:
    """A worker or, given the hazard that it carries, a machine. Returns both ids."""
    kind = "machine" if carries else "worker"
    ride_code = "".join(secrets.choice(_RIDE_CODE_LETTERS) for _ in range(7)) if carries else None
    insert = devices.insert().values(
        site_id=site_id,
        name=name,
        kind=kind,
        category=category or kind,
        ride_code=ride_code,
        expires_at=expires_at,
    )
    device_id = connection.execute(insert.returning(devices.c.id)).scalar_one()
    if carries is None:
        return device_id, None
    zone = carries.sized(get_site(connection, site_id).is_floor)
    return device_id, hazards.create_hazard(connection, site_id, zone, device_id)


def get_device(connection: sa.Connection, device_id: int) -> DeviceState:
    result = connection.execute(_SHOWN.where(devices.c.id == device_id))
    return one_as(result, DeviceState, f"device {device_id}")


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
) -> list[DeviceState]:
    query = _SHOWN.where(devices.c.site_id == site_id).order_by(devices.c.id)
    if not retired_too:
        query = query.where(devices.c.retired_at.is_(None))
    return all_as(connection.execute(query), DeviceState)


def list_names(connection: sa.Connection, site_id: int) -> list[tuple[int, str, Kind]]:
    """Each device in service: its id, shown name and kind."""
    query = sa.select(devices.c.id, SHOWN_NAME, devices.c.kind).order_by(devices.c.id)
    return list(
        connection.execute(
            query.where(devices.c.site_id == site_id, devices.c.retired_at.is_(None))
        ).tuples()
    )


def change_device(connection: sa.Connection, device_id: int, **values: Any) -> None:
    connection.execute(devices.update().where(devices.c.id == device_id).values(values))


def retire_device(connection: sa.Connection, device_id: int) -> None:
    """With its token, and whatever it carries or rides."""
    in_service = (devices.c.id == device_id) & devices.c.retired_at.is_(None)
    connection.execute(devices.update().where(in_service).values(retired_at=datetime.now(UTC)))
    connection.execute(tokens.delete().where(tokens.c.device_id == device_id))
    leave_machine(connection, device_id)
    connection.execute(rides.delete().where(rides.c.machine_id == device_id))
    for hazard in hazards.hazards_carried_by(connection, device_id):
        hazards.retire_hazard(connection, hazard.id)


def expired_passes(connection: sa.Connection) -> list[tuple[int, int]]:
    """(device, site)."""
    query = sa.select(devices.c.id, devices.c.site_id).where(
        devices.c.expires_at < datetime.now(UTC), devices.c.retired_at.is_(None)
    )
    return [(device, site) for device, site in connection.execute(query)]


def board_machine(
    connection: sa.Connection, worker_id: int, machine_id: int, role: RideRole
) -> None:
    """A machine has one operator: taking it relieves the one before."""
    leave_machine(connection, worker_id)
    if role == "operator":
        driving = (
            (rides.c.machine_id == machine_id) & (rides.c.role == role) & rides.c.left_s.is_(None)
        )
        connection.execute(rides.update().where(driving).values(left_s=time.time()))
        change_device(connection, machine_id, parked_since_s=None)
    ride = {"worker_id": worker_id, "machine_id": machine_id, "role": role, "left_s": None}
    replace_rows(connection, rides, [ride])


def leave_machine(connection: sa.Connection, worker_id: int, parks: bool = True) -> None:
    aboard = (rides.c.worker_id == worker_id) & rides.c.left_s.is_(None)
    ride = connection.execute(
        rides.update().where(aboard).values(left_s=time.time()).returning(rides)
    ).first()
    if ride and ride.role == "operator" and parks:
        change_device(connection, ride.machine_id, parked_since_s=ride.left_s)


def ride_of(connection: sa.Connection, worker_id: int) -> StoredRide | None:
    query = rides.select().where(rides.c.worker_id == worker_id, rides.c.left_s.is_(None))
    return next(iter(all_as(connection.execute(query), StoredRide)), None)


def end_shift(connection: sa.Connection, device_id: int) -> None:
    """A machine whose own page ends its shift is parked."""
    leave_machine(connection, device_id)
    now_s = time.time()
    parked_since_s = sa.case((devices.c.kind == "machine", now_s))
    change_device(
        connection, device_id, wants_shift=False, shift_asked_s=now_s, parked_since_s=parked_since_s
    )


def list_rides(connection: sa.Connection, site_id: int) -> list[StoredRide]:
    query = (
        rides.select()
        .join(devices, devices.c.id == rides.c.worker_id)
        .where(devices.c.site_id == site_id)
    )
    return all_as(connection.execute(query), StoredRide)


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
