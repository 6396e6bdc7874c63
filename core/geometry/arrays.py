"""Array types. A point or vector is a complex number: metres east + 1j * metres north."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.complexfloating[Any, Any]]
Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]


def to_xy(points: Points) -> Floats:
    """[...] complex to [..., 2] real."""
    return np.stack([points.real, points.imag], axis=-1)


def from_xy(xy: Floats) -> Points:
    """[..., 2] real to [...] complex."""
    return xy[..., 0] + 1j * xy[..., 1]


def unit(vectors: Points) -> Points:
    """The direction of each vector; east for a vector of no length."""
    nudged = vectors + 1e-9
    return nudged / np.abs(nudged)
