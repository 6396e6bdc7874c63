"""All of a site's behaviour. Its events depend on the inputs and their times, never on batching."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple, cast

from banksman.core.alerting.alerts import Event
from banksman.core.alerting.engine import Assessed, Engine
from banksman.core.alerting.hearing import Heard, MuteInForce, hearing_of
from banksman.core.alerting.risk import RiskSettings, RiskStep
from banksman.core.device import Device, Machine, RiderView
from banksman.core.inputs import Acknowledgement, Action, Input, SenderNote, SiteChange
from banksman.core.operations.coverage import Coverage, coverage_of
from banksman.core.operations.incidents import Incident, Incidents
from banksman.core.operations.shifts import ShiftEvent
from banksman.core.operations.timeline import Timeline
from banksman.core.restoring import restore
from banksman.core.site.devices import DeviceProfile
from banksman.core.site.hazards import Hazard
from banksman.core.site.rules import SiteRules
from banksman.core.snapshot import DeviceSnapshot, Records, Snapshot
from banksman.core.tracking.fixes import Fix
from banksman.core.tracking.forecaster import Forecaster
from banksman.core.tracking.forecasts import TrackForecast
from banksman.core.tracking.tracks import FixStatus, Track

# Large enough to spread NumPy's overhead, small enough to stay in the processor's cache.
_FIXES_AT_ONCE = 256


@dataclass
class Output:
    events: list[Event] = field(default_factory=list)
    shift_events: list[ShiftEvent] = field(default_factory=list)
    # The ends of rides, and the changes of parking, that the monitor concluded by itself.
    concluded: list[Action] = field(default_factory=list)
    incidents: list[Incident] = field(default_factory=list)  # those that are new or changed
    lent: list[tuple[int, Fix]] = field(default_factory=list)  # a machine, and its operator's fix
    statuses: list[FixStatus] = field(default_factory=list)  # one for each fix among the inputs
    forecasts: list[TrackForecast] = field(default_factory=list)
    assessed: list[Assessed] = field(default_factory=list)
    risk_steps: list[RiskStep] = field(default_factory=list)

    @property
    def has_news(self) -> bool:
        return bool(self.events or self.shift_events or self.concluded or self.incidents)


class DeviceState(NamedTuple):
    """All that a device's holder is told."""

    coverage: Coverage
    alerts: list[Heard]
    mutes: list[MuteInForce]


