import base64

import numpy as np
import pytest

from banksman.server.storage import fixes, packing, schema
from banksman.server.storage.database import Database
from tests.support import released


def released_block():
    [row] = (r for r in released.released_rows()["fix_blocks"] if r["device_id"] == released.TAG)
    return row["start_s"], base64.b64decode(row["packed"])


@pytest.mark.parametrize("count", [0, 1, 50])
def test_packing_loses_not_one_bit(count):
    rows = np.random.default_rng(0).normal(size=(count, len(fixes.COLUMNS))) * 1e9
    rows[::3, fixes.SPEED] = np.nan
    assert fixes.unpack(fixes.pack(rows)).tobytes() == rows.tobytes()


def test_a_block_with_no_version_is_read_with_x_first():
    rows = fixes.unpack(released_block()[1])
    assert rows[:, [fixes.X, fixes.Y]].tolist() == [[step / 2 - 2.5, 140] for step in range(60)]


def test_a_block_from_before_signals_has_them_unknown(monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.delitem(packing._LAYOUTS, 2)
        block = packing.pack_columns(np.arange(9.0)[None], packing._LAYOUTS[1])
    np.testing.assert_array_equal(fixes.unpack(block), [[*range(8), np.nan, np.nan, np.nan, 8]])


def test_a_release_that_adds_a_column_reads_every_earlier_block(monkeypatch):
    rows = fixes.unpack(released_block()[1])
    earlier, wider = [released_block()[1], fixes.pack(rows)], ("altitude_m", *fixes.COLUMNS)
    with pytest.raises(ValueError, match="other columns need another"):
        packing.pack_columns(np.insert(rows, 0, 3.5, axis=1), wider)
    monkeypatch.setitem(packing._LAYOUTS, max(packing._LAYOUTS) + 1, wider)
    newest = packing.pack_columns(np.insert(rows, 0, 3.5, axis=1), wider)
    for block, altitude_m in zip([*earlier, newest], [np.nan, np.nan, 3.5], strict=True):
        expected = np.insert(rows, 0, altitude_m, axis=1)
        np.testing.assert_array_equal(packing.unpack_columns(block, wider), expected)


def test_a_block_from_a_newer_release_is_refused_with_the_cause(stack, site):
    phone, (start_s, stream) = site.phone(), released_block()
    block = {"device_id": phone.id, "start_s": start_s, "packed": b"FIX\xff" + stream}
    database = Database(stack.settings)
    with database.writing() as connection:
        connection.execute(schema.fix_blocks.insert().values(block))
    response = site.admin.send("GET", f"devices/{phone.id}/fixes")
    with database.writing() as connection:
        connection.execute(schema.fix_blocks.delete().filter_by(device_id=phone.id))
    assert response.status_code == 503
    assert "packed by a newer Banksman, as version 255" in response.json()["detail"]
