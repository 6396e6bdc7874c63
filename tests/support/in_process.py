"""A site's live runner and late job in this process, on a real database and a made-up clock."""

import itertools
import math
import time
from unittest.mock import patch

from banksman.core.site.hazard_spec import HazardSpec
from banksman.formats.named_rules import ROLES
from banksman.server.jobs.late_fixes import evaluate_late_fixes
from banksman.server.messages import Post, ReceivedFix
from banksman.server.storage import (
    actions,
    alerts,
    areas,
    devices,
    exchange,
    fixes,
    hazards,
    late,
    leases,
    permits,
    sites,
)
from banksman.server.worker.site_runner import SiteRunner

_BATCH_IDS = itertools.count(1)


class MadeUpSite:
    """Times are seconds from a start that lies a little ahead of the real clock."""

    def __init__(self, database, simulation):
        self.database, self.simulation = database, simulation
        self.start_s = math.ceil(time.time()) + 600
        self.devices, self.hazards, self._areas = {}, {}, {}
        with database.writing() as connection:
            self.id = sites.create_site(connection, sites.NewSite(name="Yard", lat=52, lon=5)).id
            for spec in simulation.hazards:
                if spec.carried_by is None:
                    self.hazards[spec.name] = hazards.create_hazard(connection, self.id, spec)
                else:
                    made = devices.create_device(
                        connection, self.id, spec.name, HazardSpec(name=spec.name)
                    )
                    self.devices[spec.name], self.hazards[spec.name] = made
            for name in simulation.tracks.fixes.query("kind == 'worker'")["track"].unique():
                self.devices[name], _ = devices.create_device(connection, self.id, name)

    def at(self, time_s):
        return patch("time.time", return_value=self.start_s + time_s)

    def play_live(self, restart_at_s=()):
        runner = self._runner(-1)
        waiting = list(self.simulation.rules.actions)
        for time_s, own in itertools.groupby(self._fixes(), lambda fix: fix.time_s - self.start_s):
            while waiting and waiting[0].t <= time_s:
                self.act(waiting.pop(0))
            if time_s in restart_at_s:
                runner = self._runner(time_s - 0.1)
            with self.at(time_s), self.database.writing() as connection:
                kept = [fix for fix in own if not self._is_paused(connection, fix)]
                fixes.store_fixes(connection, [(fix, fix.time_s) for fix in kept])
                exchange.post_batches(connection, {next(_BATCH_IDS): (self.id, Post(kept))})
                batches = exchange.read_batches(connection, f"owner of {self.id}")
            with self.at(time_s):
                runner.evaluate(batches)
                for _ in range(3):  # each of a tick's chores gets its turn
                    runner.tick()

    def play_late(self, after_s):
        """The actions reach the server at once, and the fixes only `after_s` from the start."""
        for each in self.simulation.rules.actions:
            self.act(each)
        received_s = self.start_s + after_s
        with self.database.writing() as connection:
            kept = [fix for fix in self._fixes() if not self._is_paused(connection, fix)]
            fixes.store_fixes(
                connection, [(f._replace(received_s=received_s), f.time_s) for f in kept]
            )
            for device in {fix.device_id for fix in kept}:
                times_s = [fix.time_s for fix in kept if fix.device_id == device]
                span = late.LateSpan(self.id, device, times_s[0], times_s[-1], received_s)
                late.queue_spans(connection, [span])
        with self.at(after_s + 10):
            evaluate_late_fixes(self.database)

    def act(self, named):
        device, verb = self.devices.get(named.track), named.action
        with self.at(named.t), self.database.writing() as connection:
            sites.bump_site_version(connection, self.id)
            if verb in ROLES:
                machine = self.devices[named.target]
                actions.record_action(
                    connection, self.id, device, "board", machine=machine, role=ROLES[verb]
                )
            elif verb in ("pause", "resume"):
                actions.pause(connection, self.id, device, 60 * named.minutes * (verb == "pause"))
            elif verb in ("permit", "revoke"):
                permits.set_permits(
                    connection, self.hazards[named.target], [device] * (verb == "permit")
                )
            elif verb == "open_area":
                [spec] = [each for each in self.simulation.rules.areas if each.name == named.target]
                self._areas[named.target] = areas.create_area(connection, self.id, spec)
            elif verb == "close_area":
                areas.delete_area(connection, self._areas.pop(named.target))
            else:
                actions.record_action(connection, self.id, device, verb)

    def changes(self, until_s):
        """(track, hazard, time, level heard, mute), wherever one of the last two changes."""
        with self.database.reading() as connection:
            found = alerts.find_alerts(connection, self.id, alerts.AlertFilter(), None, 1000)
            alerts.with_events(connection, found)
        rows = []
        for alert in found:
            for (level, mute), (event, *_) in itertools.groupby(alert.events, _as_heard):
                time_s = round(event.happened_at.timestamp() - self.start_s, 1)
                if level != "clear" and time_s <= until_s:
                    rows.append((alert.device, alert.hazard, time_s, level, mute))
        return sorted(rows)

    def _runner(self, time_s):
        with self.database.writing() as connection:
            leases.release(connection, f"owner of {self.id}")
            lease, _ = leases.claim(connection, f"owner of {self.id}", self.id)
        with self.at(time_s):
            return SiteRunner(self.database, lease)

    def _fixes(self):
        for row in self.simulation.tracks.fixes.itertuples():
            time_s, measured = self.start_s + row.t, (row.accuracy, row.speed, row.bearing)
            yield ReceivedFix(self.devices[row.track], time_s, time_s, row.lon, row.lat, *measured)

    def _is_paused(self, connection, fix):
        return any(a <= fix.time_s < b for a, b in actions.pauses_of(connection, fix.device_id))


def _as_heard(event):
    is_muted = event.exemption and event.level in ("warning", "danger")
    return ("buffer", event.exemption) if is_muted else (event.level, "")
