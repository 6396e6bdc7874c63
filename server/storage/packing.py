"""Fixes as bytes, without loss: the format of `fix_blocks` and `alert_clips`.

A block is `FIX`, one byte of version, and a zlib stream. Version 0 is the stream alone.
Old blocks are never rewritten, so a change of columns is a new entry in `_LAYOUTS`.
"""

import zlib
from collections.abc import Sequence

import numpy as np

from banksman.core.geometry.arrays import Floats

# No zlib stream starts like this.
_SIGNATURE = b"FIX"
_DETAILS = "accuracy_m", "speed_mps", "bearing_deg"
_SIGNALS = "facing_deg", "reversing", "ignition"
_LAYOUTS = {
    0: ("device_id", "received_s", "time_s", "y", "x", *_DETAILS, "device_time_s"),
    1: ("device_id", "received_s", "time_s", "x", "y", *_DETAILS, "device_time_s"),
    2: ("device_id", "received_s", "time_s", "x", "y", *_DETAILS, *_SIGNALS, "device_time_s"),
}
# Neighbouring numbers share their high bytes, so these are kept as differences.
_STEADY = {"device_id", "received_s", "time_s", "x", "y"}


class NewerBlockError(Exception):
    """A later release packed these fixes."""


def pack_columns(rows: Floats, columns: Sequence[str]) -> bytes:
    """In the newest layout, which must be `columns`."""
    version = max(_LAYOUTS)
    layout = _LAYOUTS[version]
    if tuple(columns) != layout:
        raise ValueError(f"version {version} of a block holds {layout}; other columns need another")
    bits, steady = np.ascontiguousarray(rows.T, "<f8").view("<i8").copy(), _steady(layout)
    bits[layout.index("device_time_s")] -= bits[layout.index("time_s")]
    bits[steady] = np.diff(bits[steady], prepend=0)
    planes = bits.view(np.uint8).reshape(len(layout), -1, 8).swapaxes(1, 2)
    return _SIGNATURE + bytes([version]) + zlib.compress(planes.tobytes())


def unpack_columns(packed: bytes, columns: Sequence[str]) -> Floats:
    """A column that the block's version lacks is NaN."""
    version, stream = 0, packed
    if packed.startswith(_SIGNATURE):
        version, stream = packed[len(_SIGNATURE)], packed[len(_SIGNATURE) + 1 :]
    if version not in _LAYOUTS:
        raise NewerBlockError(
            f"these fixes were packed by a newer Banksman, as version {version}; "
            f"this one reads up to version {max(_LAYOUTS)}, so upgrade it"
        )
    layout = _LAYOUTS[version]
    planes = np.frombuffer(zlib.decompress(stream), np.uint8).reshape(len(layout), 8, -1)
    bits, steady = planes.swapaxes(1, 2).copy().view("<i8")[..., 0], _steady(layout)
    bits[steady] = bits[steady].cumsum(axis=1)
    bits[layout.index("device_time_s")] += bits[layout.index("time_s")]
    held, unknown = dict(zip(layout, bits.view("<f8"), strict=True)), np.full(len(bits[0]), np.nan)
    return np.column_stack([held.get(name, unknown) for name in columns])


def _steady(layout: Sequence[str]) -> list[int]:
    return [index for index, name in enumerate(layout) if name in _STEADY]
