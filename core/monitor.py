"""The engine. Its events depend only on the fixes and their receive times, never on batching."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from banksman.core.alerting.alerts import Alert, AlertBook, Event
from banksman.core.alerting.encounters import Encounters, measure_encounters
from banksman.core.alerting.judge import Judge
from banksman.core.alerting.margins import learn_margins
from banksman.core.alerting.policy import Level
from banksman.core.alerting.proximity import Pair, Proximity
from banksman.core.alerting.risk import RiskFactors, RiskSettings, RiskStep
from banksman.core.geometry.arrays import Floats
from banksman.core.operations.parking import Parking
from banksman.core.operations.presence import Coverage, Presence
from banksman.core.site.hazards import Hazard
from banksman.core.site.rules import SiteRules
from banksman.core.site.zones import Zones
from banksman.core.tracking.fixes import Fix, Kind
from banksman.core.tracking.forecaster import Forecaster
from banksman.core.tracking.forecasts import ForecastMaker, TrackForecast
from banksman.core.tracking.intake import Intake
from banksman.core.tracking.tracks import FixStatus

# Large enough to spread NumPy's overhead, small enough to stay in the processor's cache.
_FIXES_AT_ONCE = 256
# A heartbeat this soon after a fix has nothing to add.
_FRESH_FOR_S = 1.5


class Assessed(NamedTuple):
    """Encounters as they were judged, for scoring."""

    encounters: Encounters
    margin_m: Floats
    probability: Floats
    exempt: list[bool]


@dataclass
class Output:
    events: list[Event] = field(default_factory=list)
    statuses: list[FixStatus] = field(default_factory=list)
    forecasts: list[TrackForecast] = field(default_factory=list)
    assessed: list[Assessed] = field(default_factory=list)
    risk_steps: list[RiskStep] = field(default_factory=list)
    driven_off: list[int] = field(default_factory=list)  # machines that are parked no longer


class _Turn(NamedTuple):
    """A device's turn in a batch: its rows of the pairs, or None if it is lost."""

    device: int
    now_s: float
    rows: range | None


def _pieces(fixes: Sequence[Fix]) -> Iterator[Sequence[Fix]]:
    """An instant is never cut in two: its fixes are each other's neighbours."""
    start = 0
    while start < len(fixes):
        end = start + _FIXES_AT_ONCE
        while end < len(fixes) and fixes[end].instant == fixes[end - 1].instant:
            end += 1
        yield fixes[start:end]
        start = end


