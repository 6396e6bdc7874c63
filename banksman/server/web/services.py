"""What the views work with, wired once for each web process."""

from flask import current_app

from banksman.server.ingest.batcher import Batcher
from banksman.server.ingest.directory import Directory
from banksman.server.ingest.receiver import Receiver
from banksman.server.settings import Settings
from banksman.server.storage.database import Database


class Services:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = Database(settings)
        self.directory = Directory(self.database)
        self.batcher = Batcher(self.database, self.directory)
        self.receiver = Receiver(self.batcher)


def services() -> Services:
    return current_app.extensions["banksman"]
