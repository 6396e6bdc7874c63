"""When a site's hazards, areas and permits changed."""

import sqlalchemy as sa

from banksman.core.times import utc_moment
from banksman.server.storage.schema import (
    areas,
    hazard_versions,
    hazards,
    past_areas,
    past_permits,
    permits,
)

# Changes this close together are taken as one, at the time of the last.
_TOGETHER_WITHIN_S = 0.1


def rule_changes_s(
    connection: sa.Connection, site_id: int, start_s: float, end_s: float
) -> list[float]:
    times_s: set[float] = set()
    for table in (areas, past_areas, permits, past_permits):
        for column in (each for each in table.c if each.name in ("since_s", "until_s")):
            query = sa.select(column).where(column > start_s, column <= end_s)
            if "site_id" not in table.c:
                query = query.join(hazards)
            times_s.update(connection.scalars(query.filter_by(site_id=site_id)))
    for column in hazard_versions.c["valid_from", "valid_to"]:
        query = sa.select(column).where(column > utc_moment(start_s), column <= utc_moment(end_s))
        moments = connection.scalars(query.join(hazards).filter_by(site_id=site_id))
        # Past any rounding, so that the rules that are read for this time are the new ones.
        times_s.update(moment.timestamp() + 0.001 for moment in moments)
    ordered = sorted(times_s)
    following = [*ordered[1:], float("inf")]
    return [
        s for s, next_s in zip(ordered, following, strict=False) if next_s - s > _TOGETHER_WITHIN_S
    ]
