"""Pictures, and the frames that carry them. A pixel is a complex number: right + 1j * down."""

from typing import Any, NamedTuple

from numpy.typing import NDArray

# [height, width, 3] bytes: red, green and blue. OpenCV's own types do not promise the bytes.
Picture = NDArray[Any]
# [height, width]; not zero where it is set.
Mask = NDArray[Any]


class Frame(NamedTuple):
    time_s: float
    picture: Picture


class BlindError(Exception):
    """The camera cannot tell who is there, which is not the same as seeing nobody."""


def size_of(picture: Picture) -> tuple[int, int]:
    """Width and height."""
    return picture.shape[1], picture.shape[0]
