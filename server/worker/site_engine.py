"""One site's engine, loaded from the database and carrying on where the last one stopped."""

import math
from collections.abc import Sequence

import numpy as np
import sqlalchemy as sa

from banksman.core.alerting.alerts import Alert, Evidence
from banksman.core.alerting.policy import Level
from banksman.core.geometry.arrays import Floats
from banksman.core.monitor import Engine
from banksman.core.site.hazards import Hazard
from banksman.core.tracking.fixes import Fix, project_fixes
from banksman.server.messages import DeviceView, ReceivedFix
from banksman.server.storage import alerts, devices, exchange, fixes
from banksman.server.worker.layout import Layout, site_forecaster

# A machine with a tracker of its own is followed by that, and by its operator's phone otherwise.
_OWN_TRACKER_SILENT_S = 5.0
# Enough for a good forecast, and little enough to read back within a second.
_RESTORED_HISTORY_S = 13.0


class SiteEngine:
    def __init__(self, connection: sa.Connection, site_id: int) -> None:
        self.layout = Layout.load(connection, site_id)
        self.engine = Engine(site_forecaster(connection, self.layout.site), {}, [])
        self._own_fix_s: dict[int, float] = {}
        self._configure()

    def reload(self, connection: sa.Connection) -> bool:
        """Take up changed devices, hazards and rules. False if the change needs a new engine."""
        layout = Layout.load(connection, self.layout.site.id, self.layout)
        if layout.site.scored_as != self.layout.site.scored_as:
            return False
        self.layout = layout
        self._configure()
        return True

    def restore(self, connection: sa.Connection, seen: Sequence[DeviceView], now_s: float) -> None:
        site_id, kinds, since_s = (
            self.layout.site.id,
            self.layout.kinds,
            now_s - _RESTORED_HISTORY_S,
        )
        # In this order, a fix that is stored meanwhile is left to the inbox and evaluated once.
        stored = fixes.fixes_between(connection, kinds, since_s, now_s + 60)
        waiting_from_s = exchange.oldest_waiting_s(connection, site_id)
        history = self._projected(stored[stored[:, fixes.RECEIVED] < waiting_from_s])
        # A machine stays a hazard however long ago it was last seen.
        history += [
            Fix(s.device_id, s.time_s, s.time_s, last_position(s), s.accuracy_m, s.speed_mps)
            for s in seen
            if s.device_id in kinds and s.path and s.time_s < since_s
        ]
        history.sort(key=lambda report: report.received_s)
        open_alerts = alerts.with_events(connection, alerts.open_alerts(connection, site_id))
        self.engine.restore(history, map(self._reopened, open_alerts), now_s)
        # This ends the alerts whose device or hazard was removed while no engine ran.
        self._configure()
        for device, (step_s, mu_m) in devices.load_risk_factors(connection, site_id).items():
            if step_s == self.engine.forecaster.step_s:
                self.engine.risk.restore(device, mu_m)

    def reports(self, arrived: Sequence[ReceivedFix]) -> tuple[list[Fix], list[ReceivedFix]]:
        """In site metres, and the fixes that operators' phones lent to their machines."""
        kinds, operated = self.layout.kinds, self.layout.operated
        kept, lent = [], []
        for fix in arrived:
            if (kind := kinds.get(fix.device_id)) is None:
                continue  # retired a moment ago
            if kind == "machine" and fix.time_s is not None:
                self._own_fix_s[fix.device_id] = fix.received_s
            machine = operated.get(fix.device_id)
            if (
                machine
                and fix.received_s - self._own_fix_s.get(machine, -math.inf) > _OWN_TRACKER_SILENT_S
            ):
                lent.append(fix._replace(device_id=machine))
                kept.append(lent[-1])
            kept.append(fix)
        return self._projected(np.array(kept, float).reshape(-1, len(ReceivedFix._fields))), lent

    def _projected(self, rows: Floats) -> list[Fix]:
        return project_fixes(
            self.layout.frame, rows[:, 0].astype(int), rows[:, [fixes.RECEIVED, *fixes.AS_TRACK]]
        )

    def _configure(self) -> None:
        self.engine.configure(
            self.layout.kinds, list(self.layout.hazards.values()), self.layout.rules
        )

    def _reopened(self, stored: alerts.StoredAlert) -> Alert:
        event = stored.events[-1]
        position = complex(self.layout.frame.project(event.x, event.y))
        evidence = Evidence(
            [position], None, event.distance_m, 0j, event.probability, None, 0.0, False
        )
        hazard = self.layout.hazards.get(stored.hazard_id) or Hazard(
            stored.hazard_id, stored.hazard
        )
        alert = Alert(stored.device_id, hazard, stored.started_at.timestamp(), evidence)
        names = event.level, stored.level, stored.heard_level
        alert.level, alert.peak, alert.heard_peak = (Level[name.upper()] for name in names)
        alert.exemption = event.exemption
        return alert


def last_position(view: DeviceView) -> complex:
    return complex(np.frombuffer(view.path, complex)[0]) if view.path else 0j
