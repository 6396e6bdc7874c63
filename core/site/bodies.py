"""A machine's size, and the usual sizes of each type."""

import math
from typing import Literal, NamedTuple

MachineType = Literal["dumper", "excavator", "roller", "telehandler", "lorry", "van", "crane"]


class Body(NamedTuple):
    """A rectangle. One that slews can reach `swing_m` from its middle at any moment."""

    length_m: float
    width_m: float
    swing_m: float = 0.0
    antenna_forward_m: float = 0.0  # of its middle

    @property
    def reach_m(self) -> float:
        """From the antenna to the furthest that any part can be, whichever way it faces."""
        offset_m = abs(self.antenna_forward_m)
        corner_m = math.hypot(self.length_m / 2 + offset_m, self.width_m / 2)
        return max(corner_m, self.swing_m + offset_m)


# Of common mid-sized models. A swing is that of the tail and a folded boom, not the working reach.
USUAL_BODIES: dict[MachineType, Body] = {
    "dumper": Body(9.0, 3.0),
    "excavator": Body(6.0, 3.0, swing_m=4.5),
    "roller": Body(6.0, 2.3),
    "telehandler": Body(7.0, 2.4),
    "lorry": Body(10.0, 2.6),
    "van": Body(6.0, 2.1),
    "crane": Body(12.0, 3.0, swing_m=7.0),
}
