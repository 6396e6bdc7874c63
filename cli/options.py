"""What several commands share."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from banksman.core.tracking.forecaster import Forecaster
    from banksman.formats.tracks import Tracks

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)

data_dir = click.option(
    "--data-dir", type=click.Path(file_okay=False), help="Where the service keeps its files."
)
machines = click.option(
    "--machines", type=FILE, multiple=True, help="Machines' tracks, on the same clock."
)
obstacles = click.option("--obstacles", type=FILE, help="GeoJSON shapes that people walk around.")
model = click.option("--model", help="A model's name, a model file, or module:Class.")


def read_tracks(
    tracks: Sequence[Path], machines: Sequence[Path] = (), obstacles: Path | None = None
) -> "Tracks":
    """All on one clock."""
    from banksman.formats.hazards import read_obstacles
    from banksman.formats.tracks import read_together

    read = read_together(tracks, machines)
    return replace(read, obstacles=read_obstacles(obstacles, read.on_floor))


def load_model(name: str | None, on_floor: bool) -> "Forecaster":
    from banksman.ml.forecasters import catalogue, outside

    if name and outside.names_a_class(name):
        return outside.load_class(name)
    found = catalogue.by_name_or_file(name or catalogue.default_model(on_floor))
    return catalogue.require_suited(found, on_floor)


@contextmanager
def progress(total: int, unit: str = "fixes") -> Iterator[Callable[[int], object]]:
    """A bar, shown only in a terminal and only once the work has taken a while."""
    from tqdm import tqdm

    with tqdm(
        total=total, unit=f" {unit}", unit_scale=True, delay=1, leave=False, disable=None
    ) as bar:
        yield bar.update
