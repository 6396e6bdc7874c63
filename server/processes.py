"""Runs the service's processes, restarts those that die, and leaves none behind."""

import logging
import os
import signal
import socket
import ssl
import subprocess
import sys
import threading
import time
import urllib.request
from contextlib import suppress
from typing import Self

from banksman.core.errors import InputError
from banksman.server.logs import log_as_service
from banksman.server.roles import ROLE_NAMES
from banksman.server.settings import Settings
from banksman.server.worker.tasks import prepare_broker

_log = logging.getLogger(__name__)

_WATCH_EVERY_S = 0.1
_RESTART_NOT_BEFORE_S = 1.0
_STOP_WITHIN_S = 6.0


class ProcessGroup:
    """A context in which the children run. `stopping` is set by SIGINT, SIGTERM and SIGHUP."""

    def __init__(self, settings: Settings) -> None:
        self.stopping = threading.Event()
        self._settings = settings
        self._children: dict[str, tuple[subprocess.Popen[bytes], float]] = {}
        self._watcher = threading.Thread(target=self._watch)

    def __enter__(self) -> Self:
        _require_free_port(self._settings.host, self._settings.port)
        log_as_service(self._settings.log_format)
        prepare_broker(self._settings)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
                signal.signal(number, lambda *_: self.stopping.set())
        for role in ROLE_NAMES:
            self._start(role)
        self._watcher.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stopping.set()
        self._watcher.join()
        deadline_s = time.monotonic() + _STOP_WITHIN_S
        for child, _started_s in self._children.values():
            child.terminate()
        for child, _started_s in self._children.values():
            with suppress(subprocess.TimeoutExpired):
                child.wait(max(0.0, deadline_s - time.monotonic()))
            _end(child)

    def wait_until_healthy(self) -> bool:
        """False if told to stop first."""
        # It is our own child that answers, under a name that its certificate may not have.
        unchecked = ssl.create_default_context()
        unchecked.check_hostname, unchecked.verify_mode = False, ssl.CERT_NONE
        handlers = urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=unchecked)
        direct = urllib.request.build_opener(*handlers)
        while not self.stopping.wait(_WATCH_EVERY_S):
            with suppress(OSError), direct.open(f"{self._settings.local_url}/healthz", timeout=1):
                return True
        return False

    def _start(self, role: str) -> None:
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", "banksman", "run", role, "--supervised"],
            # Otherwise glibc keeps a heap for every few threads.
            env={"MALLOC_ARENA_MAX": "2", **os.environ} | self._settings.as_environment(),
            stdin=subprocess.PIPE,
            # Not a session: Linux shares the processor evenly among those, whatever their niceness.
            process_group=0,
        )
        self._children[role] = child, time.monotonic()

    def _watch(self) -> None:
        while not self.stopping.wait(_WATCH_EVERY_S):
            for role, (child, started_s) in self._children.items():
                if (
                    child.poll() is not None
                    and time.monotonic() > started_s + _RESTART_NOT_BEFORE_S
                ):
                    _log.warning("The %s process ended (%d); restarting it", role, child.returncode)
                    _end(child)
                    self._start(role)


def die_with_supervisor() -> None:
    """Only the processes holds the other end of our input, so it closes however that dies."""
    lifeline = os.dup(sys.stdin.fileno())

    def wait() -> None:
        os.read(lifeline, 1)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=wait, daemon=True).start()


def _end(child: subprocess.Popen[bytes]) -> None:
    """With all that it started: each child leads a process group."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, signal.SIGKILL)
    child.communicate()


def _require_free_port(host: str, port: int) -> None:
    """The web server shares ports, so a second copy would quietly take half of the phones."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        raise InputError(f"cannot listen on {host} port {port}: {error.strerror}") from error
