"""The alert history."""

import msgspec

from banksman.ml.engine.alerts import Outcome
from banksman.ml.validation import Name
from banksman.server.messages import LevelName
from banksman.server.storage import alerts
from banksman.server.storage.alerts import AlertFilter, StoredAlert
from banksman.server.storage.rows import NotFoundError
from banksman.server.storage.sites import get_site
from banksman.server.web.access import Access
from banksman.server.web.paging import Id, Moment, Page, Paging
from banksman.server.web.routing import Routes
from banksman.server.web.services import services

routes = Routes()


class AlertQuery(Paging, kw_only=True):
    device_id: Id | None = None
    hazard_id: Id | None = None
    level: LevelName | None = None
    outcome: Outcome | None = None


@routes.add("GET", "/sites/<id:site_id>/alerts", Access.ADMINISTRATOR)
def list_alerts(site_id: int, query: AlertQuery) -> Page[StoredAlert]:
    """List a site's alerts with their events, newest first."""
    wanted = msgspec.convert(query, AlertFilter, from_attributes=True)
    before = query.position(tuple[Moment, Name])
    with services().database.reading() as connection:
        get_site(connection, site_id)
        found = alerts.find_alerts(connection, site_id, wanted, before, query.limit + 1)
        alerts.with_events(connection, found)
    return query.page(found, lambda alert: (alert.started_at, alert.id))


@routes.add("GET", "/alerts/<alert:alert_id>", Access.ADMINISTRATOR)
def get_alert(alert_id: str) -> StoredAlert:
    """Read an alert, with the forecast and model behind each change of level."""
    with services().database.reading() as connection:
        found = alerts.with_events(connection, alerts.alerts_by_id(connection, [alert_id]))
    if not found:
        raise NotFoundError(f"there is no alert {alert_id}")
    return found[0]
