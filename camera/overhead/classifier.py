"""A support vector machine with a quadratic kernel, over shape descriptors."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.spatial.distance import cdist

from banksman.camera.overhead.descriptor import RAYS, with_variants
from banksman.core.geometry.arrays import Flags, Floats

_EXAMPLES_A_CATEGORY = 120
# A shape is clear if it is this near an example, in the root mean square of its rays...
_RAYS_WITHIN = 0.08
# ...and in the logarithm of its area.
_AREA_WITHIN = 0.25


class ShapeClassifier(NamedTuple):
    """Under a quadratic kernel, all of a category's support vectors sum to one matrix."""

    categories: list[str]
    forms: Floats  # [categories, 38, 38]
    examples: Floats  # [shapes, 37]

    @classmethod
    def fit(cls, descriptors: Floats, categories: Sequence[str]) -> Self:
        from sklearn.svm import SVC

        names, labels = np.unique(categories, return_inverse=True)
        rng = np.random.default_rng(0)
        chosen = np.concatenate(
            [
                rng.permutation(np.flatnonzero(labels == label))[:_EXAMPLES_A_CATEGORY]
                for label in range(len(names))
            ]
        )
        examples = with_variants(descriptors[chosen])
        labels = np.resize(labels[chosen], len(examples))
        forms = np.zeros((len(names), RAYS + 2, RAYS + 2))
        for label in range(len(names) if len(names) > 1 else 0):
            machine = SVC(C=10, kernel="poly", degree=2, gamma=1, coef0=1)
            machine.fit(examples, labels == label)
            support = _with_one(machine.support_vectors_)
            forms[label] = support.T * machine.dual_coef_[0] @ support
            forms[label, -1, -1] += machine.intercept_[0]
        return cls(names.tolist(), forms, examples)

    def classify(self, descriptors: Floats) -> list[str]:
        extended = _with_one(descriptors)
        margins = np.einsum("si,cij,sj->sc", extended, self.forms, extended)
        return [self.categories[best] for best in margins.argmax(axis=1)]

    def nearest_in_size(self, descriptors: Floats) -> list[str]:
        """The better guess for a shape that is like no example."""
        unlikeness = np.abs(np.log(descriptors[:, RAYS:] / self.examples[:, RAYS]))
        return self.classify(self.examples[unlikeness.argmin(axis=1)])

    def recognises(self, descriptors: Floats) -> Flags:
        """An SVM names whatever it is shown, even two vehicles run together."""
        rays = cdist(descriptors[:, :RAYS], self.examples[:, :RAYS]) / np.sqrt(RAYS)
        areas = np.abs(np.log(descriptors[:, RAYS:]) - np.log(self.examples[:, RAYS]))
        return ((rays < _RAYS_WITHIN) & (areas < _AREA_WITHIN)).any(axis=1)


def _with_one(descriptors: Floats) -> Floats:
    return np.insert(descriptors, descriptors.shape[1], 1, axis=1)
