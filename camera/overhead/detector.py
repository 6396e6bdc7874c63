"""Finds regions on the floor, and names each by its shape."""

from typing import Self

import cv2
import numpy as np

from banksman.camera.detectors.interface import Detection
from banksman.camera.overhead.classifier import ShapeClassifier
from banksman.camera.overhead.descriptor import RAYS, describe
from banksman.camera.overhead.regions import Floor
from banksman.camera.pictures import Frame, Picture, size_of
from banksman.core.errors import InputError
from banksman.ml.forecasters.model_file import ModelFile

_MODEL = "overhead-shapes"


class OverheadDetector:
    is_overhead = True

    def __init__(self, empty_floor: Picture, classifier: ShapeClassifier) -> None:
        self._empty_floor, self.classifier = empty_floor, classifier
        self._floor = Floor(empty_floor)
        self._area_px = empty_floor[..., 0].size
        self._smallest_px = 0.5 * classifier.examples[:, RAYS].min() * 0.01 * self._area_px
        self._last_s = -np.inf

    def to_file(self) -> ModelFile:
        categories, forms, examples = self.classifier
        arrays = {"empty_floor": self._empty_floor, "forms": forms, "examples": examples}
        return ModelFile(_MODEL, {"categories": categories}, arrays)

    @classmethod
    def from_file(cls, file: ModelFile) -> Self:
        if file.model != _MODEL:
            raise InputError(f"is a model of the sort {file.model!r}, and no detector")
        forms, examples = file.arrays["forms"], file.arrays["examples"]
        return cls(
            file.arrays["empty_floor"],
            ShapeClassifier(file.settings["categories"], forms, examples),
        )

    def detect(self, frame: Frame) -> list[Detection]:
        picture = cv2.resize(
            frame.picture, size_of(self._empty_floor), interpolation=cv2.INTER_AREA
        )
        regions = self._floor.regions(picture, self._smallest_px)
        self._floor.follow_light(picture, min(1.0, frame.time_s - self._last_s))
        self._last_s = frame.time_s
        if not regions:
            return []
        shapes = np.array([describe(each.mask, self._area_px) for each in regions])
        are_clear = self.classifier.recognises(shapes) & [not each.is_cut_off for each in regions]
        categories = np.where(
            are_clear, self.classifier.classify(shapes), self.classifier.nearest_in_size(shapes)
        )
        scale = frame.picture.shape[1] / picture.shape[1]
        return [
            Detection(region.box * scale, category, region.centre_px * scale, is_clear=is_clear)
            for region, category, is_clear in zip(
                regions, categories.tolist(), are_clear, strict=True
            )
        ]
