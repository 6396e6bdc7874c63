"""AutoRisk on synthetic overhead video. python -m benchmarks.camera_overhead [CAMERA_SEED...]

Each seed hangs another camera over the depot. It is trained on three short clips, and scored on
ten minutes of other vehicles. Settings were chosen on seeds from 100 up.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from banksman.camera.calibration import Calibration
from banksman.camera.detectors.interface import kind_of
from banksman.camera.overhead.training import read_labels, train
from banksman.camera.survey import read_survey
from banksman.camera.tracking import Tracker
from banksman.camera.video import VideoFile
from banksman.camera.watching import watch
from banksman.core.geometry.frame import SiteFrame
from banksman.core.operations.risk_ranking import InterfaceCounter, rank
from banksman.core.tracking.fixes import Report
from banksman.simulator.overhead import Film, OverheadCamera
from banksman.simulator.scenario import load_scenario
from benchmarks.camera_scoring import as_table, pairs, score
from benchmarks.common import print_table

CLIPS, CLIP_S, SCORED_S = 3, 30, 600
SAME_INTERFACE_WITHIN_S = 2.0


def filmed(folder, camera, seed, duration_s):
    film = Film(load_scenario("depot", seed=seed, duration_s=duration_s), camera)
    film.write(folder)
    return film


def true_table(film):
    rows = [
        (frame, name, film.types[name], position)
        for name, path in film.paths.items()
        for frame, position in enumerate(path)
    ]
    return pd.DataFrame(rows, columns=["frame", "track", "category", "position"])


def interfaces(table, times_s, areas):
    """When each began, and its intersection and types, as the server counts them."""
    table = table.assign(device=table["track"].factorize()[0])
    types = dict(zip(table["device"], table["category"], strict=True))
    kinds = {device: kind_of(category) for device, category in types.items()}
    counter, found = InterfaceCounter(), []
    for frame, rows in table.groupby("frame"):
        at_s = times_s[frame]
        fixes = [Report(row.device, at_s, at_s, row.position) for row in rows.itertuples()]
        counter.observe(fixes, areas, kinds, types)
        found += [(at_s, meeting) for meeting in counter.counts.elements()]
        counter.counts.clear()
    return found


def count_matches(true, found):
    left = list(found)
    for at_s, meeting in true:
        same = [e for e in left if e[1] == meeting and abs(e[0] - at_s) <= SAME_INTERFACE_WITHIN_S]
        if same:
            left.remove(same[0])
    return len(found) - len(left)


def top_five(found):
    return rank(Counter(meeting for _, meeting in found), {})[:5]


class Recorded:
    """A detector that keeps what it saw, before any tracking."""

    def __init__(self, detector):
        self.is_overhead, self._detector, self.detections = True, detector, []

    def detect(self, frame):
        self.detections.append(self._detector.detect(frame))
        return self.detections[-1]


def share_right(truth, found, within_m=2.0):
    """Of all the true vehicles in all frames. One that was not found is wrong."""
    matched = pairs(truth, found, within_m).query("true != 'worker'")
    return (matched["true"] == matched["category"]).sum() / (truth["category"] != "worker").sum()


def run(folder, seed):
    scenario = load_scenario("depot")
    camera, labels = OverheadCamera(scenario, seed), []
    for clip in range(CLIPS):
        filmed(folder / str(clip), camera, 10 * seed + clip, CLIP_S)
        labels += read_labels(folder / str(clip) / "labels.csv")
    detector = Recorded(train(labels, None).detector)
    film = filmed(folder, camera, 10 * seed + CLIPS, SCORED_S)

    survey = read_survey(folder / "calibration.json")
    watched = watch(VideoFile(folder / "video.mp4").frames(), survey, detector, Tracker(True))
    found = as_table({frame: fixes or [] for frame, (_, fixes) in enumerate(watched)})
    return film, found, detector.detections, Calibration(survey)


def report(seed, film, found, detections, calibration):
    truth, scenario = true_table(film), load_scenario("depot")
    frame = SiteFrame(scenario.lat, scenario.lon)
    areas = [spec.to_area(n, frame) for n, spec in enumerate(film.simulation.rules.areas)]
    untracked = pd.DataFrame(
        [(n, each.category, each.ground_px) for n, seen in enumerate(detections) for each in seen],
        columns=["frame", "category", "pixel"],
    )
    untracked["position"] = calibration.to_floor(untracked["pixel"].to_numpy())
    true, seen = (interfaces(each, film.times_s, areas) for each in (truth, found))
    matches, tracking = count_matches(true, seen), score(truth, found)
    tops = [top_five(each) for each in (true, seen)]
    row = [
        seed,
        f"{share_right(truth, untracked):.1%}",
        f"{share_right(truth, found):.1%}",
        f"{matches} of {len(true)} ({matches / len(true):.1%})",
        len(seen) - matches,
        f"{len({each.meeting for each in tops[0]} & {each.meeting for each in tops[1]})} of 5",
        f"{tracking.mota:.3f}",
        f"{tracking.idf1:.3f}",
        f"{np.median(pairs(truth, found, 2.0)['error_m']):.2f}",
    ]
    return row, true, seen


if __name__ == "__main__":
    rows, all_true, all_seen = [], [], []
    for seed in map(int, sys.argv[1:] or [1, 2, 3]):
        with tempfile.TemporaryDirectory() as folder:
            outcome = run(Path(folder), seed)
        row, true, seen = report(seed, *outcome)
        rows.append(row)
        all_true += true
        all_seen += seen
    header = ["Camera", "Type right, one frame", "Type right, tracked", "Interfaces found", "False"]
    print_table([*header, "Top five", "MOTA", "IDF1", "Median error, m"], rows)
    names = [each.name for each in load_scenario("depot").markings]
    tops = [
        [
            f"{names[each.meeting[0]]}: {each.meeting[1]} ({each.interfaces})"
            for each in top_five(found)
        ]
        for found in (all_seen, all_true)
    ]
    print_table(["Top five, by camera", "By true positions"], zip(*tops, strict=True))
