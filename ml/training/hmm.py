"""Fits the paper's model."""

from collections.abc import Sequence

from banksman.ml.believed import regular_runs
from banksman.ml.forecasters.hmm import SegmentHmm
from banksman.ml.forecasters.settings import HmmSettings
from banksman.ml.recording import Recording


def fit_hmm(recordings: Sequence[Recording], settings: HmmSettings, seed: int) -> SegmentHmm:
    return SegmentHmm.fit(
        (run for each in recordings for run in regular_runs(each)), settings, seed
    )
