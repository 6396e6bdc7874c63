"""What a web process remembers of devices and sites, so that a fix needs no read."""

import math
import time

import sqlalchemy as sa

from banksman.server.storage import leases
from banksman.server.storage.database import Database
from banksman.server.storage.tokens import DeviceIdentity, device_identities

_TICKING_WITHIN_S = 1.0
_HEALTHY_WITHIN_S = 2.0


class Directory:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._devices: dict[bytes, DeviceIdentity] = {}
        self._statuses: dict[int, leases.SiteStatus] = {}
        self._has_worker = False
        self._refreshed_s = -math.inf

    def device(self, digest: bytes) -> DeviceIdentity | None:
        identity = self._devices.get(digest)
        if identity is None:
            # Not kept: only `refresh` fills the cache, so a revoked token cannot race back in.
            with self._database.reading() as connection:
                identity = device_identities(connection, digest=digest).get(digest)
        return identity

    def forget(self, device_id: int) -> None:
        """Make a revocation felt here at once. Other processes follow at their next refresh."""
        self._devices = {k: v for k, v in self._devices.items() if v.device_id != device_id}

    def refresh(self, connection: sa.Connection) -> None:
        started_s = time.monotonic()
        statuses = leases.site_statuses(connection)
        before = {site: status.version for site, status in self._statuses.items()}
        changed = {site for site, status in statuses.items() if before.get(site) != status.version}
        if changed:
            devices = {k: v for k, v in self._devices.items() if v.site_id not in changed}
            for site_id in changed:
                devices |= device_identities(connection, site_id=site_id)
            self._devices = devices
        self._has_worker = leases.live_worker_count(connection) > 0
        self._statuses, self._refreshed_s = statuses, started_s

    def is_ticking(self, site_id: int) -> bool:
        """A site too new to have been seen is given the benefit of the doubt."""
        status = self._statuses.get(site_id)
        return (
            self._has_worker if status is None else self._since_tick_s(status) < _TICKING_WITHIN_S
        )

    def trouble(self) -> str | None:
        """Why fixes are not all being evaluated, if they are not."""
        if time.monotonic() - self._refreshed_s > _HEALTHY_WITHIN_S:
            return "the database does not answer"
        if not self._has_worker:
            return "no live worker is running"
        if any(self._since_tick_s(each) > _HEALTHY_WITHIN_S for each in self._statuses.values()):
            return "a site's engine has stalled"
        return None

    def _since_tick_s(self, status: leases.SiteStatus) -> float:
        return status.since_tick_s + time.monotonic() - self._refreshed_s
