"""Parts tracks by person, so that no one is both fitted on and scored."""

from dataclasses import replace

import numpy as np

from banksman.core.errors import InputError
from banksman.formats.tracks import Tracks
from banksman.ml.evaluation.experiment import Split


def split_by_person(tracks: Tracks, split: Split, seed: int) -> tuple[Tracks | None, Tracks]:
    """The tracks to fit on, if any, and those to score. Machines are always among the scored."""
    if not split.train and not split.train_share:
        return None, tracks
    fixes = tracks.fixes
    names = set(fixes.loc[fixes["kind"] == "worker", "track"])
    listed = [track for own in split.people.values() for track in own]
    if unknown := set(listed) - names:
        raise InputError(f"split.people: there is no worker's track called {min(unknown)!r}")
    if len(listed) > len(set(listed)):
        raise InputError("split.people: a track is listed twice")
    people = {name: (name,) for name in names.difference(listed)} | split.people
    if unknown := set(split.train) - set(people):
        raise InputError(f"split.train: there is no person called {min(unknown)!r}")
    shuffled = np.random.default_rng(seed).permutation(sorted(people)).tolist()
    chosen = split.train or shuffled[: max(1, round(split.train_share * len(people)))]
    if len(set(chosen)) == len(people):
        raise InputError("split: nobody is left to score")
    fitted = fixes["track"].isin([track for person in chosen for track in people[person]])
    return replace(tracks, fixes=fixes[fitted]), replace(tracks, fixes=fixes[~fitted])
