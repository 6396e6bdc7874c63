"""Tells the administrator well before the disk is full."""

import logging
import time

from banksman.server.storage import disk, outbox
from banksman.server.storage.database import Database
from banksman.server.storage.sites import list_sites

_log = logging.getLogger(__name__)
_TELL_EVERY_H = 12


def read_disk(database: Database) -> None:
    hour = int(time.time() // 3600)
    with database.reading() as connection:
        earlier = disk.room(connection)
        used_bytes, free_bytes = disk.measure(connection, database.settings)
    with database.writing() as connection:
        disk.save_reading(connection, hour, used_bytes, free_bytes)
        room = disk.room(connection)
        is_time_to_repeat = earlier and earlier.hour != hour and hour % _TELL_EVERY_H == 0
        if room and room.warning and (not earlier or not earlier.warning or is_time_to_repeat):
            _log.error(room.warning)
            for site in list_sites(connection):
                outbox.announce(connection, site.id, "disk_low", {"summary": room.warning})
