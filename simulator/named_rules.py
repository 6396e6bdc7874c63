"""A simulated site's rules, by the names of its tracks and hazards."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from banksman.core.recording import Recording
from banksman.core.site.hazard_spec import AreaSpec
from banksman.core.site.rules import Ride, SiteRules


class NamedRules(NamedTuple):
    areas: Sequence[AreaSpec]
    operators: Mapping[str, str]  # by worker, the machine
    permits: Sequence[tuple[str, str]]  # worker, hazard

    def applied_to(self, recording: Recording) -> Recording:
        devices = {name: device for device, name in enumerate(recording.names)}
        hazards = {hazard.name: hazard.id for hazard in recording.hazards}
        rules = SiteRules(
            areas=[spec.to_area(number, recording.frame) for number, spec in enumerate(self.areas)],
            rides={
                devices[name]: Ride(devices[own])
                for name, own in self.operators.items()
                if name in devices
            },
            permits={
                (devices[name], hazards[hazard]) for name, hazard in self.permits if name in devices
            },
        )
        return replace(recording, rules=rules)


NO_RULES = NamedRules([], {}, [])
