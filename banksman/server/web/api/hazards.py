"""Hazards, as GeoJSON Features."""

from typing import Any

import shapely
import sqlalchemy as sa

from banksman.ml.errors import InputError
from banksman.ml.frame import SiteFrame
from banksman.ml.hazard_spec import HazardSpec, parse_feature
from banksman.server.storage import hazards
from banksman.server.storage.devices import list_devices
from banksman.server.storage.sites import Site, change_site, get_site
from banksman.server.web.access import Access
from banksman.server.web.routing import Routes
from banksman.server.web.services import services

routes = Routes()

Feature = dict[str, Any]


@routes.add("POST", "/sites/<id:site_id>/hazards", Access.ADMINISTRATOR, 201)
def create_hazard(site_id: int, body: Feature) -> Feature:
    """Add a hazard. It applies from the next fix."""
    spec = parse_feature(body)
    with services().database.writing() as connection:
        carrier_id = _check_on_site(connection, spec, get_site(connection, site_id))
        change_site(connection, site_id)
        hazard_id = hazards.create_hazard(connection, site_id, spec, carrier_id)
        return as_feature(hazards.get_hazard(connection, hazard_id))


@routes.add("GET", "/sites/<id:site_id>/hazards", Access.ADMINISTRATOR)
def list_hazards(site_id: int) -> dict[str, Any]:
    """List a site's hazards, as a FeatureCollection."""
    with services().database.reading() as connection:
        get_site(connection, site_id)
        features = list(map(as_feature, hazards.list_hazards(connection, site_id)))
    return {"type": "FeatureCollection", "features": features}


@routes.add("PUT", "/hazards/<id:hazard_id>", Access.ADMINISTRATOR)
def revise_hazard(hazard_id: int, body: Feature) -> Feature:
    """Replace a hazard with a new version. Open alerts carry on."""
    spec = parse_feature(body)
    with services().database.writing() as connection:
        stored = hazards.get_hazard(connection, hazard_id)
        if (
            _check_on_site(connection, spec, get_site(connection, stored.site_id))
            != stored.carrier_id
        ):
            raise InputError("carried_by: cannot be changed")
        change_site(connection, stored.site_id)
        hazards.revise_hazard(connection, hazard_id, spec)
        return as_feature(hazards.get_hazard(connection, hazard_id))


@routes.add("DELETE", "/hazards/<id:hazard_id>", Access.ADMINISTRATOR, 204)
def retire_hazard(hazard_id: int) -> None:
    """Stop warning of a hazard. Its alerts and versions stay."""
    with services().database.writing() as connection:
        change_site(connection, hazards.get_hazard(connection, hazard_id).site_id)
        hazards.retire_hazard(connection, hazard_id)


def as_feature(stored: hazards.StoredHazard) -> Feature:
    return stored.spec.to_feature() | {"id": stored.id, "version": stored.version}


def _check_on_site(connection: sa.Connection, spec: HazardSpec, site: Site) -> int | None:
    """The id of the machine that carries the hazard, if one does."""
    if spec.carried_by is not None:
        for device in list_devices(connection, site.id):
            if device.kind == "machine" and str(device.id) == str(spec.carried_by):
                return device.id
        raise InputError(f"carried_by: this site has no machine with id {spec.carried_by}")
    frame = site.frame()
    furthest_m = _furthest_m(spec.shape, frame)
    if furthest_m > site.radius_m:
        swapped = shapely.transform(spec.shape, lambda xy: xy[:, ::-1])
        hint = "; it would fit with latitude and longitude swapped"
        raise InputError(
            f"geometry: reaches {furthest_m / 1000:.1f} km from the site's origin, beyond its "
            f"radius_m of {site.radius_m:g}"
            + (hint if _furthest_m(swapped, frame) <= site.radius_m else "")
        )
    return None


def _furthest_m(shape: shapely.Geometry, frame: SiteFrame) -> float:
    lon, lat = shapely.get_coordinates(shape).T
    return float(abs(frame.to_metres(lat, lon)).max())
