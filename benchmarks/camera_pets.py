"""People on PETS 2009 S2L1. python -m benchmarks.camera_pets VIDEO FOLDER MODE [THREADS]

FOLDER holds gt.csv and homography.json. Every setting was chosen on the video's first half, which
the modes `choices` and `floats` score. `file` and `live` score the second, from a cold start.
"""

import json
import sys
import time
from itertools import islice
from pathlib import Path
from types import SimpleNamespace

import huggingface_hub
import numpy as np
import onnxruntime
import pandas as pd
import safetensors.numpy
import supervision
import trackers

from banksman.camera.detectors.detr import DEFAULT_NAME, Detr
from banksman.camera.detectors.detr_graph import build_graph
from banksman.camera.detectors.interface import WORKER, NetworkSettings
from banksman.camera.stream import at_true_speed
from banksman.camera.survey import Match, Survey
from banksman.camera.tracking import Followed, Tracker
from banksman.camera.video import VideoFile
from banksman.camera.watching import watch
from benchmarks.camera_scoring import as_table, overlap, pairs, score
from benchmarks.common import print_table

RATE = 10
FIRST_HALF, SECOND_HALF = range(398), range(398, 795)
CLICKED = [(50, 200), (720, 170), (700, 540), (60, 520), (400, 300)]
HEADER = ["MOTA", "IDF1", "Switches", "Precision", "Recall", "Median error, m", "MOTA, IDF1 by box"]


class Half(VideoFile):
    def __init__(self, path, numbers):
        super().__init__(path)
        self._frames = list(islice(super().decoded(), numbers.start, numbers.stop))

    def decoded(self):
        return ((number / RATE, frame) for number, (_, frame) in enumerate(self._frames))


class Library:
    """One of the library's trackers as it comes, on the same detections of people."""

    def __init__(self, tracker):
        self._tracker = tracker

    def update(self, frame, detections):
        people = [each for each in detections if each.category == WORKER]
        detections = supervision.Detections(
            np.reshape([each.box for each in people], (-1, 4)),
            confidence=np.array([1.0 if each.is_sure else 0.2 for each in people]),
            class_id=np.arange(len(people)),
        )
        found = self._tracker.update(detections, timestamp=frame.time_s)
        return [
            Followed(str(number), people[row], False)
            for _, _, _, row, number, _ in found
            if number >= 0
        ]


def read_truth(folder, numbers):
    rows = pd.read_csv(folder / "gt.csv").query("frame in @numbers")
    return rows.assign(
        frame=rows["frame"] - numbers.start,
        track=rows["id"],
        category=WORKER,
        position=rows["x_m"] + 1j * rows["y_m"],
        right=rows["left"] + rows["width"],
        bottom=rows["top"] + rows["height"],
    )


def read_survey(folder):
    homography = np.array(json.loads((folder / "homography.json").read_text())["pixel_to_metres"])
    floor = np.insert(CLICKED, 2, 1, axis=1) @ homography.T
    return Survey(list(map(Match, CLICKED, (floor[:, :2] / floor[:, 2:]).round(2).tolist())))


def scored(truth, fixes_by_frame):
    truth, found = truth[truth["frame"].isin(list(fixes_by_frame))], as_table(fixes_by_frame)
    by_place, by_box = score(truth, found), score(truth, found, overlap)
    return [
        *(each if isinstance(each, int) else f"{each:.3f}" for each in by_place),
        f"{pairs(truth, found, 1.0)['error_m'].median():.2f}",
        f"{by_box.mota:.3f}, {by_box.idf1:.3f}",
    ]


def detected_once(video, detector):
    detections = {frame.time_s: detector.detect(frame) for frame in video.frames()}
    return SimpleNamespace(detect=lambda frame: detections[frame.time_s])


def tracked(video, survey, detector, tracker, rate=RATE):
    watched = watch(video.frames(rate), survey, detector, tracker)
    return {round(frame.time_s * RATE): fixes or [] for frame, fixes in watched}


