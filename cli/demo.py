"""The whole service, in a folder of its own, with simulated phones posting to it."""

import asyncio
import socket
import tempfile
import threading
from collections.abc import Coroutine
from typing import Any

import click

from banksman.cli.simulate import announce_alert
from banksman.server.processes import ProcessGroup
from banksman.server.settings import Settings
from banksman.server.storage.migrate import migrated
from banksman.server.storage.tokens import issue_token
from banksman.simulator.phones import play_against
from banksman.simulator.scenario import load_scenario
from banksman.simulator.simulation import simulate

# Workers start at rest, so the demo joins a scenario once they are under way.
_JOIN_AT_S = 145


def run_demo(port: int | None, model: str | None, scenario_name: str) -> None:
    scenario = load_scenario(scenario_name)
    with tempfile.TemporaryDirectory(prefix="banksman-demo-") as folder:
        # Not from the environment: a demo must never write to a real site's database.
        settings = Settings(data_dir=folder, port=port or _free_port())
        with migrated(settings) as database, database.writing() as connection:
            token = issue_token(connection)
        with ProcessGroup(settings) as processes:
            tracks, _, hazards, rules = simulate(scenario)
            tracks = tracks.from_time(min(_JOIN_AT_S, scenario.duration_s // 10))
            if not processes.wait_until_healthy():
                return
            click.echo(f"Console: {settings.local_url}/sign-in#token={token}")
            click.echo("Everything on this site is simulated. Ctrl-C stops the demo.")
            options = {"model": model} if model else {}
            playing = play_against(
                settings.local_url,
                token,
                scenario.name,
                tracks,
                hazards,
                announce_alert,
                options,
                repeat=True,
                rules=rules,
            )
            asyncio.run(_until(processes.stopping, playing))


async def _until(stopping: threading.Event, work: Coroutine[Any, Any, object]) -> None:
    task = asyncio.create_task(work)
    while not stopping.is_set():
        if (await asyncio.wait([task], timeout=0.1))[0]:
            task.result()
            return


def _free_port() -> int:
    """The usual port if it is free, or else any."""
    try:
        listener = socket.create_server(("127.0.0.1", Settings().port))
    except OSError:
        listener = socket.create_server(("127.0.0.1", 0))
    with listener:
        return listener.getsockname()[1]
