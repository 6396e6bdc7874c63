"""Settings, from BANKSMAN_* environment variables."""

import os
from pathlib import Path
from typing import Annotated, Literal, Self

import msgspec
from msgspec import Meta, Struct

from banksman.core.errors import InputError
from banksman.core.validation import convert

# Each request that waits for its verdict holds one.
WEB_THREADS = 256
_PREFIX = "BANKSMAN_"


def _default_data_dir() -> str:
    return str(Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "banksman")


class Settings(Struct, frozen=True):
    data_dir: str = msgspec.field(default_factory=_default_data_dir)
    database_url: str = ""
    broker_url: str = ""
    host: str = "127.0.0.1"
    port: Annotated[int, Meta(ge=1, le=65535)] = 8000
    # The address that phones use, where that is not the one that the console is opened at.
    public_url: Annotated[str, Meta(pattern=r"\A(https?://[^/\s]+/?)?\Z")] = ""
    certificate: str = ""
    key: str = ""
    # Only where every request comes through one proxy: its X-Forwarded headers are believed.
    behind_proxy: bool = False
    database_gb: Annotated[float, Meta(ge=0)] = 0.0
    log_format: Literal["text", "json"] = "text"
    web_processes: Annotated[int, Meta(ge=1, le=64)] = 1

    @classmethod
    def load(cls, **overrides: object) -> Self:
        """The environment's settings, under any overrides that are not None."""
        given: dict[str, object] = {
            name.removeprefix(_PREFIX).lower(): value
            for name, value in os.environ.items()
            if name.startswith(_PREFIX) and value
        }
        given |= {name: value for name, value in overrides.items() if value is not None}
        try:
            return convert(given, cls)
        except InputError as error:
            name, _, cause = str(error).partition(":")
            raise InputError(f"{_PREFIX}{name.upper()}:{cause}") from error

    @property
    def local_url(self) -> str:
        """Where this machine reaches the service."""
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        scheme = "https" if self.certificate else "http"
        return (
            f"{scheme}://[{host}]:{self.port}" if ":" in host else f"{scheme}://{host}:{self.port}"
        )

    def as_environment(self) -> dict[str, str]:
        values = msgspec.structs.asdict(self)
        return {f"{_PREFIX}{name.upper()}": str(value) for name, value in values.items()}

    def data_file(self, name: str) -> Path:
        """A file in the data folder, which only its owner may read: it holds people's tracks."""
        folder = Path(self.data_dir).resolve()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        path = folder / name
        if not path.exists():
            path.touch(mode=0o600)
        return path
