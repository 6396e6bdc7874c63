import numpy as np
import pyproj
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from banksman.core.geometry.arrays import to_xy
from banksman.core.geometry.frame import SiteFrame
from banksman.core.site.hazard_spec import parse_feature
from banksman.core.site.hazards import Hazard
from banksman.core.site.zones import Zones
from tests.support.stack import feature

GEOD = pyproj.Geod(ellps="WGS84")
ORIGINS = [(52, 5), (0, 0), (-16.8, 179.999), (78.2, 15.6), (-89.99, 139)]
CORES = [
    shapely.Point(3, 4),
    shapely.MultiPoint([(0, 0), (20, 5)]),
    shapely.LineString([(-30, 0), (0, 10), (30, -5)]),
    shapely.box(-20, -20, 20, 20).difference(shapely.box(-8, -8, 8, 8)),
    shapely.union(shapely.box(-30, 0, -10, 9), shapely.Point(15, 0).buffer(12, quad_segs=40)),
]


@pytest.mark.parametrize(("lat", "lon"), ORIGINS)
def test_site_metres_and_bearings_agree_with_the_geodesic_across_ten_kilometres(lat, lon):
    frame, rng = SiteFrame(lat, lon), np.random.default_rng(0)
    lons, lats, _ = GEOD.fwd(
        [lon] * 200, [lat] * 200, rng.uniform(0, 360, 200), rng.uniform(0, 7000, 200)
    )
    lats, lons = np.array(lats), np.array(lons)
    bearing_deg, _, geodesic_m = GEOD.inv(lons[:100], lats[:100], lons[100:], lats[100:])
    points = frame.project(lons, lats)
    between = points[100:] - points[:100]
    assert np.abs(between) == pytest.approx(geodesic_m, rel=1e-5)
    heading = frame.project_bearing(bearing_deg % 360, lons[:100], lats[:100])
    assert np.abs(np.angle(heading / between, deg=True)).max() < 0.1
    assert frame.unproject(points)[1] == pytest.approx(lats, abs=1e-8)


@given(st.integers(0, 10**6))
def test_distances_to_points_and_segments_agree_with_shapely(seed):
    rng = np.random.default_rng(seed)
    zones = rng.integers(0, len(CORES), 6)
    steps = rng.normal(0, 12, (6, 2, 5, 2)) @ [1, 1j]
    steps[:, :, 0] = rng.normal(0, 25, (6, 1, 2)) @ [1, 1j]
    paths = steps.cumsum(axis=-1)
    measured = Zones([Hazard(0, "", core) for core in CORES]).measure(zones, paths)

    cores = np.array(CORES)[zones, None, None]
    points = shapely.points(to_xy(paths))
    outside_m = shapely.distance(cores, points)
    depth_m = np.nan_to_num(shapely.distance(shapely.boundary(cores), points)) * (outside_m == 0)
    assert measured.at_points_m == pytest.approx(outside_m - depth_m)
    segments = shapely.linestrings(to_xy(np.stack([paths[..., :-1], paths[..., 1:]], axis=-1)))
    assert measured.along_segments_m.clip(0) == pytest.approx(shapely.distance(cores, segments))


def test_a_polygon_across_the_date_line_keeps_its_size():
    ring = [[179.9999, 0], [-179.9999, 0], [-179.9999, 0.0002], [179.9999, 0.0002], [179.9999, 0]]
    hazard = parse_feature(feature("Quay", "Polygon", [ring])).to_hazard(1, SiteFrame(0, 180))
    assert hazard.core.area == pytest.approx(22.26 * 22.11, rel=1e-3)


def test_a_polygon_drawn_on_a_repeated_copy_of_the_map_is_wrapped():
    ring = [[365, 52], [365.0004, 52], [365.0004, 52.0002], [365, 52]]
    assert parse_feature(feature("Pit", "Polygon", [ring])).geometry["coordinates"][0][0] == (5, 52)
