import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import shapely

from banksman.core.errors import InputError
from banksman.core.monitor import SiteMonitor
from banksman.core.site.devices import DeviceProfile
from banksman.core.site.hazards import Hazard
from banksman.core.tracking.intake import Intake
from banksman.formats.tracks import read_tracks
from banksman.ml.evaluation.displacement import displacement
from banksman.ml.evaluation.experiment import Experiment
from banksman.ml.forecasters import catalogue
from banksman.ml.forecasters.floors import scene
from banksman.ml.forecasters.floors.layers import Layers
from banksman.ml.forecasters.settings import EaDdSettings
from banksman.ml.training.from_files import train
from banksman.simulator.scenario import load_scenario
from banksman.simulator.simulation import simulate
from tests.support.floors import trained
from tests.support.scenes import MACHINE, PROFILES, WORKER, fix, in_order, levels, monitor_with, run

PERSON = 9
EVERYONE = PROFILES | {PERSON: DeviceProfile()}
SMALL_ZONE = Hazard(1, "press", radius_m=0.75, buffer_m=1)


def walk(device, start, velocity, seconds=4, rate_hz=2.5, noise_m=0.0, first_s=0.0):
    times_s = np.arange(0, seconds, 1 / rate_hz)
    noise = noise_m * np.random.default_rng(device).normal(size=(len(times_s), 2)) @ [1, 1j]
    return [
        fix(device, first_s + t, start + velocity * t + error, accuracy_m=0.15)
        for t, error in zip(times_s, noise, strict=True)
    ]


def histories_of(model, *walks):
    taken = Intake(EVERYONE, model).take(in_order(*walks))
    return taken.histories[np.array([step.fix.device == WORKER for step in taken.steps])]


def last_path(model, *others):
    return model.forecast(histories_of(model, walk(WORKER, -4 + 3j, 1), *others)).best[-1]


class TestPreciseFeeds:
    @pytest.mark.parametrize("rate_hz", [2.5, 10, 25])
    def test_a_walk_into_a_small_zone_is_warned_of_3_s_ahead(self, rate_hz):
        fixes = walk(WORKER, -10, 1.2, 9, rate_hz, noise_m=0.07)
        events = run(monitor_with(SMALL_ZONE, model="smoothed-velocity", grade="precise"), fixes)
        assert levels(events) == ["warning", "danger"]
        assert events[1].time_s - events[0].time_s >= 3

    def test_standing_an_arms_length_from_it_is_quiet(self):
        fixes = walk(WORKER, 1.5, 0, 300, 10, noise_m=0.07)
        assert levels(
            run(monitor_with(SMALL_ZONE, model="smoothed-velocity", grade="precise"), fixes)
        ) == ["buffer"]

    def test_one_reflection_off_a_girder_is_ignored(self):
        fixes = walk(WORKER, 5, 0, 4, 10)
        fixes[20] = fixes[20]._replace(position=0j)
        assert (
            run(monitor_with(SMALL_ZONE, model="smoothed-velocity", grade="precise"), fixes) == []
        )


class TestNeighbours:
    def test_are_placed_at_the_tracks_own_times_whatever_theirs(self):
        other = walk(PERSON, 2j, 1j, rate_hz=5, first_s=0.13)
        histories = histories_of(trained("ea-dd"), walk(WORKER, 0, 1), other)
        assert histories.neighbours[-1, 0, 2:] == pytest.approx(
            1j * (1.87 + np.arange(3, 10) * 0.4), abs=0.01
        )
        assert np.isnan(histories.neighbours[-1, 1:]).all()

    def test_in_a_crowd_are_still_the_nearest(self):
        spots = np.random.default_rng(0).uniform(0, 30, (400, 2)) @ [1, 1j]
        intake = Intake(dict.fromkeys(range(400), DeviceProfile()), trained("ea-dd"))
        found = intake.take([fix(n, 0, at) for n, at in enumerate(spots)]).histories.neighbours
        nearest = np.abs(spots - spots[:, None]).argsort(axis=1)[:, 1:9]
        assert found[..., -1] == pytest.approx(spots[nearest])

    def test_who_has_gone_is_nobodys(self):
        histories = histories_of(trained("ea-dd"), walk(WORKER, 0, 1), walk(PERSON, 2j, 0, 1))
        assert np.isfinite(histories.neighbours[:, 0, -1]).tolist() == [True] * 5 + [False] * 5

    def test_do_not_depend_on_how_instants_are_batched(self):
        reports = in_order(*(walk(d, 1j * d, 0.3 * d, 60) for d in (WORKER, MACHINE, PERSON)))
        paths = []
        for size in (3, len(reports)):
            monitor = SiteMonitor(trained("ea-dd"), EVERYONE, [])
            steps = (
                monitor.step(reports[at : at + size], 0) for at in range(0, len(reports), size)
            )
            paths.append([forecast.best_path for output in steps for forecast in output.forecasts])
        assert np.array(paths[0]) == pytest.approx(np.array(paths[1]), abs=1e-3)


