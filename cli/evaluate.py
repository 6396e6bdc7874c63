"""The command that compares models."""

import json
from pathlib import Path

import click

from banksman.cli import options
from banksman.cli.options import FILE, FOLDER


@click.command()
@click.argument("tracks", type=FILE, nargs=-1, required=True)
@options.machines
@click.option("--hazards", type=FILE, help="Without hazards or machines, circles are scattered.")
@options.obstacles
@click.option("--truth", type=FILE, help="True positions, as `simulate` writes them.")
@click.option("--model", "models", multiple=True, help="A name, file or module:Class. Repeatable.")
@click.option("--experiment", type=FILE, help="A TOML file that sets the parameters.")
@click.option("--train", "training", type=FILE, multiple=True, help="Other tracks, to fit on.")
@click.option("--output", type=FOLDER, help="A folder for the report, figures and exports.")
@click.option("--ablations", is_flag=True, help="Run them without --output too. It takes longer.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of tables.")
def evaluate(
    tracks: tuple[Path, ...],
    machines: tuple[Path, ...],
    hazards: Path | None,
    obstacles: Path | None,
    truth: Path | None,
    models: tuple[str, ...],
    experiment: Path | None,
    training: tuple[Path, ...],
    output: Path | None,
    ablations: bool,
    as_json: bool,
) -> None:
    """Compare models on tracks: forecast error, precision and recall, and what a worker feels."""
    from msgspec.structs import replace

    from banksman.formats.hazards import read_hazards
    from banksman.formats.toml_settings import read_toml
    from banksman.ml.evaluation.experiment import Experiment
    from banksman.ml.evaluation.exports import exporting
    from banksman.ml.evaluation.setup import set_up
    from banksman.ml.evaluation.tables import as_text, tables

    if {path.resolve() for path in training} & {path.resolve() for path in tracks}:
        raise click.UsageError("A file given to --train cannot be scored too: use a [split].")
    settings = read_toml(experiment, Experiment) if experiment else Experiment()
    read = options.read_tracks(tracks, machines, obstacles)
    comparison = set_up(
        replace(settings, models=models or settings.models),
        read,
        read_hazards(hazards, read.on_floor),
        lambda name: options.load_model(name, read.on_floor),
        options.read_tracks([truth]) if truth else None,
        options.read_tracks(training, (), obstacles) if training else None,
        ablations or output is not None,
    )
    inputs = [*tracks, *machines, *training, *filter(None, [hazards, obstacles, truth, experiment])]
    with options.progress(comparison.work) as progress:
        if output:
            results = exporting(comparison, inputs, output, progress)
        else:
            results = comparison.run(progress)
    click.echo(json.dumps(results) if as_json else "\n\n".join(map(as_text, tables(results))))
