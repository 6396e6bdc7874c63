"""Forecasts and alerts on real recordings: python -m benchmarks.recordings DATA/gps

With --leave-out, the training sources are scored too, each by models fitted without it.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from banksman.formats.places import lay_out
from banksman.formats.tracks import read_tracks, source_name
from banksman.ml.evaluation.experiment import Scatter
from banksman.ml.evaluation.forecast_errors import measure_errors
from banksman.ml.evaluation.scatter import with_scattered_hazards
from banksman.ml.evaluation.scoring.tally import Tally
from banksman.ml.evaluation.trial import FIXES, Place
from banksman.ml.forecasters.catalogue import by_name
from banksman.ml.forecasters.settings import HmmSettings, MixtureSettings
from banksman.ml.training.from_files import routes_if_better
from banksman.ml.training.hmm import fit_hmm
from banksman.ml.training.mixture import fit_mixture
from banksman.simulator.scenario import load_scenario
from banksman.simulator.simulation import simulate
from benchmarks.common import EPISODE_HEADER, against_fence, print_table, renumbered

MODELS = ["mixture", "hmm", "constant-velocity", "kalman", "polynomial"]
# Sources from one project share routes, so they are left out together.
FOLDS = [("mobilitynet", "keymaze", "farm"), ("soundscape", "hikes", "car"), ("garmin", "polar")]
# Short recordings are scattered with hazards several times over, to have enough entries.
FIXES_TO_SCATTER = 30_000


def errors_at_10_s(forecaster, recordings):
    places = [(each, Place(each).whereabouts(FIXES)) for each in recordings]
    error_m = measure_errors(forecaster, places, by_name("hmm").min_history_s).error_m[:, -1]
    return error_m[np.isfinite(error_m)]


def scattered(recordings):
    copies = np.clip(FIXES_TO_SCATTER // sum(len(each.devices) for each in recordings), 1, 20)
    return [
        Place(renumbered(with_scattered_hazards(recording, Scatter(), seed), seed))
        for recording in recordings
        for seed in range(copies)
    ]


def read_folder(folder):
    return {source_name(path): lay_out(read_tracks(path)) for path in sorted(folder.glob("*.gz"))}


def left_out(folder, shipped):
    sources = read_folder(folder)
    yard = lay_out(simulate(load_scenario("training-yard")).tracks)
    for fold in FOLDS:
        kept = {name: own for name, own in sources.items() if not any(w in name for w in fold)}
        walks = [each for name, own in kept.items() if name.startswith("walk") for each in own]
        models = shipped | {
            "mixture": fit_mixture([*kept.values(), yard], MixtureSettings(), 0),
            "hmm": fit_hmm(walks, HmmSettings(), 0),
        }
        yield from ((name, own, models) for name, own in sources.items() if name not in kept)


def score_sources(cases):
    error_rows, alert_rows, counts, pooled = [], [], [], []
    for name, recordings, models in cases:
        errors = [errors_at_10_s(models[model], recordings) for model in MODELS]
        if "phyphox" in name:
            pooled.append(errors)
        error_rows.append(error_row(name, errors))
        row, tally = against_fence(models["mixture"], scattered(recordings))
        alert_rows.append([name, *row])
        counts.append(tally.counts)
    if pooled:
        error_rows.append(
            error_row("both raw phones", list(map(np.concatenate, zip(*pooled, strict=True))))
        )
    print_table(["Source", *MODELS, "mixture / constant-velocity"], error_rows)
    print_table(["Source", *EPISODE_HEADER], alert_rows)
    deciles = Tally.total(10, counts).calibration()
    rows = [[key, *(f"{each[key]:.2f}" for each in deciles)] for key in ("forecast", "seen")]
    print_table(["Decile", *range(1, 11)], rows)


def error_row(name, errors):
    return [
        name,
        *(f"{each.mean():.2f}" for each in errors),
        f"{errors[0].mean() / errors[2].mean():.2f}",
    ]


def score_site_learning(path, shipped):
    tracks = read_tracks(path)
    is_scored = tracks.fixes["track"].astype(int) >= 24
    routes = routes_if_better(replace(tracks, fixes=tracks.fixes[~is_scored]), seed=0)
    recordings = lay_out(replace(tracks, fixes=tracks.fixes[is_scored]))
    rows = []
    for name, model in [(routes.name, routes), *((each, shipped[each]) for each in MODELS[:3])]:
        error_m = errors_at_10_s(model, recordings)
        alerts, _ = against_fence(model, scattered(recordings))
        rows.append([name, f"{error_m.mean():.2f}", f"{np.percentile(error_m, 95):.2f}", *alerts])
    print_table(["Model", "Mean at 10 s", "95th at 10 s", *EPISODE_HEADER], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gps", type=Path)
    parser.add_argument("--leave-out", action="store_true")
    arguments = parser.parse_args()
    shipped = {name: by_name(name) for name in MODELS}
    if arguments.leave_out:
        score_sources(left_out(arguments.gps / "training", shipped))
    else:
        unseen = read_folder(arguments.gps / "evaluation-only")
        score_sources((name, own, shipped) for name, own in unseen.items())
        score_site_learning(arguments.gps / "evaluation-only/walk-campus.csv.gz", shipped)
