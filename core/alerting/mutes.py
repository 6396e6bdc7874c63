"""Why an alert is logged but not sounded."""

import math
from dataclasses import dataclass
from typing import Literal

from banksman.core.alerting.proximity import Pair
from banksman.core.site.hazards import Hazard
from banksman.core.site.rules import SiteRules
from banksman.core.tracking.forecasts import TrackForecast

Exemption = Literal["riding", "crew", "permit", "sheltered", "parked"]

# Long enough to climb down and walk clear.
_AFTER_LEAVING_S = 120.0
# A parked machine is quiet only while its own tracker would show it starting off.
_PARKED_HEARD_WITHIN_S = 60.0
_SHELTERED_FOR_STEPS = 3
# Nobody walks this fast beside a machine, at its very speed, for this long.
_RIDING_MPS = 2.8
_TOGETHER_MPS = 1.5
_RIDING_AFTER_S = 3.0
_RIDING_WITHIN_M = 15.0
_RIDE_OUTLASTS_S = 20.0


@dataclass(slots=True)
class Company:
    """Whether a worker and a machine have been moving as one."""

    together_since_s: float = math.inf
    riding_until_s: float = -math.inf

    def is_riding(self, subject: TrackForecast, carrier: TrackForecast, time_s: float) -> bool:
        is_near = abs(subject.position_at(time_s) - carrier.position_at(time_s)) < _RIDING_WITHIN_M
        is_alike = is_near and abs(subject.velocity - carrier.velocity) < _TOGETHER_MPS
        if is_alike and min(subject.speed_mps, carrier.speed_mps) >= _RIDING_MPS:
            self.together_since_s = min(self.together_since_s, time_s)
            if time_s - self.together_since_s >= _RIDING_AFTER_S or time_s < self.riding_until_s:
                self.riding_until_s = time_s + _RIDE_OUTLASTS_S
        else:
            self.together_since_s = math.inf
        return is_near and time_s < self.riding_until_s


def exemption_of(
    pair: Pair, hazard: Hazard, company: Company, rules: SiteRules
) -> Exemption | None:
    subject, carrier = pair.subject, pair.carrier
    if (subject.device, hazard.id) in rules.permits:
        return "crew" if carrier else "permit"
    if carrier and carrier.is_idle and pair.time_s - carrier.time_s < _PARKED_HEARD_WITHIN_S:
        return "parked"
    if subject.step.kind == "machine":
        return "parked" if subject.is_idle and carrier is None else None
    if ride := rules.rides.get(subject.device):
        # In a cab, it is the machine's own alerts that count.
        if pair.now_s < ride.left_s:
            return "riding"
        if hazard.carrier == ride.machine and pair.now_s < ride.left_s + _AFTER_LEAVING_S:
            return "riding"
    if carrier and company.is_riding(subject, carrier, pair.time_s):
        return "riding"
    here, soon = (
        subject.best_path[0],
        subject.best_path[min(_SHELTERED_FOR_STEPS, len(subject.best_path) - 1)],
    )
    for area in rules.areas:
        shields = area.shields_from == "all" or (carrier and area.shields_from == "machines")
        if shields and area.contains(here) and area.contains(soon):
            return "sheltered"
    return None
