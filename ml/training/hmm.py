"""Fits the paper's model."""

from collections.abc import Sequence

from banksman.core.recording import Recording
from banksman.ml.forecasters.hmm import SegmentHmm
from banksman.ml.forecasters.settings import HmmSettings
from banksman.ml.training.clean_tracks import regular_runs


def fit_hmm(recordings: Sequence[Recording], settings: HmmSettings, seed: int) -> SegmentHmm:
    return SegmentHmm.fit(
        (run for each in recordings for run in regular_runs(each)), settings, seed
    )
