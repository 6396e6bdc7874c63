"""Takes a device's fixes, however they were encoded, and returns its verdict."""

import time
from collections import defaultdict

from banksman.server.ingest.batcher import Batcher
from banksman.server.ingest.device_clock import DeviceClock
from banksman.server.ingest.parsing import Observation
from banksman.server.messages import Fix, Verdict
from banksman.server.storage.tokens import DeviceIdentity

# Older fixes add nothing to a forecast, so a backlog costs the live engine next to nothing.
_USEFUL_FOR_S = 60.0
_MOST_FOR_ENGINE = 250


class Receiver:
    def __init__(self, batcher: Batcher) -> None:
        self._batcher = batcher
        self._clocks: defaultdict[int, DeviceClock] = defaultdict(DeviceClock)

    def receive(self, identity: DeviceIdentity, observations: list[Observation]) -> Verdict:
        """With no observations, this is a heartbeat."""
        device_id, site_id = identity
        received_s = time.time()
        if not observations:
            return self._batcher.submit(site_id, [], [Fix(device_id, received_s)])
        observations.sort(key=lambda each: each.device_time_s)
        sent_s = max((each.sent_s for each in observations if each.sent_s), default=None)
        offset_s = self._clocks[device_id].observe(
            received_s, observations[-1].device_time_s, sent_s
        )
        history = [
            (Fix(device_id, received_s, own_s + offset_s, *measured), own_s)
            for own_s, *measured, _ in observations
        ]
        useful = [
            fix for fix, own_s in history if abs(received_s - own_s - offset_s) < _USEFUL_FOR_S
        ]
        return self._batcher.submit(
            site_id, history, useful[-_MOST_FOR_ENGINE:] or [history[-1][0]]
        )
