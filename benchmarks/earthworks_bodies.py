"""The earthworks with bodies and precise machines.

python -m benchmarks.earthworks_bodies [SECONDS [SEED]]
"""

import sys
from collections import Counter

import numpy as np
import shapely

from banksman.core.geometry.frame import SiteFrame
from banksman.core.playback import monitor_for, play
from banksman.formats.places import lay_out
from banksman.ml.evaluation.scoring.strikes import is_heard
from banksman.ml.forecasters.catalogue import by_name
from banksman.simulator.proving.encounters import STRIKE_WITHIN_M, body_distance_m
from banksman.simulator.proving.soundings import soundings_of
from banksman.simulator.scenario import load_scenario
from banksman.simulator.simulation import simulate
from benchmarks.common import print_table
from benchmarks.earthworks import operators

# As for episodes: a strike follows this long clear, and sounds this close together are one.
APART_S = 10
SHIFT_S = 18_000


def true_paths(truth, frame: SiteFrame, duration_s):
    """By name, a position for each second, NaN while off shift. And each machine's facing."""
    paths, facings = {}, {}
    for name, own in truth.fixes.groupby("track", observed=True):
        seconds = own["t"].to_numpy(int)
        paths[name] = np.full(duration_s, np.nan, complex)
        paths[name][seconds] = frame.project(own["lon"], own["lat"])
        facings[name] = 1j * np.exp(-1j * np.radians(own["facing"].to_numpy(float)))
    return paths, facings


def joined(soundings):
    episodes = []
    for start_s, end_s in sorted(soundings):
        if episodes and start_s - episodes[-1][1] <= APART_S:
            episodes[-1][1] = max(episodes[-1][1], end_s)
        else:
            episodes.append([start_s, end_s])
    return episodes


def main(duration_s=None, seed=None):
    scenario = load_scenario("earthworks-bodies", duration_s=duration_s, seed=seed)
    tracks, truth, hazards, rules = simulate(scenario)
    [recording] = lay_out(tracks, hazards, named=rules)
    events, incidents = [], set()
    for output in play(monitor_for(by_name("mixture"), recording), recording):
        events += [each for each in output.events if each.heard != each.heard_before]
        incidents.update(each.id for each in output.incidents if each.kind == "danger")
    soundings, riders = soundings_of(events), operators(recording)
    paths, facings = true_paths(truth, recording.frame, scenario.duration_s)
    on_foot = [d for d, kind in recording.kinds.items() if kind == "worker" and d not in riders]
    counts = Counter()
    for device in on_foot:
        path = paths.get(recording.names[device], np.full(scenario.duration_s, np.nan, complex))
        counts["seconds"] += np.isfinite(path).sum()
        for hazard in recording.hazards:
            own = soundings[device, hazard.id]
            if hazard.body:
                name = recording.names[hazard.carrier]
                away_m = body_distance_m(hazard.body, paths[name], facings[name], path)
                inside_s = np.flatnonzero(away_m <= STRIKE_WITHIN_M)
                for strike_s in inside_s[np.diff(inside_s, prepend=-np.inf) > APART_S]:
                    moves = np.abs(np.diff(paths[name][max(strike_s - 1, 0) : strike_s + 2])).any()
                    counts["strikes", moves] += 1
                    counts["heard", moves] += is_heard(own, strike_s)
            elif own:
                away_m = shapely.distance(hazard.core, shapely.points(path.real, path.imag))
                inside_s = np.flatnonzero(away_m <= hazard.radius_m)
            for start_s, end_s in joined(own):
                is_needless = not ((inside_s >= start_s) & (inside_s <= end_s)).any()
                counts["needless", hazard.body is not None] += is_needless
    hours = counts["seconds"] / 3600

    def heard(*moving):
        strikes = sum(counts["strikes", each] for each in moving)
        return f"{sum(counts['heard', each] for each in moving) / max(strikes, 1):.1%} of {strikes}"

    by_machines, by_fixed = counts["needless", True] / hours, counts["needless", False] / hours
    rows = [
        ["Worker-hours on foot", f"{hours:.0f}"],
        ["Strikes heard", heard(True, False)],
        ["By a machine that moves; walking into one that stands", f"{heard(True)}; {heard(False)}"],
        ["Needless sounds a worker-hour on foot", f"{by_machines + by_fixed:.2f}"],
        ["Of machines; of fixed hazards", f"{by_machines:.2f}; {by_fixed:.2f}"],
        ["Acknowledgements a shift", f"{len(incidents) * SHIFT_S / scenario.duration_s:.0f}"],
    ]
    print_table(["Measure", "Result"], rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
