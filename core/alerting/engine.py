"""The second pass over a batch: forecasts, encounters and alerts.

Forecasts and distances are worked out for the whole batch at once, but devices are paired and
alerts are updated turn by turn, so batching changes no event.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from banksman.core.alerting.alerts import Event
from banksman.core.alerting.book import AlertBook
from banksman.core.alerting.encounters import Encounters, measure_encounters
from banksman.core.alerting.judge import Judge
from banksman.core.alerting.margins import learn_margins
from banksman.core.alerting.policy import Level
from banksman.core.alerting.proximity import Pair, Proximity
from banksman.core.alerting.risk import RiskFactors, RiskSettings, RiskStep
from banksman.core.device import Device, Machine, MachineView, View
from banksman.core.geometry.arrays import Floats
from banksman.core.operations.shifts import ShiftEvent
from banksman.core.operations.turns import Task, Turn, Turns
from banksman.core.site.hazards import Hazard
from banksman.core.site.rules import SiteRules
from banksman.core.site.zones import Zones
from banksman.core.tracking.forecaster import Forecaster
from banksman.core.tracking.forecasts import ForecastMaker, TrackForecast
from banksman.core.tracking.intake import HistoryMaker


class Assessed(NamedTuple):
    """Encounters as they were judged, for scoring."""

    encounters: Encounters
    zones: Zones
    clearance_m: Floats
    margin_m: Floats
    probability: Floats
    is_muted: list[bool]


class Judged(NamedTuple):
    happenings: list[Event | ShiftEvent]  # in order
    forecasts: list[TrackForecast]
    assessed: list[Assessed]
    risk_steps: list[RiskStep]


class Engine:
    def __init__(
        self, forecaster: Forecaster, devices: Mapping[int, Device], risk: RiskSettings
    ) -> None:
        self.book = AlertBook(devices)
        self.risk = RiskFactors(risk, forecaster, devices)
        self._forecaster, self._devices = forecaster, devices
        self._histories, self._maker = HistoryMaker(forecaster), ForecastMaker(forecaster)

    def configure(self, hazards: Sequence[Hazard], rules: SiteRules, now_s: float) -> None:
        """Open alerts carry on, unless their hazard has gone."""
        self._rules = rules
        self._maker.forecaster = self._forecaster.among(rules.obstacles)
        self.zones = Zones(hazards)
        self._proximity = Proximity(self.zones, self._devices)
        self._scheduled_minute = math.nan
        for device in self._devices.values():
            if device.forecast:
                self._proximity.place_hazards(device.forecast)
                if device.contact.lost_at_s is not None:
                    self._proximity.place_subject(device.forecast)
            self._place_where_left(device.id, device.judged_view)
        by_id = {hazard.id: hazard for hazard in hazards}
        for alert in list(self.book):
            if alert.hazard.id in by_id:
                alert.hazard = by_id[alert.hazard.id]
            else:
                self.book.abandon(alert, now_s, "withdrawn")

    def forecast(self, turns: Turns) -> list[TrackForecast]:
        if not turns.steps:
            return []
        return self._maker.make(turns.steps, self._histories.make(turns.steps, turns.windows))

    def judge(self, turns: Turns) -> Judged:
        forecasts = self.forecast(turns)
        pairs = self._pair(turns, forecasts)
        encounters = measure_encounters(pairs, self.zones, self._maker) if pairs else None
        margin_m, risk_steps = learn_margins(self.risk, forecasts, encounters, self.zones)
        judge, assessed = None, []
        if encounters is not None:
            judge = Judge(encounters, margin_m, self.zones, self._forecaster.step_s)
            assessed.append(
                Assessed(
                    encounters,
                    self.zones,
                    judge.clearance_m,
                    margin_m,
                    judge.probability,
                    judge.is_muted,
                )
            )
        happenings: list[Event | ShiftEvent] = []
        for turn in turns:
            turn.device.judged_view = turn.view
            if turn.rows and judge:
                judge.apply(turn.rows, self._devices, self.book, self._rules)
            if turn.device.alerts:
                self._settle(turn, pairs)
            if turn.shift_event:
                happenings += [*self._take_events(), turn.shift_event]
        happenings += self._take_events()
        return Judged(happenings, forecasts, assessed, risk_steps)

    def _take_events(self) -> list[Event]:
        events, self.book.events = self.book.events, []
        return events

    def _pair(self, turns: Turns, forecasts: list[TrackForecast]) -> list[Pair]:
        """Walk the batch in order, so that each device meets the others as they stood then."""
        pairs: list[Pair] = []
        fresh, proximity = iter(forecasts), self._proximity
        for turn in turns:
            device, task, now_s = turn.device, turn.task, turn.now_s
            if now_s // 60 != self._scheduled_minute and math.isfinite(now_s):
                self._scheduled_minute = now_s // 60
                proximity.follow_schedules(now_s)
            if task is Task.FIX:
                device.forecast = next(fresh)
                if isinstance(device, Machine):
                    proximity.place_hazards(device.forecast)
            if turn.view is not None:
                self._place_where_left(device.id, turn.view)
            if task is Task.FIX or task is Task.RECHECK:
                if device.forecast:
                    first_row = len(pairs)
                    proximity.place_subject(device.forecast)
                    pairs += proximity.pairs(device.forecast, now_s, task is Task.FIX)
                    turn.rows = range(first_row, len(pairs))
            elif task is not Task.NOTE:
                self._withdraw(device, task)
        return pairs

    def _place_where_left(self, machine: int, view: View) -> None:
        if isinstance(view, MachineView):
            self._proximity.place_where_left(machine, view.left_at, self._maker)

    def _withdraw(self, device: Device, task: Task) -> None:
        """A lost device is no longer warned, but what it carries stays a hazard."""
        self._proximity.withdraw_subject(device.id)
        if task is not Task.LOST or device.profile.is_anonymous:
            self._proximity.withdraw_hazards(device.id)
            device.forecast = None

    def _settle(self, turn: Turn, pairs: list[Pair]) -> None:
        """Let go of the device's alerts that its turn gave no reading for."""
        device, task = turn.device, turn.task
        if task is Task.LOST or task is Task.SIGNED_OFF:
            is_silence = task is Task.LOST and not device.profile.is_anonymous
            for alert in list(device.alerts.values()):
                self.book.abandon(alert, turn.now_s, "silence" if is_silence else "withdrawn")
        elif task is not Task.NOTE:
            hazards = self.zones.hazards
            own = (pairs[row] for row in turn.rows)
            near = {hazards[pair.zone].id for pair in own if pair.subject.device == device.id}
            for alert in [each for key, each in device.alerts.items() if key not in near]:
                self.book.update(alert, Level.CLEAR, alert.mute, None, turn.now_s)
