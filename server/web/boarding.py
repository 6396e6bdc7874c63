"""A quick answer for someone who scans a machine from afar. The monitor has the last word."""

import time

import numpy as np
import sqlalchemy as sa

from banksman.core.operations.rides import is_within_boarding_reach
from banksman.core.tracking.fixes import LIVE_FOR_S, Fix
from banksman.server.storage import exchange, fixes
from banksman.server.storage.sites import Site


def is_out_of_reach(connection: sa.Connection, site: Site, worker_id: int, machine_id: int) -> bool:
    """Only if the phone's position is fresh, and far from wherever the machine may be."""
    now_s = time.time()
    rows = fixes.fixes_between(connection, [worker_id, machine_id], now_s - LIVE_FOR_S, now_s + 1)
    recent = fixes.projected(rows, site.frame())
    own = [each for each in recent if each.device == worker_id]
    places = [each for each in recent if each.device == machine_id]
    for view in exchange.load_views(connection, site.id) if own else ():
        if view.device_id == machine_id:
            points = np.frombuffer(view.path, complex)[:1].tolist()
            points += [complex(*view.left_at_m)] if view.left_at_m else []
            places += [Fix(machine_id, now_s, view.time_s, at, view.accuracy_m) for at in points]
    is_near = any(is_within_boarding_reach(own[-1], each) for each in places if own)
    return bool(own and places and not is_near)
