"""Where notifications go, and those that wait to be delivered."""

import secrets
import time
from typing import Any, Literal

import sqlalchemy as sa
from msgspec import Struct

from banksman.core.operations.incidents import IncidentKind
from banksman.server.storage.rows import all_as, one_as
from banksman.server.storage.schema import outbox, targets

Occasion = Literal["danger", "sos", "lost_signal", "escalated", "outage", "disk_low"]

# A siren must not sound an hour after the danger.
EXPIRES_AFTER_S = 900.0
_CLAIMED_FOR_S = 60.0


class Target(Struct):
    id: int
    site_id: int
    name: str
    kind: Literal["webhook", "apprise"]
    events: list[Occasion]
    last_outcome: str | None


class Delivery(Struct):
    id: int
    target_id: int
    message_id: str
    message: dict[str, Any]
    attempts: int
    expires_s: float
    site_id: int
    kind: str
    url: str
    secret: str


def create_target(connection: sa.Connection, **values: Any) -> Target:
    return one_as(
        connection.execute(targets.insert().values(values).returning(targets)), Target, "new target"
    )


def list_targets(connection: sa.Connection, site_id: int) -> list[Target]:
    query = targets.select().where(targets.c.site_id == site_id).order_by(targets.c.id)
    return all_as(connection.execute(query), Target)


def delete_target(connection: sa.Connection, target_id: int) -> None:
    connection.execute(targets.delete().where(targets.c.id == target_id))


def announce(
    connection: sa.Connection,
    site_id: int,
    occasion: Occasion | IncidentKind,
    about: dict[str, Any],
) -> None:
    is_both = occasion == "last_seen_in_danger"
    asked_as = {"danger", "lost_signal"} if is_both else {occasion}
    for target in list_targets(connection, site_id):
        if not asked_as.isdisjoint(target.events):
            enqueue(connection, target.id, occasion, about)


def enqueue(
    connection: sa.Connection, target_id: int, occasion: str, about: dict[str, Any]
) -> None:
    now_s = time.time()
    connection.execute(
        outbox.insert().values(
            target_id=target_id,
            message_id=f"msg_{secrets.token_hex(12)}",
            message={"occasion": occasion, "time_s": now_s, **about},
            due_s=now_s,
            expires_s=now_s + EXPIRES_AFTER_S,
        )
    )


def is_delivery_due(connection: sa.Connection) -> bool:
    return bool(connection.scalar(sa.select(sa.exists().where(outbox.c.due_s <= time.time()))))


def claim_deliveries(connection: sa.Connection, limit: int) -> list[Delivery]:
    """If the claimant dies, they fall due again."""
    is_due = outbox.c.due_s <= time.time()
    first = (
        sa.select(outbox.c.id).where(is_due).order_by(outbox.c.attempts, outbox.c.id).limit(limit)
    )
    claim = (
        outbox.update()
        .where(is_due, outbox.c.id.in_(first))
        .values(due_s=time.time() + _CLAIMED_FOR_S)
    )
    ids = connection.scalars(claim.returning(outbox.c.id)).all()
    query = sa.select(outbox, *targets.c["site_id", "kind", "url", "secret"]).join(targets)
    return all_as(
        connection.execute(query.where(outbox.c.id.in_(ids)).order_by(outbox.c.id)), Delivery
    )


def settle_delivery(
    connection: sa.Connection, delivery: Delivery, outcome: str, retry_at_s: float | None
) -> None:
    own = outbox.c.id == delivery.id
    if retry_at_s is None:
        connection.execute(outbox.delete().where(own))
    else:
        connection.execute(
            outbox.update().where(own).values(due_s=retry_at_s, attempts=delivery.attempts + 1)
        )
    connection.execute(
        targets.update().where(targets.c.id == delivery.target_id).values(last_outcome=outcome)
    )
