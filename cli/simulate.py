"""The simulator's command."""

from pathlib import Path

import click

from banksman.cli import options
from banksman.cli.options import FILE, FOLDER


def announce_alert(track: str, hazard: str, level: str, time_s: float) -> None:
    if level != "buffer":
        click.echo(f"{time_s:7.1f} s  {level:8}{track}: {hazard}")


@click.command()
@click.argument("scenario", default="busy-site")
@click.option("--seed", type=int, help="Instead of the scenario's own.")
@click.option("--duration", type=int, help="In seconds, instead of the scenario's own.")
@click.option("--start", type=int, default=0, help="Play from this many seconds in.")
@click.option("--output", type=FOLDER, help="Write the tracks, truth, hazards and rules here.")
@click.option("--server", help="Play it against this server, at true speed, on a new site.")
@click.option("--token", envvar="BANKSMAN_TOKEN", show_envvar=True, help="An administrator's.")
@click.option("--tracks", type=FILE, help="Play this recording instead of a scenario.")
@click.option("--hazards", type=FILE, help="The recording's hazards.")
def simulate(
    scenario: str,
    seed: int | None,
    duration: int | None,
    start: int,
    output: Path | None,
    server: str | None,
    token: str | None,
    tracks: Path | None,
    hazards: Path | None,
) -> None:
    """Simulate a site.

    SCENARIO is a TOML file, or paper, three-walks, busy-site, earthworks or earthworks-bodies;
    or, for a factory floor, orca or u-line-1 to u-line-6.
    """
    import asyncio

    from banksman.formats.hazards import read_hazards
    from banksman.formats.named_rules import NO_RULES
    from banksman.formats.tracks import read_tracks
    from banksman.simulator import simulation
    from banksman.simulator.phones import play_against
    from banksman.simulator.scenario import load_scenario

    if not server and (tracks or not output):
        raise click.UsageError("Give --server to play tracks, or --output to write a scenario's.")
    if server and not token:
        raise click.UsageError("--server needs --token: `banksman token create` prints one.")
    rules = NO_RULES
    if tracks:
        name, played = tracks.name, read_tracks(tracks)
        specs = read_hazards(hazards, played.on_floor)
    else:
        chosen = load_scenario(scenario, seed=seed, duration_s=duration)
        devices = sum(group.count for group in (*chosen.workers, *chosen.machines))
        with options.progress(2 * devices, "paths") as progress:
            simulated = simulation.simulate(chosen, progress)
        name, played, specs = chosen.name, simulated.tracks, simulated.hazards
        rules = simulated.rules
        if output:
            simulated.write(output)
            click.echo(f"Wrote {len(played.fixes):,} simulated fixes to {output}", err=True)
    if server and token:
        played = played.from_time(played.fixes["t"].min() + start)
        if played.fixes.empty:
            raise click.UsageError("--start is past the end of the tracks.")
        playback = asyncio.run(
            play_against(server, token, name, played, specs, announce_alert, rules=rules)
        )
        replies = ", ".join(f"{count} {kind}" for kind, count in playback.replies.items())
        click.echo(f"Site {playback.site_id}: requests {replies}", err=True)
        if playback.replies["failed"]:
            raise SystemExit(1)
