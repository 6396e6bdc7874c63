"""Posts fixes to the server, and never a picture. The replies bring the warnings."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

import requests

from banksman.camera.newest import Newest
from banksman.camera.watching import CameraFix
from banksman.core.errors import InputError

_log = logging.getLogger(__name__)

# Twice for each step of a floor's forecaster. More would only fill the history.
_POST_EVERY_S = 0.18
_TIMEOUT_S = 3.0
_NEVER_GOING_TO_WORK = (401, 403, 404, 405)


class Alarm(NamedTuple):
    level: str  # warning or danger
    track: str
    hazard: str


# Told of all open alarms at each reply.
OnAlarms = Callable[[set[Alarm]], object]


class Gateway:
    def __init__(self, server: str, token: str, on_alarms: OnAlarms) -> None:
        if not server.lower().startswith(("http://", "https://")):
            raise InputError("--server must begin with https:// or http://")
        if not (token.isascii() and token.isprintable()):
            raise InputError("--token has a character in it that no token has")
        self._url = f"{server.rstrip('/')}/api/v1/gateway/fixes"
        self._session = requests.Session()
        self._session.headers["Authorization"] = f"Bearer {token}"
        self._on_alarms = on_alarms
        self._trouble: str | None = None

    @contextmanager
    def posting(self) -> Iterator[Callable[[Sequence[CameraFix]], None]]:
        """Posts from a thread, so that a slow server holds up no frame.

        It posts only when it is given a frame's fixes, so a blind camera falls silent.
        """
        newest: Newest[Sequence[CameraFix]] = Newest()

        def post_all() -> None:
            for fixes in newest:
                due_s = time.monotonic() + _POST_EVERY_S
                self._post(fixes)
                time.sleep(max(0, due_s - time.monotonic()))

        def offer(fixes: Sequence[CameraFix]) -> None:
            if poster.done():
                poster.result()
            newest.put(fixes)

        with self._session, ThreadPoolExecutor(1) as thread, closing(newest):
            poster = thread.submit(post_all)
            yield offer
        poster.result()

    def _post(self, fixes: Sequence[CameraFix]) -> None:
        body: dict[str, Any] = {"sent_at": time.time(), "fixes": [_as_json(fix) for fix in fixes]}
        try:
            response = self._session.post(self._url, json=body, timeout=_TIMEOUT_S)
            if response.status_code in _NEVER_GOING_TO_WORK:
                raise InputError(
                    f"the server answers {response.status_code} {response.reason}: --server must "
                    "be Banksman's address, and --token a gateway's"
                )
            if not response.ok:
                self._note(f"the server answers {response.status_code} {response.text[:200]}")
                return
            reply = response.json()
        # Its text quotes the address, which may hold a password.
        except requests.RequestException as error:
            self._note(f"the server cannot be reached ({type(error).__name__})")
            return
        if not reply["evaluated"]:
            self._note("the server is not evaluating fixes")
            return
        troubles = [f"the server refuses a fix: {each['detail']}" for each in reply["rejected"]]
        troubles += [
            f"the server says {each['reason'] or each['coverage']}"
            for each in reply["tracks"]
            if each["coverage"] != "warnings_on"
        ]
        self._note(min(troubles, default=None))
        self._on_alarms(
            {
                Alarm(alert["level"], each["track"], alert["hazard"])
                for each in reply["tracks"]
                for alert in each["alerts"]
                if alert["level"] != "buffer" and alert["role"] == "subject"
            }
        )

    def _note(self, trouble: str | None) -> None:
        if trouble and not self._trouble:
            _log.warning("Warnings are off: %s", trouble)
        elif self._trouble and not trouble:
            _log.info("Warnings are back on")
        self._trouble = trouble


def _as_json(fix: CameraFix) -> dict[str, Any]:
    return {
        "track": fix.track,
        "t": round(fix.time_s, 3),
        "x": round(fix.position.real, 3),
        "y": round(fix.position.imag, 3),
        "accuracy": round(fix.accuracy_m, 2),
        "kind": fix.kind,
        "category": fix.seen.category,
    }