class Engine:
    def __init__(
        self,
        forecaster: Forecaster,
        kinds: Mapping[int, Kind],
        hazards: Sequence[Hazard],
        risk: RiskSettings | None = None,
        rules: SiteRules | None = None,
    ) -> None:
        self.forecaster = forecaster
        self.risk = RiskFactors(risk or RiskSettings(), forecaster)
        self.alerts = AlertBook()
        self.now_s = -math.inf
        self._intake = Intake(kinds, forecaster, thins=True)
        self._maker = ForecastMaker(forecaster)
        self._presence = Presence()
        self._parking = Parking()
        self.configure(kinds, hazards, rules or SiteRules())

    def configure(
        self, kinds: Mapping[int, Kind], hazards: Sequence[Hazard], rules: SiteRules
    ) -> None:
        """Change the site. The next step fixes the alerts that lost their device or hazard."""
        self.rules = rules
        self._intake.kinds, self._intake.boundary = kinds, rules.boundary
        self._parking.configure(rules.parked_since_s, self._presence.forecasts)
        # Whoever has signed off must not linger where they stood, for machines to run into.
        gone = {
            each.device
            for each in self.forecasts()
            if each.step.fix.received_s <= rules.signed_off_s.get(each.device, -math.inf)
        }
        present = kinds.keys() - gone
        self._presence.keep_only(present)
        self._presence.anonymous = rules.anonymous
        self._maker.forecaster = self.forecaster.among(rules.obstacles)
        self.zones = Zones(hazards)
        self._proximity = Proximity(self.zones, self._presence.forecasts)
        self._scheduled_minute = math.nan
        for forecast in self._presence.present():
            self._proximity.place_subject(forecast)
        by_id = {hazard.id: hazard for hazard in hazards}
        for alert in list(self.alerts):
            if alert.device in present and alert.hazard.id in by_id:
                alert.hazard = by_id[alert.hazard.id]
            else:
                self.alerts.abandon(alert, self.now_s)

    def restore(self, history: Sequence[Fix], alerts: Iterable[Alert], now_s: float) -> None:
        """Carry on from stored fixes and open alerts, without judging anything twice."""
        last_s = {fix.device: fix.received_s for fix in history}
        recent = [each for each in history if each.received_s > last_s[each.device] - 2]
        self._intake.prime([each for each in history if each.received_s <= last_s[each.device] - 2])
        for fixes in _pieces(recent):
            self._pair(fixes, *self._forecast(fixes))
        self.now_s = max(self.now_s, now_s)
        for alert in alerts:
            alert.supported_s[: alert.level + 1] = [self.now_s] * (alert.level + 1)
            self.alerts.add(alert)
        # The silence was ours, so those with open alerts get the full time to be heard again.
        for device in sorted({alert.device for alert in self.alerts}):
            self._presence.vouch(device, self.now_s)

    def step(self, fixes: Sequence[Fix], now_s: float) -> Output:
        """Evaluate fixes in the order received, then let time run on to `now_s`."""
        output = Output()
        for piece in _pieces(fixes):
            self._evaluate(piece, output)
        self._settle(self._advance(now_s), [], None)
        output.events, self.alerts.events = self.alerts.events, []
        output.driven_off, self._parking.driven_off = self._parking.driven_off, []
        return output

    def coverage(self, device: int, now_s: float) -> Coverage:
        return self._presence.coverage(device, now_s)

    def forecast(self, device: int) -> TrackForecast | None:
        return self._presence.forecasts.get(device)

    def forecasts(self) -> list[TrackForecast]:
        """The latest of each device, however long ago it was heard."""
        return list(self._presence.forecasts.values())

    def alerts_for(self, device: int) -> list[Alert]:
        """A device's own open alerts and, for a machine, those that its operator should hear."""
        caused = [each for each in self.alerts.caused_by(device) if each.heard >= Level.WARNING]
        return self.alerts.of(device) + caused

    def _evaluate(self, fixes: Sequence[Fix], output: Output) -> None:
        statuses, forecasts = self._forecast(fixes)
        turns, pairs = self._pair(fixes, statuses, forecasts)
        encounters = measure_encounters(pairs, self.zones, self._maker) if pairs else None
        margin_m, risk_steps = learn_margins(self.risk, forecasts, encounters, self.zones)
        judge = None
        if encounters is not None:
            judge = Judge(encounters, margin_m, self.zones, self.forecaster.step_s)
            output.assessed.append(Assessed(encounters, margin_m, judge.probability, judge.exempt))
        self._settle(turns, pairs, judge)
        output.statuses += statuses
        output.forecasts += forecasts
        output.risk_steps += risk_steps

    def _forecast(self, fixes: Sequence[Fix]) -> tuple[list[FixStatus], list[TrackForecast]]:
        statuses, steps, histories = self._intake.take(fixes)
        return statuses, self._maker.make(steps, histories) if histories else []

    def _pair(
        self, fixes: Sequence[Fix], statuses: list[FixStatus], forecasts: list[TrackForecast]
    ) -> tuple[list[_Turn], list[Pair]]:
        """Walk the batch in order, so that each fix meets the others as they stood then."""
        turns: list[_Turn] = []
        pairs: list[Pair] = []
        fresh_forecasts = iter(forecasts)
        for fix, status in zip(fixes, statuses, strict=True):
            turns += self._advance(fix.received_s)
            fresh = next(fresh_forecasts) if status is FixStatus.LIVE else None
            if not self._presence.hear(fix, status, fresh, self.now_s):
                if self._presence.has_left(fix.device):
                    self._proximity.withdraw_subject(fix.device)
                    self._proximity.withdraw_hazards(fix.device)
                    turns.append(_Turn(fix.device, self.now_s, range(0)))
                continue
            forecast = self._presence.forecasts[fix.device]
            self._proximity.place_subject(forecast)
            if fresh:
                self._parking.observe(forecast)
                self._proximity.place_hazards(forecast)
            elif self.now_s - forecast.time_s < _FRESH_FOR_S:
                continue
            first_row = len(pairs)
            pairs += self._proximity.pairs(forecast, self.now_s, fresh is not None)
            turns.append(_Turn(fix.device, self.now_s, range(first_row, len(pairs))))
        return turns, pairs

    def _advance(self, now_s: float) -> list[_Turn]:
        """Move the clock on. Silence is noticed on the whole seconds."""
        self.now_s = max(self.now_s, now_s)
        if self.now_s // 60 != self._scheduled_minute and math.isfinite(self.now_s):
            self._scheduled_minute = self.now_s // 60
            self._proximity.follow_schedules(self.now_s)
        lost = []
        for device, tick_s in self._presence.expire(self.now_s):
            self._proximity.withdraw_subject(device)
            if device in self.rules.anonymous:
                self._proximity.withdraw_hazards(device)
            lost.append(_Turn(device, tick_s, None))
        return lost

    def _settle(self, turns: list[_Turn], pairs: list[Pair], judge: Judge | None) -> None:
        for device, now_s, rows in turns:
            if rows and judge:
                judge.apply(rows, self.alerts, self.rules)
            open_alerts = self.alerts.of(device)
            if not open_alerts:
                continue
            near = {
                self.zones.hazards[pairs[row].zone].id
                for row in rows or ()
                if pairs[row].subject.device == device
            }
            for alert in open_alerts:
                if rows is None:
                    self.alerts.abandon(alert, now_s)
                elif alert.hazard.id not in near:
                    self.alerts.update(alert, None, now_s)
