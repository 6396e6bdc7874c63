"""Hazards, as GeoJSON Features."""

from typing import Any

import msgspec
from flask import request
from msgspec import Struct

from banksman.core.errors import InputError
from banksman.core.geometry.geojson import require_within
from banksman.core.site.hazard_spec import AreaSpec, HazardSpec, parse_feature, stray_in_hazard
from banksman.server.review.features import Feature, collection, hazard_feature, with_not_applied
from banksman.server.storage import hazards, permits
from banksman.server.storage.devices import list_devices
from banksman.server.storage.sites import Site, bump_site_version, extend_reach
from banksman.server.web.access import Access
from banksman.server.web.paging import Id
from banksman.server.web.routing import Routes
from banksman.server.web.services import db

routes = Routes()

MOST_HAZARDS = 5000


class Imported(Struct, omit_defaults=True):
    """`not_applied` names the properties that look like settings but are not, if there are any."""

    created: int
    skipped: list[str]
    not_applied: list[str] = []


class Permits(Struct):
    """The workers whose alerts for a hazard are logged but not sounded."""

    device_ids: list[Id]


@routes.add("POST", "/sites/<id:site_id>/hazards", Access.SUPERVISOR, 201)
def create_hazard(site: Site, body: Feature) -> Feature:
    """Add a hazard, from a GeoJSON Feature. It applies from the next fix.

    If a property looks like a setting but is not one, the reply's `not_applied` names it.
    """
    [hazard_id] = _add(site, [parse_feature(body, site.is_floor)])
    return _saved(site, hazard_id, body)


@routes.add(
    "POST",
    "/sites/<id:site_id>/hazards/import",
    Access.SUPERVISOR,
    201,
    takes="application/octet-stream",
)
def import_hazards(site: Site) -> Imported:
    """Add the hazards in a GeoJSON, KML, KMZ or CSV file: all of them, or none.

    One that the site already has, to the letter, is skipped.
    """
    from banksman.formats.hazards import parse_hazards  # it brings pandas

    notes: list[str] = []
    specs, skipped = parse_hazards(
        request.get_data(), lambda spec: check_on_site(spec, site), site.is_floor, notes.append
    )
    known = {msgspec.json.encode(each.spec) for each in hazards.list_hazards(db(), site.id)}
    skipped += [
        f"{spec.name}: already on the site" for spec in specs if msgspec.json.encode(spec) in known
    ]
    return Imported(
        len(_add(site, [s for s in specs if msgspec.json.encode(s) not in known])), skipped, notes
    )


@routes.add("GET", "/sites/<id:site_id>/hazards", Access.VIEWER)
def list_hazards(site: Site) -> dict[str, Any]:
    """List a site's hazards as a FeatureCollection, with each zone's and buffer's outline."""
    frame = site.frame()
    return collection([hazard_feature(each, frame) for each in hazards.list_hazards(db(), site.id)])


@routes.add("PUT", "/hazards/<id:hazard_id>", Access.SUPERVISOR)
def revise_hazard(site: Site, hazard_id: int, body: Feature) -> Feature:
    """Replace a hazard with a new version. Open alerts carry on."""
    spec = parse_feature(body, site.is_floor)
    bump_site_version(db(), site.id)
    if _carrier_of(spec, site) != hazards.get_hazard(db(), hazard_id).carrier_id:
        raise InputError("carried_by: cannot be changed")
    hazards.revise_hazard(db(), hazard_id, spec)
    extend_reach(db(), site, [spec])
    return _saved(site, hazard_id, body)


@routes.add("DELETE", "/hazards/<id:hazard_id>", Access.SUPERVISOR, 204)
def retire_hazard(site: Site, hazard_id: int) -> None:
    """Stop warning of a hazard. Its alerts and versions stay."""
    bump_site_version(db(), site.id)
    hazards.retire_hazard(db(), hazard_id)


@routes.add("GET", "/hazards/<id:hazard_id>/permits", Access.VIEWER)
def get_permits(site: Site, hazard_id: int) -> Permits:
    """List who is permitted in a zone or, for a machine's hazard, is its crew."""
    return Permits(
        sorted(d for d, hazard in permits.list_permits(db(), site.id) if hazard == hazard_id)
    )


@routes.add("PUT", "/hazards/<id:hazard_id>/permits", Access.SUPERVISOR)
def set_permits(site: Site, hazard_id: int, body: Permits) -> Permits:
    """Say who is permitted in a zone or, for a machine's hazard, is its crew."""
    bump_site_version(db(), site.id)
    if unknown := set(body.device_ids) - {each.id for each in list_devices(db(), site.id)}:
        raise InputError(f"device_ids: this site has no device {min(unknown)}")
    permits.set_permits(db(), hazard_id, body.device_ids)
    return body


def check_on_site(spec: HazardSpec | AreaSpec, site: Site) -> None:
    if spec.geometry:
        require_within(spec.geometry, site.frame(), site.radius_m)


def _saved(site: Site, hazard_id: int, given: Feature) -> Feature:
    feature = hazard_feature(hazards.get_hazard(db(), hazard_id), site.frame())
    return with_not_applied(feature, stray_in_hazard(given))


def _add(site: Site, specs: list[HazardSpec]) -> list[int]:
    bump_site_version(db(), site.id)
    if hazards.count_hazards(db(), site.id) + len(specs) > MOST_HAZARDS:
        raise InputError(f"a site holds at most {MOST_HAZARDS} hazards")
    extend_reach(db(), site, specs)
    return [hazards.create_hazard(db(), site.id, spec, _carrier_of(spec, site)) for spec in specs]


def _carrier_of(spec: HazardSpec, site: Site) -> int | None:
    check_on_site(spec, site)
    if spec.carried_by is None:
        return None
    for device in list_devices(db(), site.id):
        if device.kind == "machine" and str(device.id) == str(spec.carried_by):
            return device.id
    raise InputError(f"carried_by: this site has no machine with id {spec.carried_by}")
