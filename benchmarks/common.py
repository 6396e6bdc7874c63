"""What the benchmarks share."""

from dataclasses import replace

import numpy as np

from banksman.core.alerting.risk import RiskSettings
from banksman.ml.evaluation.trial import FIXES, fence_trial, run_trial, tune_fence


def print_table(header, rows):
    """As Markdown, ready for the docs."""
    print()
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def over_seeds(values, style=".1f"):
    """The mean, and its 95% interval by resampling the seeds."""
    draws = np.random.default_rng(0).choice(values, (2000, len(values))).mean(axis=1)
    low, high = np.percentile(draws, [2.5, 97.5])
    return f"{np.mean(values):{style}} ({low:{style}} to {high:{style}})"


EPISODE_HEADER = ["Entries", "Caught", "False episodes, ours / fence", "Warned s, ours / fence"]


def against_fence(forecaster, places, truth=FIXES, sensitivity=None):
    """A row under EPISODE_HEADER, and the tally behind it."""
    ledger = run_trial(forecaster, places, RiskSettings(), sensitivity).ledgers[truth]
    ours = ledger.total().episode_rates()
    fence = fence_trial(places, ledger.visits, tune_fence(places, ledger)).total().episode_rates()
    costs = [
        f"{ours[key]:{style}} / {fence[key]:{style}} = {ours[key] / fence[key]:.2f}"
        for key, style in [("false_episodes_per_entry", ".2f"), ("warned_s_per_entry", ".1f")]
    ]
    return [ours["entries"], f"{ours['share_caught']:.1%}", *costs], ledger.total()


def renumbered(recording, copy):
    """The same hazards under ids that no other copy uses, so that copies can be pooled."""
    hazards = [replace(hazard, id=hazard.id + 100_000 * copy) for hazard in recording.hazards]
    return replace(recording, hazards=hazards)
