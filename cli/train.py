"""The command that fits a model."""

from contextlib import ExitStack
from pathlib import Path

import click

from banksman.cli import options
from banksman.cli.options import FILE, NEW_FILE

_MODELS = [
    "routes",
    "mixture",
    "hmm",
    "lag-tree",
    "ea-dd",
    "trajgatformer",
    "trajgatformer-obstacle",
]


@click.command()
@click.argument("tracks", type=FILE, nargs=-1, required=True)
@options.machines
@options.obstacles
@click.option(
    "--model",
    type=click.Choice(_MODELS),
    help="By default routes, which learns one site on top of the shipped model; for x,y, lag-tree.",
)
@click.option("--from", "start", type=FILE, help="A trained floor network, to fine-tune.")
@click.option("--steps", type=click.IntRange(1), help="How long to train a network for.")
@click.option("--experiment", type=FILE, help="An experiment file with the model's parameters.")
@click.option("--output", type=NEW_FILE, required=True, help="The model file to write.")
def train(
    tracks: tuple[Path, ...],
    machines: tuple[Path, ...],
    obstacles: Path | None,
    model: str | None,
    start: Path | None,
    steps: int | None,
    experiment: Path | None,
    output: Path,
) -> None:
    """Fit a model to tracks. Each file is a recording of its own, unless there are --machines."""
    from msgspec.structs import replace

    from banksman.formats.toml_settings import read_toml
    from banksman.formats.tracks import require_one_kind_of_place
    from banksman.ml.evaluation.experiment import Experiment
    from banksman.ml.training import from_files

    settings = read_toml(experiment, Experiment) if experiment else Experiment()
    for name in ("mixture", "ea_dd", "trajgatformer") if steps else ():
        settings = replace(settings, **{name: replace(getattr(settings, name), steps=steps)})
    sources = [options.read_tracks([path], (), obstacles) for path in [*tracks, *machines]]
    require_one_kind_of_place([*tracks, *machines], sources)
    on_floor = sources[0].on_floor
    starting = options.load_model(str(start.resolve()), on_floor) if start else None
    model = model or (starting.name if starting else "lag-tree" if on_floor else "routes")
    if len(sources) > 1 and (model == "routes" or (on_floor and machines)):
        sources = [options.read_tracks(tracks, machines, obstacles)]
    output.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as bars:
        fitted = from_files.train(
            model,
            sources,
            settings,
            lambda total: bars.enter_context(options.progress(total, "steps")),
            starting,
        )
    output.write_bytes(fitted.to_file().to_bytes())
    click.echo(f"Wrote {fitted.name} to {output}", err=True)
