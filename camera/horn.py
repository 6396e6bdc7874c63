"""Warns people who carry no phone."""

import logging
import shlex
import shutil
import subprocess

from banksman.core.errors import InputError

_log = logging.getLogger(__name__)


class Horn:
    """A command that makes a noise or lights a beacon, and ends. It is run without a shell."""

    def __init__(self, command: str) -> None:
        try:
            self._words = shlex.split(command)
        except ValueError as error:
            raise InputError(f"--horn: {error}") from error
        if not self._words or not shutil.which(self._words[0]):
            raise InputError("--horn: its first word is no program that can be run")
        self._sounding: subprocess.Popen[bytes] | None = None

    def sound(self) -> None:
        """Unless it is still sounding."""
        if self._sounding and self._sounding.poll() is None:
            return
        if self._sounding and self._sounding.returncode:
            _log.warning("The horn's command failed, with status %d", self._sounding.returncode)
        self._sounding = subprocess.Popen(self._words, stdin=subprocess.DEVNULL)
