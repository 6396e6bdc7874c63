"""AutoRisk's 37 numbers for a shape seen from above."""

import numpy as np
from scipy.ndimage import map_coordinates

from banksman.camera.pictures import Mask
from banksman.core.geometry.arrays import Floats

RAYS = 36
_TURNS = np.exp(2j * np.pi * np.arange(RAYS) / RAYS)


def describe(mask: Mask, picture_area_px: int) -> Floats:
    """How much of the shape lies along each of 36 rays from its centre, and then its area.

    The first ray follows the principal axis, and the rays are shares of the longest. The area
    is in hundredths of the picture.
    """
    rows, columns = np.nonzero(mask)
    pixels = columns + 1j * rows
    offsets = pixels - pixels.mean()
    axis = np.exp(0.5j * np.angle(np.sum(offsets**2)))
    # An axis has two ends: take the thinner, further one.
    if np.sum((offsets / axis).real ** 3) < 0:
        axis = -axis
    reach_px = np.arange(0, np.abs(offsets).max() + 1, 0.5)
    along = pixels.mean() + np.outer(axis * _TURNS, reach_px)
    samples = map_coordinates(mask, [along.imag, along.real], float, order=1, mode="grid-constant")
    rays = samples.sum(axis=1)
    return np.append(rays / rays.max(), len(pixels) / (0.01 * picture_area_px))


def with_variants(descriptors: Floats) -> Floats:
    """Each also mirrored, end for end, and larger and smaller, as other vehicles of its type are.

    [shapes, 37] to [12 × shapes, 37], in 12 blocks.
    """
    rays, area = descriptors[:, :RAYS], descriptors[:, RAYS:]
    return np.vstack(
        [
            np.hstack([rays[:, (sense * np.arange(RAYS) + start) % RAYS], area * scale**2])
            for sense in (1, -1)
            for start in (0, RAYS // 2)
            for scale in (0.85, 1, 1.15)
        ]
    )
