"""The simulated busy site, against both kinds of truth: python -m benchmarks.busy_site"""

from dataclasses import replace

from banksman.ml.evaluation.trial import FIXES, TRUE_POSITIONS, Place
from banksman.ml.forecasters.catalogue import by_name
from benchmarks.common import EPISODE_HEADER, against_fence, print_table, renumbered
from benchmarks.paper import place_of

SEEDS = [1, 2]
CASES = [
    ("mixture", "normal", TRUE_POSITIONS),
    ("mixture", "high", TRUE_POSITIONS),
    ("mixture", "low", TRUE_POSITIONS),
    ("hmm", "normal", TRUE_POSITIONS),
    ("mixture", "normal", FIXES),
]

if __name__ == "__main__":
    places = []
    for seed in SEEDS:
        place = place_of("busy-site", seed)
        recording = renumbered(place.recording, seed)
        places.append(Place(recording, replace(place.true_recording, hazards=recording.hazards)))
    rows = [
        [model, sensitivity, truth, *against_fence(by_name(model), places, truth, sensitivity)[0]]
        for model, sensitivity, truth in CASES
    ]
    print_table(["Model", "Sensitivity", "Truth", *EPISODE_HEADER], rows)
