"""Which live worker evaluates which site. All times are by the database's clock."""

from collections.abc import Collection
from typing import NamedTuple

import sqlalchemy as sa

from banksman.server.storage.database import DatabaseTime, upsert
from banksman.server.storage.schema import leases, live_workers, sites

LEASE_S = 3.0

_RENEWED = {"expires_s": DatabaseTime() + LEASE_S, "ticked_s": DatabaseTime()}
_HOLD = (
    leases.update()
    .where(leases.c.site_id == sa.bindparam("site"), leases.c.epoch == sa.bindparam("held_epoch"))
    .values(_RENEWED)
)


class LeaseLostError(Exception):
    """Another worker has taken the site over."""


class Lease(NamedTuple):
    site_id: int
    epoch: int


class SiteStatus(NamedTuple):
    version: int
    since_tick_s: float


def free_sites(connection: sa.Connection) -> list[int]:
    query = sa.select(leases.c.site_id).where(leases.c.expires_s < DatabaseTime())
    return list(connection.scalars(query.order_by(leases.c.site_id)))


def claim(connection: sa.Connection, owner: str, site_id: int) -> tuple[Lease, float] | None:
    """The lease, if it was free, and how long the site has gone without a tick."""
    row = connection.execute(
        leases.update()
        .where(leases.c.site_id == site_id, leases.c.expires_s < DatabaseTime())
        .values(owner=owner, epoch=leases.c.epoch + 1, expires_s=DatabaseTime() + LEASE_S)
        .returning(leases.c.epoch, DatabaseTime() - leases.c.ticked_s)
    ).first()
    return None if row is None else (Lease(site_id, row[0]), row[1])


def hold(connection: sa.Connection, lease: Lease) -> None:
    """Begin each write with this: a worker that slept through its lease then writes nothing."""
    if not connection.execute(_HOLD, {"site": lease.site_id, "held_epoch": lease.epoch}).rowcount:
        raise LeaseLostError(lease)


def renew(connection: sa.Connection, held: Collection[Lease]) -> set[int]:
    """The sites that are still held."""
    update = leases.update().where(sa.tuple_(leases.c.site_id, leases.c.epoch).in_(list(held)))
    return set(connection.scalars(update.values(_RENEWED).returning(leases.c.site_id)))


def release(connection: sa.Connection, owner: str, keeping: Collection[int] = ()) -> None:
    mine = (leases.c.owner == owner) & leases.c.site_id.not_in(list(keeping))
    connection.execute(leases.update().where(mine).values(owner=None, expires_s=0.0))


def announce(connection: sa.Connection, owner: str) -> None:
    insert = upsert(connection, live_workers).values(owner=owner, seen_s=DatabaseTime())
    connection.execute(
        insert.on_conflict_do_update(index_elements=["owner"], set_={"seen_s": DatabaseTime()})
    )


def withdraw(connection: sa.Connection, owner: str) -> None:
    """Also clears away the workers that died without a word."""
    gone = (live_workers.c.owner == owner) | (live_workers.c.seen_s < DatabaseTime() - 60)
    connection.execute(live_workers.delete().where(gone))


def live_worker_count(connection: sa.Connection) -> int:
    recent = live_workers.c.seen_s > DatabaseTime() - LEASE_S
    return connection.execute(sa.select(sa.func.count()).where(recent)).scalar_one()


def site_statuses(connection: sa.Connection) -> dict[int, SiteStatus]:
    query = sa.select(sites.c.id, sites.c.version, DatabaseTime() - leases.c.ticked_s).join(leases)
    return {row[0]: SiteStatus(*row[1:]) for row in connection.execute(query)}
