"""Stores large uploads of old fixes, one at a time and apart from the live ones."""

import threading
from collections.abc import Sequence

import numpy as np

from banksman.server.ingest.batcher import NotStoredError
from banksman.server.storage import fixes
from banksman.server.storage.database import Database
from banksman.server.storage.late import LateSpan, queue_spans

_MOST_WAITING = 16
_BLOCKS_AT_ONCE = 10


class Backlog:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._places = threading.Semaphore(_MOST_WAITING)
        self._turn = threading.Lock()

    def store(self, stamped: Sequence[fixes.Stamped], spans: Sequence[LateSpan]) -> None:
        """Straight into packed blocks, which is far quicker than a row each."""
        if not self._places.acquire(blocking=False):
            raise NotStoredError
        try:
            rows = np.array([(*fix, own_s) for fix, own_s in stamped], float)
            blocks = np.split(
                rows, np.flatnonzero(np.diff(rows[:, fixes.TIME] // fixes.BLOCK_S)) + 1
            )
            for first in range(0, len(blocks), _BLOCKS_AT_ONCE):
                with self._turn, self._database.writing() as connection:
                    for block in blocks[first : first + _BLOCKS_AT_ONCE]:
                        fixes.add_to_block(connection, block)
                    queue_spans(connection, spans if first + _BLOCKS_AT_ONCE >= len(blocks) else [])
        finally:
            self._places.release()
