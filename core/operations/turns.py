"""What the first pass over a batch leaves for the engine to judge, in order."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from msgspec import Struct

from banksman.core.device import Device, Machine, View
from banksman.core.geometry.arrays import Points
from banksman.core.inputs import Action
from banksman.core.operations.shifts import ShiftEvent
from banksman.core.tracking.fixes import Fix
from banksman.core.tracking.tracks import Step


class Task(Enum):
    FIX = auto()  # judge a live fix
    RECHECK = auto()  # judge its last position again
    NOTE = auto()  # only take up its new view
    LOST = auto()  # it has fallen silent
    LEFT_SITE = auto()
    SIGNED_OFF = auto()  # it has paused, or ended its shift


class Turn(Struct, gc=False):
    task: Task
    device: Device
    now_s: float
    view: View
    rows: Sequence[int] = ()  # of the batch's pairs, once they are found
    shift_event: ShiftEvent | None = None


@dataclass
class Turns:
    """`steps` and `windows` have an item for each FIX turn."""

    now_s: float = -math.inf
    turns: list[Turn] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    windows: list[Points] = field(default_factory=list)
    concluded: list[Action] = field(default_factory=list)
    # Each machine that followed its operator's phone, with the phone's fix.
    lent: list[tuple[int, Fix]] = field(default_factory=list)

    def __iter__(self) -> Iterator[Turn]:
        return iter(self.turns)

    def add(self, task: Task, device: Device, shift_event: ShiftEvent | None = None) -> None:
        if task is Task.RECHECK and device.contact.lost_at_s is None:
            task = Task.NOTE  # its last position no longer stands
        self.turns.append(Turn(task, device, self.now_s, device.view, shift_event=shift_event))

    def add_fix(self, device: Device, fix: Fix) -> None:
        self.turns.append(Turn(Task.FIX, device, self.now_s, device.view))
        pose = device.plant.pose_filter.pose if isinstance(device, Machine) else None
        self.steps.append(device.track.step(fix, pose))
        self.windows.append(device.track.window.copy())

    def take(self) -> "Turns":
        """All that has gathered, leaving this empty."""
        taken = Turns(self.now_s, self.turns, self.steps, self.windows, self.concluded, self.lent)
        self.turns, self.steps, self.windows, self.concluded, self.lent = [], [], [], [], []
        return taken
