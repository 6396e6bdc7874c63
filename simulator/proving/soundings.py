"""When each device's alarm sounded."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from banksman.core.alerting.alerts import Event
from banksman.core.alerting.policy import Level
from banksman.core.inputs import in_order
from banksman.core.monitor import SiteMonitor
from banksman.core.site.devices import DeviceProfile
from banksman.core.site.hazards import Hazard
from banksman.core.tracking.fixes import Fix
from banksman.core.tracking.forecaster import Forecaster
from banksman.ml.evaluation.scoring.strikes import Sounding

Soundings = defaultdict[tuple[int, int], list[Sounding]]  # by device and hazard
_FIXES_AT_ONCE = 2048


def listen(
    forecaster: Forecaster,
    profiles: Mapping[int, DeviceProfile],
    hazards: Sequence[Hazard],
    tracks: Iterable[Sequence[Fix]],
) -> Soundings:
    monitor, fixes = SiteMonitor(forecaster, profiles, hazards), in_order(*tracks)
    return soundings_of(
        event
        for first in range(0, len(fixes), _FIXES_AT_ONCE)
        for event in monitor.step(fixes[first : first + _FIXES_AT_ONCE], 0).events
    )


def soundings_of(events: Iterable[Event]) -> Soundings:
    """One that has not ended runs for ever."""
    soundings: Soundings = defaultdict(list)
    for event in events:
        own = soundings[event.device, event.hazard.id]
        if event.heard_before < Level.WARNING <= event.heard:
            own.append(Sounding(event.time_s, math.inf))
        elif event.heard < Level.WARNING <= event.heard_before:
            own[-1] = own[-1]._replace(end_s=event.time_s)
    return soundings
