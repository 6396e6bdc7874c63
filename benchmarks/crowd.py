"""A made-up site: 200 hazards, one device in ten a machine, a fifth of workers in a buffer."""

import numpy as np
import shapely

from banksman.core.geometry.arrays import to_xy
from banksman.core.geometry.frame import SiteFrame
from banksman.core.site.hazard_spec import parse_feature
from banksman.simulator.gps import position_error
from banksman.simulator.scenario import Gps

FRAME = SiteFrame(52.0, 5.0)
HAZARDS = 200
# With this much ground for each hazard, buffer zones cover a fifth of the site.
_GROUND_PER_ZONE_M2 = 7500


class Crowd:
    """`positions` is [devices, seconds], with GPS error. Everyone walks or drives in a circle."""

    def __init__(self, devices, seconds, seed=0):
        rng = np.random.default_rng(seed)
        self.kinds = ["machine" if number % 10 == 0 else "worker" for number in range(devices)]
        is_machine = np.array(self.kinds) == "machine"
        side_m = np.sqrt(_GROUND_PER_ZONE_M2 * (HAZARDS + 0.75 * is_machine.sum()))

        def anywhere(count):
            return side_m * (rng.random((count, 2)) - 0.5) @ [1, 1j]

        self.hazards = [_hazard(number, at) for number, at in enumerate(anywhere(HAZARDS))]
        speed_mps = np.where(is_machine, 3.0, 1.3 * (rng.random(devices) < 0.3))
        radius_m = rng.uniform(30, 90, (devices, 1))
        turn = rng.uniform(0, 7, (devices, 1)) + speed_mps[:, None] * np.arange(seconds) / radius_m
        errors = np.array([position_error(Gps(), seconds, rng) for _ in range(devices)])
        self.positions = anywhere(devices)[:, None] + radius_m * np.exp(1j * turn) + errors


def _hazard(number, at):
    """Half are circles, and the rest polygons of six corners and corridors of three."""
    corners = at + 9 * np.exp(1j * np.linspace(0, 2 * np.pi, 6, endpoint=False))
    shape, radius_m = [
        (shapely.Point(at.real, at.imag), 10),
        (shapely.Polygon(to_xy(corners)), 0),
        (shapely.Point(at.real, at.imag), 10),
        (shapely.LineString(to_xy(at + np.array([-15, 3j, 15]))), 3),
    ][number % 4]
    degrees = shapely.transform(shape, lambda xy: np.array(FRAME.to_coordinates(xy @ [1, 1j])))
    properties = {"name": f"Hazard {number}", "radius_m": radius_m}
    return parse_feature(
        {"type": "Feature", "geometry": degrees.__geo_interface__, "properties": properties}
    )
