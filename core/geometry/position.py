"""A position as users give it: in degrees, or in site metres."""

from typing import Annotated

from msgspec import Meta, Struct

from banksman.core.errors import InputError
from banksman.core.geometry.frame import MOST_FLOOR_M, SiteFrame
from banksman.core.validation import Latitude, Longitude

SiteMetres = Annotated[float, Meta(ge=-MOST_FLOOR_M, le=MOST_FLOOR_M)]


class Position(Struct, kw_only=True):
    """Either `lat` and `lon`, or `x` and `y`: metres east and north of the site's origin."""

    lat: Latitude | None = None
    lon: Longitude | None = None
    x: SiteMetres | None = None
    y: SiteMetres | None = None

    def in_site_crs(self, frame: SiteFrame | None) -> tuple[float, float]:
        """x and y in the site's coordinate system. With no frame, only degrees are taken."""
        on_floor = frame is not None and frame.is_floor
        if self.lat is not None and self.lon is not None and not on_floor:
            return self.lon, self.lat
        if self.x is not None and self.y is not None and frame:
            x, y = frame.unproject(complex(self.x, self.y))
            return float(x), float(y)
        if on_floor or self.x is not None or self.y is not None:
            why = "; this site is a floor, and takes x and y in metres" if on_floor else ""
            raise InputError(f"{'x' if self.x is None else 'y'}: is missing{why}")
        raise InputError(f"{'lat' if self.lat is None else 'lon'}: is missing")
