"""One site's engine, loaded from the database and carrying on where the last one stopped."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
import sqlalchemy as sa

from banksman.ml.engine.alerts import Alert, Evidence
from banksman.ml.engine.core import Engine
from banksman.ml.engine.policy import Level
from banksman.ml.forecasters.catalogue import by_name, from_bytes
from banksman.ml.forecasters.interface import Forecaster
from banksman.ml.hazards import Hazard
from banksman.ml.reports import Kind, Report, project_reports
from banksman.server.messages import Fix
from banksman.server.storage import alerts, devices, exchange, hazards
from banksman.server.storage.fixes import site_fixes
from banksman.server.storage.models import model_content
from banksman.server.storage.sites import Site, get_site

# Someone just outside the boundary can be walking at a hazard just inside it.
BOUNDARY_MARGIN_M = 200.0

forecaster_named = cache(by_name)


def site_forecaster(connection: sa.Connection, site: Site) -> Forecaster:
    if site.uses_own_model:
        return from_bytes(model_content(connection, site.id, site.model_version)).placed(
            site.frame()
        )
    return forecaster_named(site.model)


class SiteEngine:
    def __init__(self, connection: sa.Connection, site_id: int) -> None:
        self.site = get_site(connection, site_id)
        self.frame = self.site.frame()
        self.kinds: dict[int, Kind] = {}
        self.hazard_versions: dict[int, int] = {}
        self._hazards: dict[int, Hazard] = {}
        boundary_m = self.site.radius_m + BOUNDARY_MARGIN_M
        self.engine = Engine(site_forecaster(connection, self.site), {}, [], boundary_m=boundary_m)
        self._load_layout(connection)

    def reload(self, connection: sa.Connection) -> bool:
        """Take up changed devices and hazards. False if the change needs a new engine."""
        site = get_site(connection, self.site.id)
        if _engine_settings(site) != _engine_settings(self.site):
            return False
        self.site = site
        self._load_layout(connection)
        return True

    def restore(self, connection: sa.Connection, now_s: float) -> None:
        site_id, forecaster = self.site.id, self.engine.forecaster
        span_s = forecaster.history_steps * forecaster.step_s
        # In this order, a fix that is stored meanwhile is left to the inbox and evaluated once.
        stored = site_fixes(connection, site_id, now_s - span_s, math.inf)
        waiting_from_s = exchange.oldest_waiting_s(connection, site_id)
        history = self.reports([fix for fix in stored if fix.received_s < waiting_from_s])
        # A machine stays a hazard however long ago it was last seen.
        history += [
            Report(s.device_id, s.time_s, s.time_s, _start_of(s.path), s.accuracy_m, s.speed_mps)
            for s in exchange.load_snapshot(connection, site_id)
            if s.device_id in self.kinds and s.time_s < now_s - span_s
        ]
        history.sort(key=lambda report: report.received_s)
        open_alerts = alerts.with_events(connection, alerts.open_alerts(connection, site_id))
        self.engine.restore(history, map(self._reopened, open_alerts), now_s)
        # This ends the alerts whose device or hazard was removed while no engine ran.
        self.engine.configure(self.kinds, list(self._hazards.values()))
        for device, mu_m in devices.load_risk_factors(connection, site_id).items():
            self.engine.risk.restore(device, mu_m)

    def reports(self, fixes: Sequence[Fix]) -> list[Report]:
        """In site metres. A retired device's last fixes are left out."""
        rows = np.array([fix for fix in fixes if fix.device_id in self.kinds], float).reshape(-1, 8)
        return project_reports(self.frame, rows[:, 0].astype(int), rows[:, 1:])

    def _load_layout(self, connection: sa.Connection) -> None:
        self.kinds = {each.id: each.kind for each in devices.list_devices(connection, self.site.id)}
        stored = hazards.list_hazards(connection, self.site.id)
        self._hazards = {
            each.id: self._hazards[each.id]
            if self.hazard_versions.get(each.id) == each.version
            else each.spec.to_hazard(each.id, self.frame, each.carrier_id)
            for each in stored
        }
        self.hazard_versions |= {each.id: each.version for each in stored}
        self.engine.configure(self.kinds, list(self._hazards.values()))

    def _reopened(self, stored: alerts.StoredAlert) -> Alert:
        event = stored.events[-1]
        position = complex(self.frame.to_metres(event.lat, event.lon))
        evidence = Evidence(
            [position], None, event.distance_m, 0j, event.probability, None, 0.0, False
        )
        hazard = self._hazards.get(stored.hazard_id) or Hazard(stored.hazard_id, stored.hazard)
        level, peak = (Level[name.upper()] for name in (event.level, stored.level))
        return Alert(stored.device_id, hazard, stored.started_at.timestamp(), evidence, level, peak)


def _engine_settings(site: Site) -> tuple[object, ...]:
    return site.model_name, site.radius_m


def _start_of(path: bytes) -> complex:
    return complex(np.frombuffer(path, complex)[0])
