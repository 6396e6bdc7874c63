"""The engine. Its events depend only on the reports and their receive times, never on batching."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from banksman.core.alerting.alerts import Alert, AlertBook, Event
from banksman.core.alerting.encounters import Encounters, meet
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
from banksman.core.tracking.fixes import Kind, Report
from banksman.core.tracking.forecaster import Forecaster
from banksman.core.tracking.forecasts import Outlook, OutlookMaker
from banksman.core.tracking.intake import Intake
from banksman.core.tracking.tracks import Finding

# Large enough to spread NumPy's overhead, small enough to stay in the processor's cache.
_REPORTS_AT_ONCE = 256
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
    findings: list[Finding] = field(default_factory=list)
    outlooks: list[Outlook] = field(default_factory=list)
    assessed: list[Assessed] = field(default_factory=list)
    risk_steps: list[RiskStep] = field(default_factory=list)
    driven_off: list[int] = field(default_factory=list)  # machines that are parked no longer


class _Turn(NamedTuple):
    """A device's turn in a batch: its rows of the pairs, or None if it is lost."""

    device: int
    now_s: float
    rows: range | None


def _pieces(reports: Sequence[Report]) -> Iterator[Sequence[Report]]:
    """An instant is never cut in two: its fixes are each other's neighbours."""
    start = 0
    while start < len(reports):
        end = start + _REPORTS_AT_ONCE
        while end < len(reports) and reports[end].instant == reports[end - 1].instant:
            end += 1
        yield reports[start:end]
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
        self._maker = OutlookMaker(forecaster)
        self._presence = Presence()
        self._parking = Parking()
        self.configure(kinds, hazards, rules or SiteRules())

    def configure(
        self, kinds: Mapping[int, Kind], hazards: Sequence[Hazard], rules: SiteRules
    ) -> None:
        """Change the site. The next step reports the alerts that lost their device or hazard."""
        self.rules = rules
        self._intake.kinds, self._intake.boundary = kinds, rules.boundary
        self._parking.configure(rules.parked_since_s, self._presence.outlooks)
        # Whoever has signed off must not linger where they stood, for machines to run into.
        gone = {
            each.device
            for each in self.outlooks()
            if each.step.fix.received_s <= rules.signed_off_s.get(each.device, -math.inf)
        }
        present = kinds.keys() - gone
        self._presence.keep_only(present)
        self._presence.anonymous = rules.anonymous
        self._maker.forecaster = self.forecaster.among(rules.obstacles)
        self.zones = Zones(hazards)
        self._proximity = Proximity(self.zones, self._presence.outlooks)
        self._scheduled_minute = math.nan
        for outlook in self._presence.present():
            self._proximity.place_subject(outlook)
        by_id = {hazard.id: hazard for hazard in hazards}
        for alert in list(self.alerts):
            if alert.device in present and alert.hazard.id in by_id:
                alert.hazard = by_id[alert.hazard.id]
            else:
                self.alerts.abandon(alert, self.now_s)

    def restore(self, history: Sequence[Report], alerts: Iterable[Alert], now_s: float) -> None:
        """Carry on from stored reports and open alerts, without judging anything twice."""
        last_s = {report.device: report.received_s for report in history}
        recent = [each for each in history if each.received_s > last_s[each.device] - 2]
        self._intake.prime([each for each in history if each.received_s <= last_s[each.device] - 2])
        for reports in _pieces(recent):
            self._pair(reports, *self._forecast(reports))
        self.now_s = max(self.now_s, now_s)
        for alert in alerts:
            alert.supported_s[: alert.level + 1] = [self.now_s] * (alert.level + 1)
            self.alerts.add(alert)
        # The silence was ours, so those with open alerts get the full time to be heard again.
        for device in sorted({alert.device for alert in self.alerts}):
            self._presence.vouch(device, self.now_s)

    def step(self, reports: Sequence[Report], now_s: float) -> Output:
        """Evaluate reports in the order received, then let time run on to `now_s`."""
        output = Output()
        for piece in _pieces(reports):
            self._evaluate(piece, output)
        self._settle(self._advance(now_s), [], None)
        output.events, self.alerts.events = self.alerts.events, []
        output.driven_off, self._parking.driven_off = self._parking.driven_off, []
        return output

    def coverage(self, device: int, now_s: float) -> Coverage:
        return self._presence.coverage(device, now_s)

    def outlook(self, device: int) -> Outlook | None:
        return self._presence.outlooks.get(device)

    def outlooks(self) -> list[Outlook]:
        """The latest of each device, however long ago it was heard."""
        return list(self._presence.outlooks.values())

    def alerts_for(self, device: int) -> list[Alert]:
        """A device's own open alerts and, for a machine, those that its operator should hear."""
        caused = [each for each in self.alerts.caused_by(device) if each.heard >= Level.WARNING]
        return self.alerts.of(device) + caused

    def _evaluate(self, reports: Sequence[Report], output: Output) -> None:
        findings, outlooks = self._forecast(reports)
        turns, pairs = self._pair(reports, findings, outlooks)
        encounters = meet(pairs, self.zones, self._maker) if pairs else None
        margin_m, risk_steps = learn_margins(self.risk, outlooks, encounters, self.zones)
        judge = None
        if encounters is not None:
            judge = Judge(encounters, margin_m, self.zones, self.forecaster.step_s)
            output.assessed.append(Assessed(encounters, margin_m, judge.probability, judge.exempt))
        self._settle(turns, pairs, judge)
        output.findings += findings
        output.outlooks += outlooks
        output.risk_steps += risk_steps

    def _forecast(self, reports: Sequence[Report]) -> tuple[list[Finding], list[Outlook]]:
        findings, steps, histories = self._intake.take(reports)
        return findings, self._maker.make(steps, histories) if histories else []

    def _pair(
        self, reports: Sequence[Report], findings: list[Finding], outlooks: list[Outlook]
    ) -> tuple[list[_Turn], list[Pair]]:
        """Walk the batch in order, so that each report meets the others as they stood then."""
        turns: list[_Turn] = []
        pairs: list[Pair] = []
        fresh_outlooks = iter(outlooks)
        for report, finding in zip(reports, findings, strict=True):
            turns += self._advance(report.received_s)
            fresh = next(fresh_outlooks) if finding is Finding.LIVE else None
            if not self._presence.hear(report, finding, fresh, self.now_s):
                if self._presence.has_left(report.device):
                    self._proximity.withdraw_subject(report.device)
                    self._proximity.withdraw_hazards(report.device)
                    turns.append(_Turn(report.device, self.now_s, range(0)))
                continue
            outlook = self._presence.outlooks[report.device]
            self._proximity.place_subject(outlook)
            if fresh:
                self._parking.observe(outlook)
                self._proximity.place_hazards(outlook)
            elif self.now_s - outlook.time_s < _FRESH_FOR_S:
                continue
            first_row = len(pairs)
            pairs += self._proximity.pairs(outlook, self.now_s, fresh is not None)
            turns.append(_Turn(report.device, self.now_s, range(first_row, len(pairs))))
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
