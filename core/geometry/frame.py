"""Latitude and longitude to site metres, and back."""

from functools import lru_cache

import numpy as np
import pyproj
from numpy.typing import ArrayLike

from banksman.core.geometry.arrays import Floats, Points, to_xy


class SiteFrame:
    """A stereographic projection of the WGS84 ellipsoid about a site's origin.

    It keeps angles, has no seam at the poles or the date line, and stretches distances by less
    than 0.1% within 400 km of the origin.
    """

    is_floor = False

    def __init__(self, lat: float, lon: float) -> None:
        self.lat = lat
        self.lon = lon
        self._projection = pyproj.Proj(proj="stere", lat_0=lat, lon_0=lon, ellps="WGS84")

    def to_metres(self, lat: ArrayLike, lon: ArrayLike) -> Points:
        east, north = self._projection(np.asarray(lon, float), np.asarray(lat, float))
        # The far side of the Earth projects to infinity.
        return np.clip(east, -1e9, 1e9) + 1j * np.clip(north, -1e9, 1e9)

    def to_degrees(self, points: Points | complex) -> tuple[Floats, Floats]:
        """Latitudes and longitudes."""
        lon, lat = self._projection(np.real(points), np.imag(points), inverse=True)
        return np.asarray(lat), np.asarray(lon)

    def to_lon_lat(self, points: Points) -> list[list[float]]:
        """As GeoJSON writes them, to the centimetre."""
        lat, lon = self.to_degrees(points)
        return np.stack([lon, lat], axis=-1).round(7).tolist()

    def to_heading(self, bearing_deg: Floats, lat: Floats, lon: Floats) -> Points:
        """Compass bearings as unit vectors. Away from the origin, true north is not straight up."""
        lon_offset_deg = (lon - self.lon + 180) % 360 - 180
        convergence_deg = lon_offset_deg * np.sin(np.radians((lat + self.lat) / 2))
        return np.exp(1j * np.radians(90 - bearing_deg + convergence_deg))


class FloorFrame(SiteFrame):
    """A floor has no place on Earth. Its x stands wherever a longitude would, and its y wherever
    a latitude would, so that files, storage and GeoJSON need no second path."""

    is_floor = True

    def __init__(self) -> None:
        self.lat = self.lon = 0.0

    def to_metres(self, lat: ArrayLike, lon: ArrayLike) -> Points:
        return np.asarray(lon, float) + 1j * np.asarray(lat, float)

    def to_degrees(self, points: Points | complex) -> tuple[Floats, Floats]:
        return np.asarray(np.imag(points)), np.asarray(np.real(points))

    def to_lon_lat(self, points: Points) -> list[list[float]]:
        return to_xy(points).round(3).tolist()

    def to_heading(self, bearing_deg: Floats, lat: Floats, lon: Floats) -> Points:
        return np.exp(1j * np.radians(90 - bearing_deg))


FLOOR = FloorFrame()
MOST_FLOOR_M = 1e7


@lru_cache(maxsize=4096)
def frame_at(lat: float | None, lon: float | None) -> SiteFrame:
    """A site with no origin is a floor."""
    return FLOOR if lat is None or lon is None else SiteFrame(lat, lon)


def compass_bearing_deg(vectors: Points | complex) -> Floats:
    """Degrees clockwise from the site's north."""
    return (90 - np.angle(vectors, deg=True)) % 360
