"""Backing up, restoring, and moving between stores."""

from pathlib import Path

import click

from banksman.cli import options


@click.command()
@options.data_dir
@click.option("--output", type=options.NEW_FILE, required=True, help="The file to write.")
def backup(data_dir: str | None, output: Path) -> None:
    """Copy the whole database to one file, while the service runs."""
    from banksman.server.settings import Settings
    from banksman.server.storage.copying import back_up
    from banksman.server.storage.migrate import migrated
    from banksman.server.storage.sites import list_sites

    with migrated(Settings.load(data_dir=data_dir)) as database:
        with database.reading() as connection:
            # A mistyped folder would otherwise overwrite a good backup with an empty one.
            if not list_sites(connection):
                raise click.ClickException(f"{database.engine.url} has no site to back up")
        back_up(database, output)


@click.command()
@click.argument("file", type=options.FILE)
@options.data_dir
def restore(file: Path, data_dir: str | None) -> None:
    """Fill a new database, SQLite or PostgreSQL, from a backup of either."""
    from banksman.server.settings import Settings
    from banksman.server.storage import copying
    from banksman.server.storage.migrate import migrated

    with migrated(Settings.load(data_dir=data_dir)) as database:
        copying.restore(file, database)
