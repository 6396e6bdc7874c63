"""The machines and receivers that are put to the test."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from banksman.core.errors import InputError
from banksman.core.geometry.arrays import Points
from banksman.core.site.bodies import USUAL_BODIES, Body
from banksman.simulator.proving.receivers import PHONE_ERROR_M, PRECISE_ERROR_M, Receiver

_SIZES = re.compile(r"\d+(\.\d+)?(x\d+(\.\d+)?){1,2}")
_LEAST_M, _MOST_M = 0.5, 40.0


class Kit(NamedTuple):
    """What the machine and the worker carry."""

    name: str
    machine: Receiver
    worker: Receiver
    # Every machine reports its facing, and when it is reversing. Otherwise only one that slews
    # reports its facing, since nothing else shows a slew.
    has_signals: bool = False


def body_named(name: str) -> Body:
    key = name.lower().replace(" ", "").replace("×", "x").replace(",", ".")
    for machine_type, body in USUAL_BODIES.items():
        if key == machine_type:
            return body
    sizes_m = [float(each) for each in key.split("x")] if _SIZES.fullmatch(key) else []
    if not sizes_m or min(sizes_m[:2]) < _LEAST_M or max(sizes_m) > _MOST_M:
        raise InputError(
            f"{name!r} is neither one of {', '.join(USUAL_BODIES)}, nor sizes such as 9x3, "
            f"each from {_LEAST_M:g} to {_MOST_M:g} m"
        )
    return Body(*sizes_m)


def kits_to_compare(
    machine_error_m: float | None = None,
    worker_error_m: float | None = None,
    has_signals: bool = False,
    recorded: Sequence[Points] = (),
    phone_speed_error_mps: float | None = None,
) -> list[Kit]:
    """The user's own, if they gave any, and the three usual grades. Each with and without speed."""
    grades = {
        "both phones": (PHONE_ERROR_M, PHONE_ERROR_M),
        "machine precise": (PRECISE_ERROR_M, PHONE_ERROR_M),
        "both precise": (PRECISE_ERROR_M, PRECISE_ERROR_M),
    }
    if machine_error_m or worker_error_m:
        grades = {
            "yours": (machine_error_m or PHONE_ERROR_M, worker_error_m or PHONE_ERROR_M)
        } | grades

    def receiver(error_m: float, reports_speed: bool) -> Receiver:
        own = Receiver(error_m, reports_speed, recorded)
        return own._replace(speed_error_mps=phone_speed_error_mps) if own.grade == "phone" else own

    return [
        Kit(
            name, receiver(machine_m, reports_speed), receiver(worker_m, reports_speed), has_signals
        )
        for name, (machine_m, worker_m) in grades.items()
        for reports_speed in (True, False)
    ]