@pytest.mark.parametrize(
    ("pooling", "obstacles"),
    [("none", "none"), ("occupancy", "none"), ("social", "distance"), ("none", "direction")],
)
def test_each_ea_dd_variant_heeds_only_what_it_should(pooling, obstacles):
    model = trained("ea-dd", ea_dd=EaDdSettings(steps=2, pooling=pooling, obstacles=obstacles))
    alone = last_path(model)
    assert (last_path(model, walk(PERSON, 5 + 3j, -1)) != alone).any() == (pooling != "none")
    assert (last_path(model.among([shapely.box(1, 2, 2, 4)])) != alone).any() == (
        obstacles != "none"
    )


@pytest.mark.parametrize("name", ["trajgatformer", "trajgatformer-obstacle"])
def test_only_the_obstacle_encoder_heeds_a_machine(name):
    model, moved_m = trained(name), {}
    for other in (PERSON, MACHINE):
        moved_m[other] = np.abs(last_path(model, walk(other, 5 + 3j, -1)) - last_path(model)).max()
    assert moved_m[PERSON] > 1e-3
    assert (moved_m[MACHINE] > 1e-3) == name.endswith("obstacle")


@pytest.mark.parametrize("name", catalogue.NETWORK_NAMES)
def test_numpy_serves_what_pytorch_trained(name):
    model = trained(name)
    import torch

    from banksman.ml.training.floors.networks import TORCH

    histories = histories_of(model, *(walk(d, 1j * d / 3, 1) for d in (WORKER, MACHINE, PERSON)))
    boxes = scene.nearest_boxes(
        histories.positions[:, -1], scene.boxes_of([shapely.box(4, 0, 5, 2)])
    )
    shown, _ = scene.describe(histories, boxes, 0.4, scene.Extent(0, 0, 5), True)
    weights = {key: torch.tensor(each) for key, each in model.weights.items()}
    theirs = model.run(Layers(weights, TORCH), scene.Scene(*map(torch.from_numpy, shown)))
    for ours, other in zip(model.run(Layers(model.weights), shown), theirs, strict=True):
        assert ours == pytest.approx(other.numpy(), abs=1e-4)


def test_a_bent_wall_is_described_by_its_stretches_not_its_box():
    boxes = scene.boxes_of([shapely.LineString([(0, 0), (10, 0), (10, 10)]).buffer(0.1)])
    nearest = scene.nearest_boxes(np.array([3 + 4j]), boxes)[0, 0]
    assert nearest[scene.CENTRE] == pytest.approx(5, abs=0.2)


class TestTheLagTree:
    @staticmethod
    @cache
    def fitted():
        tracks = simulate(load_scenario("u-line-1", seed=100, duration_s=150)).tracks
        return train("lag-tree", [tracks], Experiment())

    def test_learns_a_routine(self):
        unseen = simulate(load_scenario("u-line-1", seed=101, duration_s=60)).tracks
        learnt_m, plain_m = (
            displacement(model, unseen, 13).ade_fde_m[0]
            for model in (self.fitted(), catalogue.by_name("last-step"))
        )
        assert learnt_m < plain_m / 5

    def test_still_warns_whoever_leaves_it(self):
        events = run(
            monitor_with(
                replace(SMALL_ZONE, core=shapely.Point(0.6, 5)),
                model=self.fitted(),
                grade="precise",
            ),
            walk(WORKER, 0.6, 0, 3, 10),
            walk(WORKER, 0.6, 1j, 5, 10, first_s=3),
        )
        assert levels(events) == ["warning", "danger"]
        assert events[1].time_s - events[0].time_s >= 3


