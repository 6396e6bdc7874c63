"""Hazards and areas as GeoJSON Features, with the outlines that a map draws."""

from typing import Any

from banksman.core.geometry.frame import SiteFrame
from banksman.core.geometry.geojson import in_metres, in_site_crs
from banksman.core.site.hazard_spec import AreaSpec, HazardSpec, to_feature
from banksman.core.site.stray_settings import not_applied
from banksman.server.storage.hazards import StoredHazard

Feature = dict[str, Any]


def hazard_feature(stored: StoredHazard, frame: SiteFrame) -> Feature:
    return _outlined(stored.spec, frame) | {"id": stored.id, "version": stored.version}


def area_feature(area_id: int, spec: AreaSpec, frame: SiteFrame) -> Feature:
    return _outlined(spec, frame) | {"id": area_id}


def with_not_applied(feature: Feature, strays: list[str]) -> Feature:
    return feature | ({"not_applied": list(map(not_applied, strays))} if strays else {})


def collection(features: list[Feature]) -> dict[str, Any]:
    return {"type": "FeatureCollection", "features": features}


def _outlined(spec: HazardSpec | AreaSpec, frame: SiteFrame) -> Feature:
    if spec.geometry is None:
        return to_feature(spec)
    core, reaches_m = in_metres(spec.geometry, frame), {"zone": spec.radius_m or 0.0}
    if isinstance(spec, HazardSpec):
        reaches_m["buffer"] = reaches_m["zone"] + (spec.buffer_m or 0.0)
    outlines = {
        name: in_site_crs(core.buffer(m, quad_segs=10), frame) for name, m in reaches_m.items()
    }
    return to_feature(spec) | {"outlines": outlines}
