"""Does ordinary work set it off? python -m benchmarks.earthworks [SECONDS]"""

import sys
from collections import Counter
from dataclasses import replace

import numpy as np

from banksman.core.alerting.policy import Level
from banksman.core.alerting.risk import NO_RISK_FACTOR
from banksman.core.operations.risk_ranking import InterfaceCounter, rank
from banksman.core.playback import monitor_for, play
from banksman.formats.places import lay_out, with_fixes_of
from banksman.ml.evaluation.scoring.episode_scorer import EpisodeScorer
from banksman.ml.evaluation.trial import TrialLedger
from banksman.ml.forecasters.catalogue import by_name
from banksman.simulator.scenario import load_scenario
from banksman.simulator.simulation import simulate
from benchmarks.common import print_table


def run(recording, monitor, visits=None):
    """The scored episodes, the incidents, the interfaces, and how many sounds there were."""
    ledger, incidents, counter, sounds = TrialLedger(0), set(), InterfaceCounter(), Counter()
    scorer, kinds = EpisodeScorer(ledger, visits), recording.kinds
    types = {
        d: recording.names[d].split("-")[-2] if "-" in recording.names[d] else recording.names[d]
        for d in kinds
    }
    types |= {device: "worker" for device, kind in kinds.items() if kind == "worker"}
    riders = operators(recording)
    for output in play(monitor, recording):
        scorer.observe(output)
        scorer.settle(monitor.now_s)
        incidents.update(each.id for each in output.incidents if each.kind == "danger")
        on_foot_or_machines = [
            each.step.fix for each in output.forecasts if each.device not in riders
        ]
        counter.observe(on_foot_or_machines, monitor.rules.areas, kinds, types)
        sounds.update(
            e.hazard.carrier is not None
            for e in output.events
            if e.heard_before < Level.WARNING <= e.heard
        )
    scorer.finish(monitor.now_s)
    return ledger, len(incidents), counter.counts, sounds


def operators(recording):
    return {each.device for each in recording.changes if getattr(each, "kind", None) == "board"}


if __name__ == "__main__":
    scenario = load_scenario("earthworks", duration_s=int(sys.argv[1]) if sys.argv[1:] else None)
    tracks, truth, hazards, rules = simulate(scenario)
    [recording] = lay_out(tracks, hazards, named=rules)
    # The same rules on true positions say which entries were not muted.
    tight = [replace(hazard, buffer_m=1.0) for hazard in recording.hazards]
    true_recording = replace(with_fixes_of(recording, truth), hazards=tight)
    true_monitor = monitor_for(by_name("constant-velocity"), true_recording, NO_RISK_FACTOR)
    true_ledger, true_incidents, true_counts, _ = run(true_recording, true_monitor)
    monitor = monitor_for(by_name("mixture"), recording)
    ledger, incidents, counts, sounds = run(recording, monitor, true_ledger.visits)

    rates = ledger.total().episode_rates()
    workers = [device for device, kind in recording.kinds.items() if kind == "worker"]
    on_foot = [device for device in workers if device not in operators(recording)]
    hours, foot_hours = (
        np.isin(true_recording.devices, each).sum() / 3600 for each in (workers, on_foot)
    )
    shifts = max(1, round(scenario.duration_s / 18_000))
    rows = [
        ["Worker-hours, all / on foot", f"{hours:.0f} / {foot_hours:.0f}"],
        ["True entries", rates["entries"]],
        ["Caught 3 s ahead", f"{rates['share_caught']:.1%}"],
        [
            "Needless sounds a worker-hour, all / on foot",
            f"{rates['false_episodes'] / hours:.2f} / {rates['false_episodes'] / foot_hours:.2f}",
        ],
        ["Sounds that a cab heard too", f"{sounds[True] / sounds.total():.0%}"],
        [
            "Acknowledgements a shift / with perfect GPS",
            f"{incidents / shifts:.0f} / {true_incidents / shifts:.0f}",
        ],
    ]
    print_table(["Measure", "Result"], rows)
    tops = [
        [
            f"{rules.areas[e.meeting[0]].name}: {e.meeting[1]} ({e.interfaces})"
            for e in rank(c, {})[:5]
        ]
        for c in (counts, true_counts)
    ]
    print_table(["Top five, by GPS", "By true positions"], zip(*tops, strict=True))