def read(tmp_path, text):
    (tmp_path / "walk.txt").write_text(text)
    return read_tracks(tmp_path / "walk.txt")


def trajnet(frames_a_row):
    rows = [{"track": {"f": frames_a_row * n, "p": 7, "x": n / 2, "y": 0.0}} for n in range(3)]
    scenes = [{"scene": {"id": 0, "p": 7, "s": 0, "e": 2 * frames_a_row, "fps": 2.5}}]
    return "\n".join(map(json.dumps, scenes + rows))


@pytest.mark.parametrize(
    "text",
    [
        "track,t,x,y\n7,0,0,0\n7,0.4,0.5,0\n7,0.8,1,0\n",
        "Tag;Time (ms);X (mm);Y (mm)\r\n7;0;0;0\r\n7;400;500,0;0\r\n7;800;1000;0\r\n",
        "0\t7.0\t0.0\t0.0\n10\t7.0\t0.5\t0.0\n\n20 7.0 1 0\n",
        trajnet(1),
        trajnet(10),
    ],
    ids=["csv", "millimetres", "eth-ucy", "trajnet", "trajnet with video frames"],
)
def test_each_layout_gives_the_same_walk(tmp_path, text):
    tracks = read(tmp_path, text)
    assert tracks.summary() == {
        "tracks": 1,
        "fixes": 3,
        "first": {"time": 0, "x": 0, "y": 0},
        "last": {"time": 0.8, "x": 1, "y": 0},
    }
    assert set(tracks.fixes["track"]) == {"7"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("t,x,y\n0,0,0\n1,1200,0\n2,2400,0\n", "not metres"),
        ("t,x,y\n0,5,52\n1,5.00001,52.00001\n", "look like degrees"),
        ("t,x,y\n0,1,1\n1,2,\n", "line 3: y is missing"),
        ("t,x\n0,1\n", "no column for y"),
        ("0 1 0 0\n10 1 0.5\n", "line 2: has 3 values"),
        (trajnet(1).replace('"x": 0.5, ', ""), "line 3: track.x: is missing"),
        (trajnet(1)[:-9], "line 4: not JSON"),
    ],
)
def test_a_doubtful_floor_file_is_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)


def test_a_scene_scores_only_its_primary_track(tmp_path):
    def rows(person, speed):
        turning = (speed * (min(n, 8) + 1j * max(n - 8, 0)) for n in range(30))
        return [
            {"track": {"f": f, "p": person, "x": at.real, "y": at.imag}}
            for f, at in enumerate(turning)
        ]

    lines = [{"scene": {"id": 0, "p": 1, "s": 0, "e": 20}}, *rows(1, 0.5), *rows(2, 0.1)]
    scored = displacement(
        catalogue.by_name("last-step"), read(tmp_path, "\n".join(map(json.dumps, lines)))
    )
    assert scored.ade_fde_m == pytest.approx((6.5 * 0.5 * 2**0.5, 12 * 0.5 * 2**0.5))


def test_crossing_workers_keep_clear_of_each_other_and_the_obstacles():
    pytest.importorskip("pyrvo")
    fixes = simulate(load_scenario("orca", duration_s=200)).truth.fixes
    assert not shapely.contains_xy(
        shapely.box(-1.2, -2.2, 1.2, 2.2).buffer(-0.1), fixes["lon"], fixes["lat"]
    ).any()
    for _, instant in fixes.groupby("t"):
        at = (instant["lon"] + 1j * instant["lat"]).to_numpy()
        assert (np.abs(at - at[:, None]) + np.eye(len(at))).min() > 0.5
    assert fixes["track"].nunique() >= 30


def test_a_short_file_in_utf_8_is_never_taken_for_windows_1252(tmp_path):
    rows = ["track,t,x,y", "w1,0,1.25,3.5", "w1,0.4,1.75,3.55", "w2,0.8,12.5,−4.25"]
    assert read(tmp_path, "\n".join(rows)).summary()["last"]["y"] == -4.25
