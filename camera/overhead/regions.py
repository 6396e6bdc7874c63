"""Whatever differs from the empty floor, as connected regions."""

from typing import NamedTuple

import cv2
import numpy as np

from banksman.camera.pictures import BlindError, Mask, Picture
from banksman.core.geometry.arrays import Floats

# In steps of a byte, on any colour: above a sensor's noise and a codec's ringing.
_DIFFERS_BY = 24
_MOST_OF_THE_PICTURE = 0.4
_FORGETS_IN_S = 30.0
_GONE_IF_SHARPER_BY = 3
_CRACK = np.ones((3, 3), np.uint8)


class Region(NamedTuple):
    left: int
    top: int
    mask: Mask  # of its box
    centre_px: complex
    area_px: int
    is_cut_off: bool  # by the picture's edge

    @property
    def box(self) -> Floats:
        return np.add([self.left, self.top] * 2, [0.0, 0.0, *self.mask.shape[::-1]])

    def window(self, margin_px: int = 0) -> tuple[slice, slice]:
        left, top, right, bottom = np.maximum(self.box + np.repeat([-1, 1], 2) * margin_px, 0)
        return slice(int(top), int(bottom)), slice(int(left), int(right))

    def covers(self, pixel: complex) -> bool:
        rows, columns = np.nonzero(self.mask)
        return np.abs(columns + self.left + 1j * (rows + self.top) - pixel).min() <= 2


class Floor:
    """The empty floor. It follows the light only where nothing stands, so nothing fades."""

    def __init__(self, empty: Picture) -> None:
        self._empty = empty.astype(np.float32)
        self._covered: Mask = np.zeros(empty.shape[:2], np.uint8)

    @property
    def picture(self) -> Picture:
        return cv2.convertScaleAbs(self._empty)

    def regions(self, picture: Picture, smallest_px: float) -> list[Region]:
        gain = self._gain(picture)
        expected = cv2.transform(self.picture, np.diag(gain))
        red, green, blue = cv2.split(cv2.blur(cv2.absdiff(picture, expected), (3, 3)))
        differs = (cv2.max(cv2.max(red, green), blue) > _DIFFERS_BY).view(np.uint8)
        if differs.mean() > _MOST_OF_THE_PICTURE or gain.max() < 0.3:
            raise BlindError("the picture is unlike the floor that the detector was trained on")
        self._covered = cv2.morphologyEx(cv2.medianBlur(differs, 3), cv2.MORPH_CLOSE, _CRACK)
        outlines, _ = cv2.findContours(self._covered, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        return [region for region in map(self._filled, outlines) if region.area_px >= smallest_px]

    def forget_if_gone(self, picture: Picture, region: Region) -> None:
        """A thing that was taken for floor differs from it once it leaves. Its edges tell: they
        are in the floor's picture, and not in the camera's.

        For training only. A black truck on black hatching would pass this test too.
        """
        rim = region.mask > cv2.erode(region.mask, _CRACK, iterations=2, borderValue=0)
        now, before = (
            cv2.morphologyEx(each[region.window()], cv2.MORPH_GRADIENT, _CRACK)[rim].mean()
            for each in (picture, self._empty)
        )
        if before > _GONE_IF_SHARPER_BY * now:
            window = region.window(margin_px=2)
            self._empty[window] = picture[window] / self._gain(picture)

    def follow_light(self, picture: Picture, elapsed_s: float) -> None:
        bare = (cv2.dilate(self._covered, _CRACK, iterations=2) == 0).view(np.uint8)
        cv2.accumulateWeighted(picture, self._empty, min(1, elapsed_s / _FORGETS_IN_S), bare)

    def _gain(self, picture: Picture) -> Floats:
        """How much brighter than the floor each colour is, over most of the picture."""
        return np.median((picture[::16, ::16] + 1.0) / (self._empty[::16, ::16] + 1.0), axis=(0, 1))

    def _filled(self, outline: Mask) -> Region:
        """A part that is the colour of the floor must not leave a hole."""
        left, top, width, height = cv2.boundingRect(outline)
        mask = np.zeros((height, width), np.uint8)
        cv2.drawContours(mask, [outline], 0, 1, cv2.FILLED, offset=(-left, -top))
        rows, columns = np.nonzero(mask)
        centre_px = complex(left + columns.mean(), top + rows.mean())
        margin = min(left, top, *np.subtract(self._covered.shape, (top + height, left + width)))
        return Region(left, top, mask, centre_px, len(rows), margin == 0)
