"""A site's own coordinates to site metres, and back.

Coordinates are x and y, in that order: longitude and latitude on the map, and metres on a floor.
"""

from functools import lru_cache
from typing import Final, Literal

import numpy as np
import pyproj
from numpy.typing import ArrayLike

from banksman.core.geometry.arrays import Floats, Points

Crs = Literal["EPSG:4326", "local"]
WGS84: Final = "EPSG:4326"
LOCAL: Final = "local"


class SiteFrame:
    """A stereographic projection of the WGS84 ellipsoid about a site's origin.

    It keeps angles, has no seam at the poles or the date line, and stretches distances by less
    than 0.1% within 400 km of the origin.
    """

    crs: Crs = WGS84
    _decimals = 7

    def __init__(self, lat: float, lon: float) -> None:
        self.lat = lat
        self.lon = lon
        self._projection = pyproj.Proj(proj="stere", lat_0=lat, lon_0=lon, ellps="WGS84")

    @property
    def is_floor(self) -> bool:
        return self.crs == LOCAL

    def project(self, x: ArrayLike, y: ArrayLike) -> Points:
        """Coordinates as site metres."""
        east, north = self._projection(np.asarray(x, float), np.asarray(y, float))
        # The far side of the Earth projects to infinity.
        return np.clip(east, -1e9, 1e9) + 1j * np.clip(north, -1e9, 1e9)

    def unproject(self, points: Points | complex) -> tuple[Floats, Floats]:
        """Site metres as x and y."""
        x, y = self._projection(np.real(points), np.imag(points), inverse=True)
        return np.asarray(x), np.asarray(y)

    def to_coordinates(self, points: Points) -> list[list[float]]:
        """[x, y] as GeoJSON writes them, to the centimetre or better."""
        return np.stack(self.unproject(points), axis=-1).round(self._decimals).tolist()

    def project_bearing(self, bearing_deg: Floats, x: Floats, y: Floats) -> Points:
        """Compass bearings as unit vectors. Away from the origin, true north is not straight up."""
        lon_offset_deg = (x - self.lon + 180) % 360 - 180
        convergence_deg = lon_offset_deg * np.sin(np.radians((y + self.lat) / 2))
        return np.exp(1j * np.radians(90 - bearing_deg + convergence_deg))


class FloorFrame(SiteFrame):
    """A floor has no place on Earth: its coordinates are site metres already."""

    crs = LOCAL
    _decimals = 3

    def __init__(self) -> None:
        self.lat = self.lon = 0.0

    def project(self, x: ArrayLike, y: ArrayLike) -> Points:
        return np.asarray(x, float) + 1j * np.asarray(y, float)

    def unproject(self, points: Points | complex) -> tuple[Floats, Floats]:
        return np.asarray(np.real(points)), np.asarray(np.imag(points))

    def project_bearing(self, bearing_deg: Floats, x: Floats, y: Floats) -> Points:
        return np.exp(1j * np.radians(90 - bearing_deg))


FLOOR = FloorFrame()
MOST_FLOOR_M = 1e7


@lru_cache(maxsize=4096)
def frame_of(crs: Crs, lat: float | None, lon: float | None) -> SiteFrame:
    """From a site's coordinate system and origin."""
    if crs == LOCAL:
        if lat is not None or lon is not None:
            raise ValueError(f'crs: "{LOCAL}" is a floor, which has no lat or lon')
        return FLOOR
    if lat is None or lon is None:
        raise ValueError(f"{'lat' if lat is None else 'lon'}: is missing")
    return SiteFrame(lat, lon)


def compass_bearing_deg(vectors: Points | complex) -> Floats:
    """Degrees clockwise from the site's north."""
    return (90 - np.angle(vectors, deg=True)) % 360
