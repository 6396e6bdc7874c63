"""Commands that work on track files."""

import json
from pathlib import Path
from zoneinfo import ZoneInfo

import click

from banksman.ml.times import time_zone
from banksman.server.cli import options
from banksman.server.cli.options import FILE, NEW_FILE


@click.command()
@click.argument("file", type=FILE)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def inspect(file: Path, as_json: bool) -> None:
    """Show what a track file holds, as Banksman reads it."""
    from banksman.ml.files.tracks import read_tracks

    summary = read_tracks(file).summary()
    if as_json:
        click.echo(json.dumps(summary))
        return
    click.echo(f"tracks  {summary['tracks']}\nfixes   {summary['fixes']}")
    for end in ("first", "last"):
        click.echo("{:8}{time} at {lat}, {lon}".format(end, **summary[end]))


@click.command()
@click.argument("tracks", type=FILE, nargs=-1, required=True)
@options.machines
@click.option(
    "--model",
    type=click.Choice(["routes", "mixture", "hmm"]),
    default="routes",
    show_default=True,
    help="routes learns one site on top of the shipped model; the others start from nothing.",
)
@click.option("--experiment", type=FILE, help="An experiment file with the model's parameters.")
@click.option("--output", type=NEW_FILE, required=True, help="The model file to write.")
def train(
    tracks: tuple[Path, ...],
    machines: tuple[Path, ...],
    model: str,
    experiment: Path | None,
    output: Path,
) -> None:
    """Fit a model to tracks."""
    from banksman.ml.evaluation.experiment import Experiment
    from banksman.ml.files.toml_settings import read_toml
    from banksman.ml.training import from_files

    settings = read_toml(experiment, Experiment) if experiment else Experiment()
    output.parent.mkdir(parents=True, exist_ok=True)
    with options.progress(settings.mixture.steps, "steps") as progress:
        fitted = from_files.train(model, tracks, machines, settings, progress)
    output.write_bytes(fitted.to_file().to_bytes())
    click.echo(f"Wrote {fitted.name} to {output}", err=True)


@click.command()
@click.argument("tracks", type=FILE)
@options.model
@click.option("--output", type=NEW_FILE, required=True, help="The CSV file to write.")
def predict(tracks: Path, model: str | None, output: Path) -> None:
    """Forecast each fix's next seconds, from its past only."""
    from banksman.ml.files.results import write_predictions
    from banksman.ml.files.tracks import read_tracks

    forecaster, read = options.load_model(model), read_tracks(tracks)
    with options.progress(len(read.fixes)) as progress:
        write_predictions(output, read, forecaster, progress)


@click.command()
@click.argument("tracks", type=FILE, nargs=-1, required=True)
@options.machines
@click.option("--hazards", type=FILE, help="A hazard file. Machines carry hazards without one.")
@click.option("--timezone", type=time_zone, help="The site's, for hazards that have schedules.")
@options.model
@click.option("--output", type=NEW_FILE, required=True, help="The CSV file to write.")
def replay(
    tracks: tuple[Path, ...],
    machines: tuple[Path, ...],
    hazards: Path | None,
    timezone: ZoneInfo | None,
    model: str | None,
    output: Path,
) -> None:
    """Give the alerts that tracks would have raised, a row for each stretch at one level."""
    from banksman.ml.files.hazards import read_hazards
    from banksman.ml.files.results import write_replay
    from banksman.ml.files.tracks import read_together

    forecaster, read = options.load_model(model), read_together(tracks, machines)
    if hazards is None and "machine" not in read.fixes["kind"].unique():
        raise click.UsageError("Give --hazards: the tracks have no machine to be warned of.")
    with options.progress(len(read.fixes)) as progress:
        write_replay(
            output, read, read_hazards(hazards) if hazards else [], forecaster, progress, timezone
        )
