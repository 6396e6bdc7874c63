"""The history of rides, pauses, parking and requests about shifts."""

import time
from collections.abc import Iterable
from typing import Any

import msgspec
import sqlalchemy as sa

from banksman.core.inputs import Action, ActionKind
from banksman.server.storage.rows import all_as
from banksman.server.storage.schema import actions, devices
from banksman.server.storage.sites import bump_site_version, get_site

_RIDE_KINDS = ("board", "leave", "end_shift")
_PARKING_KINDS = ("park", "unpark")
_ACTIONS: sa.Select[Any] = sa.select(
    *actions.c["id", "kind", "received_s", "role", "until_s", "cause"],
    actions.c.device_id.label("device"),
    actions.c.machine_id.label("machine"),
)


class StoredAction(Action, frozen=True, kw_only=True):
    id: int


def record_action(
    connection: sa.Connection, site_id: int, device_id: int, kind: ActionKind, **details: Any
) -> None:
    """The site's row is locked first, so ids are in the order in which they can be read."""
    bump_site_version(connection, site_id)
    details.setdefault("received_s", time.time())
    _insert(connection, site_id, Action(kind=kind, device=device_id, **details))


def record_conclusions(
    connection: sa.Connection, site_id: int, concluded: Iterable[Action], last_read_id: int
) -> None:
    """Leaves out what is known already, and the end of a ride that has been renewed since."""
    for action in concluded:
        get_site(connection, site_id, lock=True)
        if action.kind == "leave":
            latest = _latest(connection, action.device, _RIDE_KINDS)
            is_news = (
                latest
                and (latest.kind, latest.machine) == ("board", action.machine)
                and latest.id <= last_read_id
                and latest.received_s <= action.received_s
            )
        else:
            latest = _latest(connection, action.device, _PARKING_KINDS)
            is_news = not latest or (
                latest.kind != action.kind and latest.received_s <= action.received_s
            )
        if is_news:
            _insert(connection, site_id, action)


def actions_after(connection: sa.Connection, site_id: int, last_id: int) -> list[StoredAction]:
    return _found(connection, (actions.c.site_id == site_id) & (actions.c.id > last_id))


def actions_bearing_on(
    connection: sa.Connection, site_id: int, start_s: float, end_s: float
) -> list[StoredAction]:
    """Those in a span, after each device's last of each kind before it, which set the scene."""
    during = (actions.c.site_id == site_id) & actions.c.received_s.between(start_s, end_s)
    return _found(connection, during | actions.c.id.in_(last_of_each_kind(site_id, start_s)))


def last_of_each_kind(site_id: int, before_s: float) -> sa.Select[int]:
    earlier = actions.alias()
    query = sa.select(sa.func.max(earlier.c.id)).group_by(earlier.c.device_id, earlier.c.kind)
    return query.where(earlier.c.site_id == site_id, earlier.c.received_s < before_s)


def actions_of(connection: sa.Connection, device_id: int) -> list[StoredAction]:
    return _found(connection, actions.c.device_id == device_id)


def last_ride_action(connection: sa.Connection, worker_id: int) -> StoredAction | None:
    """A `board` if they are in a machine; otherwise, what ended their last ride."""
    return _latest(connection, worker_id, _RIDE_KINDS)


def ride_of(connection: sa.Connection, worker_id: int) -> StoredAction | None:
    latest = last_ride_action(connection, worker_id)
    return latest if latest and latest.kind == "board" else None


def operated_machines(connection: sa.Connection, worker_ids: Iterable[int]) -> dict[int, int]:
    """By worker."""
    each = actions.alias()
    latest = sa.select(sa.func.max(each.c.id)).group_by(each.c.device_id)
    latest = latest.where(each.c.device_id.in_(worker_ids), each.c.kind.in_(_RIDE_KINDS))
    query = sa.select(actions.c.device_id, actions.c.machine_id).where(
        actions.c.id.in_(latest), actions.c.kind == "board", actions.c.role == "operator"
    )
    return dict(connection.execute(query).all())


def pause(connection: sa.Connection, site_id: int, worker_id: int, for_s: float) -> None:
    """Zero ends a pause. The latest is also kept on the device, for the path of a fix."""
    now_s, own = time.time(), devices.c.id == worker_id
    record_action(connection, site_id, worker_id, "pause", received_s=now_s, until_s=now_s + for_s)
    if for_s:
        update = devices.update().where(own).values(paused_from_s=now_s)
    else:
        update = devices.update().where(own, devices.c.paused_until_s > now_s)
    connection.execute(update.values(paused_until_s=now_s + for_s))


def pauses_of(connection: sa.Connection, worker_id: int) -> list[tuple[float, float]]:
    """From and until. Each is cut short by the next, or by its ending."""
    asked = _found(connection, (actions.c.device_id == worker_id) & (actions.c.kind == "pause"))
    next_s = [*(each.received_s for each in asked[1:]), float("inf")]
    return [
        (each.received_s, min(each.until_s or 0.0, cut_s))
        for each, cut_s in zip(asked, next_s, strict=False)
    ]


def _latest(connection: sa.Connection, device_id: int, kinds: Iterable[str]) -> StoredAction | None:
    query = _ACTIONS.where(actions.c.device_id == device_id, actions.c.kind.in_(kinds))
    query = query.order_by(actions.c.id.desc()).limit(1)
    return next(iter(all_as(connection.execute(query), StoredAction)), None)


def _found(connection: sa.Connection, which: sa.ColumnElement[bool]) -> list[StoredAction]:
    query = _ACTIONS.where(which).order_by(actions.c.received_s, actions.c.id)
    return all_as(connection.execute(query), StoredAction)


def _insert(connection: sa.Connection, site_id: int, action: Action) -> None:
    values = msgspec.structs.asdict(action)
    values |= {"device_id": values.pop("device"), "machine_id": values.pop("machine")}
    connection.execute(actions.insert().values(site_id=site_id, **values))
