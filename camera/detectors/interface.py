"""What every detector takes and gives."""

from collections.abc import Collection
from typing import NamedTuple, Protocol

from banksman.camera.pictures import Frame
from banksman.core.geometry.arrays import Floats
from banksman.core.tracking.fixes import Kind

WORKER = "worker"
_PEOPLE = {WORKER, "workers", "person", "people", "pedestrian", "human"}


class Detection(NamedTuple):
    box: Floats  # left, top, right, bottom, in pixels
    category: str  # WORKER, or a type of machine
    ground_px: complex  # where it stands
    # A doubtful one can carry a track on, but not start one.
    is_sure: bool = True
    # False for a shape that is cut off, or several run together: its category is a guess.
    is_clear: bool = True


class NetworkSettings(NamedTuple):
    machines: Collection[str] = ()  # the classes to take for machines, if not the usual ones
    confidence: float | None = None  # the score that starts a track, if not the network's usual
    threads: int = 0  # or one for each core


class Detector(Protocol):
    # It then finds regions that differ from the empty floor, and not objects.
    is_overhead: bool

    def detect(self, frame: Frame) -> list[Detection]:
        """Frames come in order. Raises BlindError if this one can tell nothing."""


def category_of(label: str) -> str:
    name = " ".join(label.lower().split()).rstrip(".")
    return WORKER if name in _PEOPLE else name


def kind_of(category: str) -> Kind:
    return "worker" if category == WORKER else "machine"
