"""Model files: a zip of NumPy arrays with a JSON header. Opening one never runs code."""

import io
import json
import zipfile
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from banksman.core.errors import InputError

FORMAT_VERSION = 1


@dataclass(frozen=True)
class ModelFile:
    model: str
    settings: dict[str, Any]
    arrays: dict[str, Any]

    def to_bytes(self) -> bytes:
        header = {"format_version": FORMAT_VERSION, "model": self.model, "settings": self.settings}
        archive = io.BytesIO()
        np.savez_compressed(archive, header=json.dumps(header), **self.arrays)
        return archive.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        try:
            arrays = dict(np.lib.npyio.NpzFile(io.BytesIO(content), allow_pickle=False))
            header = json.loads(arrays.pop("header").item())
            version, model, settings = (header[k] for k in ("format_version", "model", "settings"))
        except (zipfile.BadZipFile, ValueError, KeyError) as error:
            raise InputError("not a Banksman model file, or a damaged one") from error
        if version != FORMAT_VERSION:
            raise InputError(
                f"model format {version} needs a newer Banksman: this one reads {FORMAT_VERSION}"
            )
        return cls(model, settings, arrays)
