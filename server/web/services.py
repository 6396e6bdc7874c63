"""What the views work with, wired once for each web process."""

import sqlalchemy as sa
from flask import current_app, g, request

from banksman.server.ingest.batcher import Batcher
from banksman.server.ingest.directory import Directory
from banksman.server.ingest.gateway_posts import TrackDirectory
from banksman.server.ingest.receiver import Receiver
from banksman.server.protocols.owntracks import OwnTracksReplies
from banksman.server.settings import Settings
from banksman.server.storage.database import Database


class Services:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = Database(settings)
        self.directory = Directory(self.database)
        self.batcher = Batcher(self.database, self.directory)
        self.receiver = Receiver(self.database, self.batcher)
        self.track_directory = TrackDirectory(self.database)
        self.owntracks = OwnTracksReplies()


def services() -> Services:
    return current_app.extensions["banksman"]


def db() -> sa.Connection:
    """The request's connection: one transaction, unless the request only reads.

    It opens at first use, so slow work such as hashing or parsing holds no lock.
    """
    if "connection" not in g:
        database = services().database
        only_reads = request.method in ("GET", "HEAD")
        g.connection = g.resources.enter_context(
            database.reading() if only_reads else database.writing()
        )
    return g.connection


def public_url() -> str:
    return (services().settings.public_url or request.host_url).rstrip("/")


def forget_token(device_id: int) -> None:
    """Make a change to a device felt in this process at once. The others soon follow."""
    services().directory.forget(device_id)