def as_a_file(video, survey, truth, detector):
    detector = detected_once(video, detector)
    runs = {rate: tracked(video, survey, detector, Tracker(False), rate) for rate in (10, 5, 2)}
    print_table(["Frames/s", *HEADER], [[rate, *scored(truth, run)] for rate, run in runs.items()])
    matched = pairs(truth, as_table(runs[RATE]), 1.0)
    print(
        f"\nWithin their stated accuracy: {(matched['error_m'] < matched['accuracy_m']).mean():.0%}"
    )


def live(video, survey, truth, detector):
    used, ready_s, start_s = {}, [], None
    for frame, fixes in watch(at_true_speed(video).frames(RATE), survey, detector, Tracker(False)):
        start_s = start_s or frame.time_s
        used[round((frame.time_s - start_s) * RATE)] = fixes or []
        ready_s.append(time.time() - start_s)
    numbers = np.array(list(used))
    latest = np.searchsorted(ready_s, np.arange(len(SECOND_HALF)) / RATE) - 1
    known = {now: used[numbers[each]] if each >= 0 else [] for now, each in enumerate(latest)}
    rows = [
        ["Frames used", *scored(truth, used)],
        ["Every frame, by the fixes ready", *scored(truth, known)],
    ]
    print_table(["Scored on", *HEADER], rows)
    lags_s = ready_s - numbers / RATE
    print(
        f"\n{len(used)} of {len(SECOND_HALF)} frames used, {len(used) / ready_s[-1]:.1f} a second. "
        f"Lag: median {np.median(lags_s):.2f} s, worst {lags_s.max():.2f} s"
    )


def choices(video, survey, truth, detector):
    detector = detected_once(video, detector)
    usual = {"frame_rate": RATE, "lost_track_buffer": 75}
    rivals = {
        "SORT": lambda: Library(trackers.SORTTracker(**usual)),
        "OC-SORT": lambda: Library(trackers.OCSORTTracker(**usual)),
        "BoT-SORT": lambda: Library(trackers.BoTSORTTracker(**usual, enable_cmc=False)),
        "ByteTrack": lambda: Library(trackers.ByteTrackTracker(**usual)),
        "ByteTrack, by likeness": lambda: Tracker(False),
    }
    rows = [
        [
            name,
            *(
                ", ".join(scored(truth, tracked(video, survey, detector, make(), rate))[:2])
                for rate in (10, 5, 2)
            ),
        ]
        for name, make in rivals.items()
    ]
    print_table(["MOTA, IDF1", "10 frames/s", "5 frames/s", "2 frames/s"], rows)


def floats(video, survey, truth, detector):
    """Whether running the ResNet in bytes costs any accuracy."""
    weights = safetensors.numpy.load_file(
        huggingface_hub.hf_hub_download(DEFAULT_NAME, "model.safetensors")
    )
    options = detector._session.get_session_options()
    unrounded = onnxruntime.InferenceSession(build_graph(weights).SerializeToString(), options)
    rows = []
    for name, session in {"Bytes": detector._session, "Floats": unrounded}.items():
        detector._session = session
        started_s = time.perf_counter()
        run = tracked(video, survey, detector, Tracker(False), 5)
        rows.append(
            [name, f"{len(run) / (time.perf_counter() - started_s):.1f}", *scored(truth, run)]
        )
    print_table(["ResNet in", "Frames/s", *HEADER], rows)


if __name__ == "__main__":
    path, folder, mode = Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3]
    threads = int(sys.argv[4]) if sys.argv[4:] else 0
    numbers = SECOND_HALF if mode in ("file", "live") else FIRST_HALF
    measure = {"file": as_a_file, "live": live, "choices": choices, "floats": floats}[mode]
    detector = Detr(DEFAULT_NAME, NetworkSettings(threads=threads))
    measure(Half(path, numbers), read_survey(folder), read_truth(folder, numbers), detector)
