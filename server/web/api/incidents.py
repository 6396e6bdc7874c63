"""Danger, SOS and lost signal: what supervisors acknowledge."""

from flask import abort
from msgspec import Struct

from banksman.core.validation import Name, Note
from banksman.server.storage import incidents
from banksman.server.storage.incidents import StoredIncident
from banksman.server.storage.users import User
from banksman.server.web.access import Access
from banksman.server.web.paging import Moment, Page, Paging
from banksman.server.web.routing import Routes
from banksman.server.web.services import db

routes = Routes()


class IncidentQuery(Paging, kw_only=True):
    waiting: bool = False

    def find(self, site_id: int) -> Page[StoredIncident]:
        before = self.position(tuple[Moment, Name])
        found = incidents.find_incidents(db(), site_id, self.waiting, before, self.limit + 1)
        return self.page(found, lambda incident: (incident.started_at, incident.id))


class Acknowledgement(Struct):
    note: Note

    def __post_init__(self) -> None:
        if not self.note.strip():
            raise ValueError("note: say what was done")


@routes.add("GET", "/sites/<id:site_id>/incidents", Access.VIEWER)
def list_incidents(site_id: int, query: IncidentQuery) -> Page[StoredIncident]:
    """List a site's incidents, newest first; with `waiting`, only the unacknowledged."""
    return query.find(site_id)


@routes.add("POST", "/incidents/<key:incident_id>/acknowledge", Access.SUPERVISOR)
def acknowledge_incident(user: User, incident_id: str, body: Acknowledgement) -> StoredIncident:
    """Acknowledge an incident, with a note."""
    is_first = incidents.acknowledge(db(), incident_id, user.username, body.note)
    incident = incidents.get_incident(db(), incident_id)
    if not is_first:
        abort(409, f"{incident.acknowledged_by} has already acknowledged it")
    return incident
