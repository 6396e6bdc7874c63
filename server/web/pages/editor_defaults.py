"""The defaults that the map's editor fills in, from the tables that files and routes use."""

from typing import Any, get_args

from banksman.core.site.bodies import USUAL_BODIES
from banksman.core.site.usual_zones import HAZARD_TYPES, Shape, usual_body_zone, usual_zone


def editor_defaults(on_floor: bool) -> dict[str, Any]:
    return {
        "labels": [(key, each.label) for key, each in HAZARD_TYPES.items()],
        "zones": {
            key or "": {
                shape: usual_zone(key, shape, on_floor)._asdict() for shape in get_args(Shape)
            }
            for key in (None, *HAZARD_TYPES)
        },
        "bodies": {key: body._asdict() for key, body in USUAL_BODIES.items()},
        "body_zone": usual_body_zone(on_floor)._asdict(),
    }
