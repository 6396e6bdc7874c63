"""Commands that run the service."""

from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import click

from banksman.cli import options

if TYPE_CHECKING:
    from banksman.server.storage.database import Database

_host = click.option("--host", help="The address to listen on.  [default: 127.0.0.1]")
_port = click.option("--port", type=int, help="[default: 8000]")


@click.command()
@options.data_dir
@_host
@_port
@click.option("--certificate", type=options.FILE, help="A PEM certificate chain, to serve HTTPS.")
@click.option("--key", type=options.FILE, help="The certificate's private key.")
@click.option(
    "--lan", is_flag=True, help="Let phones on this network in, with a self-signed certificate."
)
def serve(
    data_dir: str | None,
    host: str | None,
    port: int | None,
    certificate: Path | None,
    key: Path | None,
    lan: bool,
) -> None:
    """Migrate the database, then run and supervise the web server, workers and scheduler."""
    from banksman.server import https
    from banksman.server.processes import ProcessGroup
    from banksman.server.settings import Settings
    from banksman.server.storage.migrate import migrated

    files = {
        name: str(path.resolve())
        for name, path in [("certificate", certificate), ("key", key)]
        if path
    }
    settings = Settings.load(data_dir=data_dir, host=host, port=port, **files)
    settings = https.for_local_network(settings, host) if lan else https.checked(settings)
    with migrated(settings) as database:
        click.echo(f"Storing in {database.engine.url}", err=True)
        invitation = _first_user_invitation(database)
    with ProcessGroup(settings) as processes:
        if processes.wait_until_healthy():
            click.echo(f"Banksman is at {settings.public_url or settings.local_url}")
            if lan:
                click.echo("Each phone will warn of the certificate once: choose to go on.")
            if invitation:
                click.echo(invitation)
        processes.stopping.wait()


@click.command()
@_port
@click.option("--model", help="The forecaster to show, such as hmm.")
@click.option("--scenario", default="busy-site", show_default=True)
def demo(port: int | None, model: str | None, scenario: str) -> None:
    """Run the whole service with a simulated site. Nothing is kept."""
    from banksman.cli.demo import run_demo

    run_demo(port, model, scenario)


@click.group()
def token() -> None:
    """Manage administrators' API tokens."""


@token.command()
@options.data_dir
def create(data_dir: str | None) -> None:
    """Print a new token. It cannot be shown again."""
    from banksman.server.settings import Settings
    from banksman.server.storage.migrate import migrated
    from banksman.server.storage.tokens import issue_token

    with migrated(Settings.load(data_dir=data_dir)) as database, database.writing() as connection:
        issued = issue_token(connection)
    click.echo(issued)


@token.command()
@options.data_dir
@click.option("--token", "given", prompt=True, hide_input=True)
def revoke(data_dir: str | None, given: str) -> None:
    """Make a token useless."""
    from banksman.server.settings import Settings
    from banksman.server.storage.migrate import migrated
    from banksman.server.storage.tokens import revoke_token

    with migrated(Settings.load(data_dir=data_dir)) as database, database.writing() as connection:
        if not revoke_token(connection, given):
            raise click.ClickException("that is not an administrator's token")


@click.command()
@click.argument("role", type=click.Choice(["web", "live", "jobs", "beat"]))
@click.option("--supervised", is_flag=True, hidden=True)
def run(role: str, supervised: bool) -> None:
    """Run one of the service's processes, under a processes of your own."""
    from banksman.server.processes import die_with_supervisor
    from banksman.server.roles import run_role
    from banksman.server.settings import Settings

    settings = Settings.load()
    if supervised:
        die_with_supervisor()
    else:
        from banksman.server.storage.migrate import migrated

        with migrated(settings) as database:
            if role == "web" and (invitation := _first_user_invitation(database)):
                click.echo(invitation)
    run_role(role, settings)


def _first_user_invitation(database: "Database") -> str | None:
    """There is no default password: whoever can read the server's output makes the first user."""
    from banksman.server.storage.tokens import issue_code
    from banksman.server.storage.users import list_users

    with database.writing() as connection:
        if list_users(connection):
            return None
        code, _ = issue_code(connection, "set_up", timedelta(days=1))
    address = (database.settings.public_url or database.settings.local_url).rstrip("/")
    return f"Create the administrator at {address}/set-up#code={code}"
