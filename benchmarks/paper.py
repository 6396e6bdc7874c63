"""Our reconstruction of Rashid and Behzadan's results, over seeds: python -m benchmarks.paper"""

import numpy as np

from banksman.core.alerting.encounters import moved_towards_hazard
from banksman.core.alerting.risk import RiskSettings
from banksman.core.playback import monitor_for, play
from banksman.ml.evaluation.experiment import Experiment
from banksman.ml.evaluation.forecast_errors import measure_errors, percentile_95_m
from banksman.ml.evaluation.setup import places_of
from banksman.ml.evaluation.trial import FIXES, TRUE_POSITIONS, run_trial
from banksman.ml.forecasters.catalogue import by_name
from banksman.simulator.scenario import load_scenario
from banksman.simulator.simulation import simulate
from benchmarks.common import over_seeds, print_table

SEEDS = range(1, 21)
HORIZON_S = 5
RATES = ["recall", "precision", "accuracy"]


def place_of(scenario, seed):
    tracks, truth, hazards, _ = simulate(load_scenario(scenario, seed=seed))
    return places_of(tracks, hazards, Experiment(), truth)[0]


def table_at_5_s(places, model):
    forecaster, rates = by_name(model), {}
    for place in places:
        trial = run_trial(forecaster, [place], RiskSettings())
        constant = RiskSettings("constant", constant_m=tuple(trial.mean_mu_m))
        control = run_trial(forecaster, [place], constant)
        for label, source, variant in [
            ("no risk factor", trial, "without_risk_factor"),
            ("risk factor", trial, "with_risk_factor"),
            ("constant margin", control, "with_risk_factor"),
        ]:
            row = source.ledgers[FIXES].total().by_horizon(1)[HORIZON_S - 1][variant]
            rates.setdefault(label, []).append([100 * row[rate] for rate in RATES])
    return [
        [f"{model}, {label}", *map(over_seeds, np.transpose(each))] for label, each in rates.items()
    ]


def walks_at_10_s(model):
    by_seed = []
    for seed in SEEDS:
        place = place_of("three-walks", seed)
        errors = measure_errors(by_name(model), [(place.recording, place.whereabouts(FIXES))], 10.5)
        by_name_order = np.argsort(place.recording.names)
        by_seed.append(
            [percentile_95_m(errors.error_m[errors.devices == d])[-1] for d in by_name_order]
        )
    return [model, *map(over_seeds, np.transpose(by_seed))]


def separations(place, time_s, truth):
    worker, machine = (
        np.array([place.recording.names.index(name)]) for name in ("worker", "machine")
    )
    known = place.whereabouts(truth)
    return known.at(worker, time_s) - known.at(machine, time_s)


def forecast_and_actual_m(place, model):
    """The worker's distance from the machine 5 s after each fix: as forecast, and as it was."""
    recording = place.recording
    rows = [
        (pair.time_s, distance_m)
        for output in play(monitor_for(by_name(model), recording), recording)
        for met, margin_m, *_ in output.assessed
        for pair, distance_m in zip(
            met.pairs,
            moved_towards_hazard(met.forecast_distance_m, margin_m)[:, HORIZON_S - 1],
            strict=True,
        )
        if pair.prompt is pair.subject
    ]
    time_s, forecast_m = np.transpose(rows)
    return forecast_m, np.abs(separations(place, time_s + HORIZON_S, FIXES))


def oracle_m(place):
    """It knows where both will truly be, and takes today's GPS error to stay as it is."""
    time_s = np.unique(place.recording.column("t"))
    error = separations(place, time_s, FIXES) - separations(place, time_s, TRUE_POSITIONS)
    forecast = separations(place, time_s + HORIZON_S, TRUE_POSITIONS) + error
    return np.abs(forecast), np.abs(separations(place, time_s + HORIZON_S, FIXES))


def precision_gap(places):
    def pooled(parts):
        forecast_m, actual_m = np.hstack(parts)
        known = np.isfinite(forecast_m + actual_m)
        return forecast_m[known], actual_m[known] <= 10

    results = {m: pooled([forecast_and_actual_m(p, m) for p in places]) for m in ("hmm", "mixture")}
    results["oracle"] = pooled(list(map(oracle_m, places)))
    forecast_m, inside = results["hmm"]
    recall = (forecast_m[inside] <= 10).mean()
    precisions = {
        name: inside[forecast_m <= np.quantile(forecast_m[inside], recall)].mean()
        for name, (forecast_m, inside) in results.items()
    }
    closed = (precisions["mixture"] - precisions["hmm"]) / (
        precisions["oracle"] - precisions["hmm"]
    )
    cells = [f"{share:.1%}" for share in (recall, *precisions.values(), closed)]
    print_table(["Recall", *precisions, "Gap closed"], [cells])


if __name__ == "__main__":
    experiments = [place_of("paper", seed) for seed in SEEDS]
    print_table(
        ["At 5 s", *RATES], table_at_5_s(experiments, "hmm") + table_at_5_s(experiments, "mixture")
    )
    walks = [walks_at_10_s(model) for model in ("hmm", "polynomial", "mixture")]
    print_table(["95th percentile at 10 s", "Simple", "Sharp turns", "Many sharp turns"], walks)
    precision_gap(experiments)