class SiteMonitor:
    def __init__(
        self,
        forecaster: Forecaster,
        profiles: Mapping[int, DeviceProfile],
        hazards: Sequence[Hazard],
        rules: SiteRules | None = None,
        risk: RiskSettings | None = None,
    ) -> None:
        rules = rules or SiteRules()
        self.forecaster = forecaster
        self.devices: dict[int, Device] = {}
        self._timeline = Timeline(self.devices, rules)
        self._engine = Engine(forecaster, self.devices, risk or RiskSettings())
        self._incidents = Incidents(rules.site_id)
        self._enrol(profiles)
        self._engine.configure(hazards, rules, -math.inf)

    @property
    def now_s(self) -> float:
        return self._timeline.turns.now_s

    @property
    def rules(self) -> SiteRules:
        return self._timeline.rules

    def step(self, inputs: Sequence[Input], now_s: float) -> Output:
        """Take inputs in the order received, then let time run on to `now_s`."""
        output = Output()
        for is_fix, run in groupby(inputs, lambda each: type(each) is Fix):
            if is_fix:
                for fixes in _pieces(cast(list[Fix], list(run))):
                    output.statuses += self._timeline.take(fixes)
                    if len(self._timeline.turns.steps) >= _FIXES_AT_ONCE // 2:
                        self._judge(output)
            else:
                for each in run:
                    self._apply(each, output)
        self._timeline.advance(now_s)
        self._judge(output)
        output.incidents = self._incidents.take_changed()
        return output

    def state(self, device_id: int, now_s: float) -> DeviceState:
        device, rules = self.devices[device_id], self.rules
        operated = device.operated_machine
        machine = None if operated is None else self.devices[operated]
        coverage = coverage_of(device, machine, rules.is_trial, now_s)
        return DeviceState(coverage, *hearing_of(device, machine, rules, now_s))

    def is_aboard(self, device_id: int) -> bool:
        device = self.devices.get(device_id)
        return bool(device and isinstance(device.view, RiderView) and device.view.is_aboard)

    def snapshot(self) -> Snapshot:
        """It shares the monitor's records, so pack it before the next step."""
        saved = [
            DeviceSnapshot(
                id=device.id,
                fix=device.fix,
                contact=device.contact,
                shift=device.shift,
                ride=device.ride,
                plant=device.plant if isinstance(device, Machine) else None,
                motion=device.motion if device.ride or isinstance(device, Machine) else None,
                rider_view=device.view if isinstance(device.view, RiderView) else None,
            )
            for device in self.devices.values()
        ]
        return Snapshot(now_s=self.now_s, devices=saved)

    def restore(
        self,
        snapshot: Snapshot | None,
        records: Records,
        history: Sequence[Fix | Action],
        now_s: float,
    ) -> None:
        """Make a new monitor carry on. Nothing in `history` is judged again.

        `history` has the actions since the snapshot, and the recent fixes, in order.
        """
        restore(self.devices, self._timeline, self._engine, snapshot, records, history, now_s)
        for incident in records.incidents:
            self._incidents.restore(incident)

    def _apply(self, given: Input, output: Output) -> None:
        self._timeline.advance(given.received_s)
        match given:
            case Action():
                self._timeline.act(given)
            case SenderNote() if device := self.devices.get(given.device):
                device.contact.can_warn = given.can_warn
                device.contact.may_be_delayed = given.may_be_delayed
            case Acknowledgement():
                self._judge(output)
                self._incidents.acknowledge(given, self.devices)
            case SiteChange():
                self._change(given, output)

    def _change(self, change: SiteChange, output: Output) -> None:
        profiles, hazards = change.devices, change.hazards
        gone = [] if profiles is None else [d for k, d in self.devices.items() if k not in profiles]
        for device in gone:
            self._timeline.remove(device)
        self._judge(output)
        for device in gone:
            for alert in [*device.alerts.values(), *device.caused_alerts.values()]:
                self._engine.book.abandon(alert, self.now_s, "withdrawn")
            del self.devices[device.id]
        self._enrol(profiles or {})
        self._timeline.rules = change.rules
        self._engine.configure(
            self._engine.zones.hazards if hazards is None else hazards, change.rules, self.now_s
        )
        for device in self.devices.values():
            self._timeline.schedule(device)

    def _enrol(self, profiles: Mapping[int, DeviceProfile]) -> None:
        for device_id, profile in profiles.items():
            if device := self.devices.get(device_id):
                device.profile = device.track.profile = profile
                continue
            track = Track(profile, self.forecaster, thins=True)
            record = Machine if profile.kind == "machine" else Device
            self.devices[device_id] = record(id=device_id, profile=profile, track=track)

    def _judge(self, output: Output) -> None:
        turns = self._timeline.turns.take()
        judged = self._engine.judge(turns)
        for happening in judged.happenings:
            if isinstance(happening, ShiftEvent):
                output.shift_events.append(happening)
                self._incidents.observe_shift(happening)
            else:
                output.events.append(happening)
                if not self.rules.is_trial:
                    self._incidents.observe_alert(happening)
        output.concluded += turns.concluded
        output.lent += turns.lent
        output.forecasts += judged.forecasts
        output.assessed += judged.assessed
        output.risk_steps += judged.risk_steps


def _pieces(fixes: Sequence[Fix]) -> Iterator[Sequence[Fix]]:
    """An instant is never cut in two: its fixes are each other's neighbours."""
    start = 0
    while start < len(fixes):
        end = start + _FIXES_AT_ONCE
        while end < len(fixes) and fixes[end].instant == fixes[end - 1].instant:
            end += 1
        yield fixes[start:end]
        start = end
