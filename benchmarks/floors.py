"""The floor forecasters on public tracks: python -m benchmarks.floors DATA/motion SET...

A set is ea-dd, ea-dd-pretrained, eth-ucy, citr or thor-magni.
Each cell is ADE/FDE in metres, from one forecast.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from banksman.formats.tracks import read_tracks
from banksman.ml.evaluation.displacement import Displacement, displacement
from banksman.ml.evaluation.experiment import Experiment
from banksman.ml.forecasters.catalogue import FLOOR_MODEL_NAMES, by_name
from banksman.ml.forecasters.settings import EaDdSettings, LagTreeSettings, TransformerSettings
from banksman.ml.training.from_files import train
from banksman.simulator.scenario import load_scenario
from banksman.simulator.simulation import simulate
from benchmarks import motion_sets
from benchmarks.common import print_table

EA_DD_VARIANTS = {
    "LSTM": ("none", "none"),
    "O-LSTM": ("occupancy", "none"),
    "S-LSTM": ("social", "none"),
    "EA-Distance": ("social", "distance"),
    "EA-Direction": ("social", "direction"),
    "EA-DD": ("social", "both"),
}
ETH_UCY_SCENES = {
    "eth": ["biwi_eth"],
    "hotel": ["biwi_hotel"],
    "univ": ["students001", "students003"],
    "zara1": ["crowds_zara01"],
    "zara2": ["crowds_zara02"],
}
# The protocol shows a model eight points, and no more.
EIGHT_POINTS = LagTreeSettings(counts=(2, 3, 7), spacings=(1, 2), longest_s=2.9)


def baselines():
    return {name: by_name(name) for name in reversed(FLOOR_MODEL_NAMES)}


def pooled(results):
    return Displacement(*map(np.concatenate, zip(*results, strict=True)))


def cell(errors_m):
    return "{:.3f}/{:.3f}".format(*errors_m)


def ea_dd_files(folder):
    return (
        replace(read_tracks(folder / f"ea-dd/{name}.ndjson"), obstacles=motion_sets.EA_DD_OBSTACLES)
        for name in ("train", "val")
    )


def ea_dd_pretrained(folder):
    (fitted, scored), model = ea_dd_files(folder), None
    simulated = simulate(load_scenario("orca", duration_s=20_000)).tracks
    for tracks, steps, rate in [(simulated, 6000, 0.004), (fitted, 2000, 0.002)]:
        settings = EaDdSettings(steps=steps, learning_rate=rate, places="never", noise_m=0)
        model = train("ea-dd", [tracks], Experiment(ea_dd=settings), start=model)
    print_table(["Model", "val"], [["Pretrained", cell(displacement(model, scored).ade_fde_m)]])


def ea_dd(folder):
    """The ablation's networks are not told where they are, which would give the obstacles away."""
    fitted, scored = ea_dd_files(folder)
    models = baselines()
    for name, (pooling, obstacles) in EA_DD_VARIANTS.items():
        settings = EaDdSettings(pooling=pooling, obstacles=obstacles, places="never")
        models[name] = train("ea-dd", [fitted], Experiment(ea_dd=settings))
    models |= {name: train(name, [fitted], Experiment()) for name in ("trajgatformer", "lag-tree")}
    rows = [[name, cell(displacement(m, scored).ade_fde_m)] for name, m in models.items()]
    print_table(["Model", "val"], rows)


def eth_ucy(folder):
    files = {path.stem: read_tracks(path) for path in sorted(folder.glob("eth-ucy/*.txt"))}
    experiment, results = Experiment(trajgatformer=TransformerSettings(places="never")), {}
    for own in ETH_UCY_SCENES.values():
        others = [tracks for name, tracks in files.items() if name not in own]
        models = baselines() | {"trajgatformer": train("trajgatformer", others, experiment)}
        for name, model in models.items():
            errors = pooled(displacement(model, files[each]) for each in own)
            results.setdefault(name, []).append(errors.ade_fde_m)
    rows = [[k, *map(cell, each), cell(np.mean(each, axis=0))] for k, each in results.items()]
    print_table(["Model", *ETH_UCY_SCENES, "Mean"], rows)


def pretrained(folder):
    files = list(map(read_tracks, sorted(folder.glob("eth-ucy/*.txt"))))
    settings = TransformerSettings(places="never", steps=1500)
    return train("trajgatformer", files, Experiment(trajgatformer=settings))


def citr(folder):
    """Three folds: each holds out every third clip."""
    clips = sorted({path.name.partition("_traj")[0] for path in folder.glob("citr/*.csv")})
    experiment = Experiment(trajgatformer=TransformerSettings(places="never", steps=1000))
    results = {}
    for fold in range(3):
        own = clips[fold::3]
        scored = motion_sets.citr(folder / "citr", own)
        fitted = motion_sets.citr(folder / "citr", [clip for clip in clips if clip not in own])
        names = "trajgatformer", "trajgatformer-obstacle"
        for name, model in (
            baselines() | {n: train(n, [fitted], experiment) for n in names}
        ).items():
            results.setdefault(name, []).append(displacement(model, scored))
    rows = []
    for name, (error_m, is_machine) in zip(results, map(pooled, results.values()), strict=True):
        parts = (
            Displacement(error_m[each], is_machine[each]) for each in (~is_machine, is_machine)
        )
        rows.append([name, *(cell(part.ade_fde_m) for part in parts)])
    print_table(["Model", "People", "The cart"], rows)


def thor_magni(folder):
    """Three folds: each holds out two of the six helmets."""
    table = pd.read_csv(folder / "thor-magni/Scenario_5.csv")
    people, start, results = sorted(table["ag_id"].unique()), pretrained(folder), {}
    experiment = Experiment(trajgatformer=TransformerSettings(steps=1000), lag_tree=EIGHT_POINTS)
    for fold in range(3):
        is_held_out = table["ag_id"].isin(people[fold::3])
        fitted = [motion_sets.thor_magni(table[~is_held_out], joined=True)]
        models = baselines() | {
            "lag-tree": train("lag-tree", fitted, experiment),
            "trajgatformer": train("trajgatformer", fitted, experiment),
            "trajgatformer, from ETH/UCY alone": start,
            "trajgatformer, then fine-tuned": train(start.name, fitted, experiment, start=start),
        }
        scored = motion_sets.thor_magni(table[is_held_out], joined=False)
        for name, model in models.items():
            results.setdefault(name, []).append(displacement(model, scored))
    print_table(["Model", "All"], [[k, cell(pooled(v).ade_fde_m)] for k, v in results.items()])


if __name__ == "__main__":
    sets = {
        "ea-dd": ea_dd,
        "ea-dd-pretrained": ea_dd_pretrained,
        "eth-ucy": eth_ucy,
        "citr": citr,
        "thor-magni": thor_magni,
    }
    for chosen in sys.argv[2:] or sets:
        sets[chosen](Path(sys.argv[1]))
