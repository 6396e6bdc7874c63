import cv2
import numpy as np
import pytest

from banksman.camera.detectors.interface import Detection
from banksman.camera.pictures import BlindError, Frame
from banksman.camera.tracking import Tracker
from tests.camera.scenes import ground

RED, BLUE = (200, 40, 40), (40, 40, 200)


def standing(left, category="worker", top=200, size=(30, 80), **more):
    box = np.array([left, top, left + size[0], top + size[1]], float)
    return Detection(box, category, complex(left + size[0] / 2, box[3]), **more)


def follow(scenes, is_overhead=False, step_s=0.2):
    """Each scene is a list of detections and their colours. Gives each frame's names and lefts."""
    tracker, followed = Tracker(is_overhead), []
    for number, scene in enumerate(scenes):
        picture = ground()
        for seen, colour in scene:
            cv2.rectangle(picture, *seen.box.astype(int).reshape(2, 2).tolist(), colour, -1)
        found = tracker.update(Frame(number * step_s, picture), [seen for seen, _ in scene])
        followed.append({each.name: each.seen.box[0] for each in found})
    return followed


def test_two_who_meet_out_of_sight_and_turn_back_keep_their_names():
    """By motion alone, each would be taken for the other."""
    apart = [*range(60, 10, -5), None, None, None, None, None, *range(15, 60, 5)]
    scenes = [[(standing(300 - d), RED), (standing(300 + d), BLUE)] if d else [] for d in apart]
    assert follow(scenes)[-1] == {"worker-1": 245, "worker-2": 355}


def test_one_behind_a_pillar_is_carried_on_and_one_who_is_gone_expires():
    is_seen = [True] * 8 + [False] * 8 + [True] * 2 + [False] * 15 + [True] * 2
    followed = follow([[(standing(100 + 8 * n), RED)] * seen for n, seen in enumerate(is_seen)])
    assert followed[8] == {"worker-1": pytest.approx(164, abs=1)}
    assert [list(followed[n]) for n in (12, 17, 30, 34)] == [[], ["worker-1"], [], ["worker-2"]]


def test_a_doubtful_sighting_carries_a_track_on_but_starts_none():
    doubtful = [(standing(100, is_sure=False), RED)]
    assert follow([doubtful] * 5)[-1] == {}
    assert follow([[(standing(100), RED)]] * 2 + [doubtful] * 20)[-1] == {"worker-1": 100}


def test_a_vehicle_counts_once_it_has_moved_and_keeps_its_type():
    lefts = [100] * 5 + [*range(100, 200, 10)] + [200] * 10
    types = ["truck"] * 22 + ["car"] * 3
    followed = follow(
        [[(standing(x, t, size=(120, 60)), RED)] for x, t in zip(lefts, types, strict=True)]
    )
    assert followed[4] == {}
    assert followed[-1] == {"truck-1": 200}


def test_from_above_a_worker_who_touches_a_truck_is_still_there():
    truck = standing(200, "truck", size=(80, 30))
    coming = [[truck, standing(150 + 2 * n, size=(8, 8))] for n in range(21)]
    touching = [[standing(192, "truck", size=(88, 30))]] * 25
    leaving = [[truck, standing(190 - 2 * n, size=(8, 8))] for n in range(5)]
    scenes = [[(each, RED) for each in scene] for scene in coming + touching + leaving]
    followed = follow(scenes, is_overhead=True)
    assert all(set(each) == {"truck-1", "worker-2"} for each in followed[1:])
    assert followed[-1]["worker-2"] == 182


@pytest.mark.parametrize("step_s", [3, -1])
def test_slow_frames_or_a_clock_set_back_are_blindness_and_not_an_empty_site(step_s):
    with pytest.raises(BlindError):
        follow([[(standing(100), RED)]] * 2, step_s=step_s)
