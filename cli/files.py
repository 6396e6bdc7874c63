"""Commands that work on track files."""

import json
from pathlib import Path
from zoneinfo import ZoneInfo

import click

from banksman.cli import options
from banksman.cli.options import FILE, NEW_FILE
from banksman.core.times import time_zone


@click.command()
@click.argument("file", type=FILE)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def inspect(file: Path, as_json: bool) -> None:
    """Show what a track file holds, as Banksman reads it."""
    from banksman.formats.tracks import read_tracks

    summary = read_tracks(file).summary()
    if as_json:
        click.echo(json.dumps(summary))
        return
    click.echo(f"tracks  {summary['tracks']}\nfixes   {summary['fixes']}")
    for end in ("first", "last"):
        click.echo("{:8}{} at {}, {}".format(end, *summary[end].values()))


@click.command()
@click.argument("tracks", type=FILE)
@options.obstacles
@options.model
@click.option("--output", type=NEW_FILE, required=True, help="The CSV file to write.")
def predict(tracks: Path, obstacles: Path | None, model: str | None, output: Path) -> None:
    """Forecast each fix's next seconds, from its past only."""
    from banksman.formats.results import write_predictions

    read = options.read_tracks([tracks], (), obstacles)
    forecaster = options.load_model(model, read.on_floor)
    with options.progress(len(read.fixes)) as progress:
        write_predictions(output, read, forecaster, progress)


@click.command()
@click.argument("tracks", type=FILE, nargs=-1, required=True)
@options.machines
@click.option("--hazards", type=FILE, help="A hazard file. Machines carry hazards without one.")
@click.option("--areas", type=FILE, help="Walkways and rest areas, as GeoJSON.")
@click.option("--actions", type=FILE, help="A CSV of rides, pauses, shifts and permits.")
@click.option("--timezone", type=time_zone, help="The site's, for hazards that have schedules.")
@options.obstacles
@options.model
@click.option("--output", type=NEW_FILE, required=True, help="The CSV file to write.")
def replay(
    tracks: tuple[Path, ...],
    machines: tuple[Path, ...],
    hazards: Path | None,
    areas: Path | None,
    actions: Path | None,
    timezone: ZoneInfo | None,
    obstacles: Path | None,
    model: str | None,
    output: Path,
) -> None:
    """Give the alerts that tracks would have raised, a row for each stretch at one level."""
    from banksman.formats.actions import read_actions
    from banksman.formats.hazards import read_areas, read_hazards
    from banksman.formats.named_rules import NamedRules
    from banksman.formats.places import lay_out
    from banksman.formats.results import write_replay

    read = options.read_tracks(tracks, machines, obstacles)
    forecaster = options.load_model(model, read.on_floor)
    if hazards is None and "machine" not in read.fixes["kind"].unique():
        raise click.UsageError("Give --hazards: the tracks have no machine to be warned of.")
    specs, marked = read_hazards(hazards, read.on_floor), read_areas(areas, read.on_floor)
    rules = NamedRules(marked, read_actions(actions, read, specs, marked))
    with options.progress(len(read.fixes)) as progress:
        recordings = lay_out(read, specs, timezone, rules)
        write_replay(output, recordings, read.clock, forecaster, progress)
