"""A stretch of a site's stored past, with the rules and actions of its time, ready to be played."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import sqlalchemy as sa

from banksman.core.geometry.arrays import Floats
from banksman.core.inputs import Action, SiteChange
from banksman.core.recording import Recording
from banksman.server.storage import fixes
from banksman.server.storage.lent_fixes import are_lent
from banksman.server.storage.rule_changes import rule_changes_s
from banksman.server.worker.layout import Layout


def recording_since(
    connection: sa.Connection,
    layout: Layout,
    start_s: float,
    rows: Floats,
    actions: Sequence[Action],
) -> Recording:
    """`layout` is the site as it stood at `start_s`. The monitor lends fixes to machines anew."""
    site, changes, later = layout.site, list[Action | SiteChange](), layout
    # History from before the site existed has today's hazards throughout.
    keeps_hazards = start_s < site.created_at.timestamp()
    end_s = float(np.max(rows[:, fixes.TIME], initial=start_s))
    for time_s in rule_changes_s(connection, site.id, start_s, end_s):
        later = Layout.load(connection, site.id, later, time_s)
        hazards = None if keeps_hazards else list(later.hazards.values())
        changes.append(SiteChange(received_s=time_s, rules=later.rules, hazards=hazards))
    recording = layout.recording(rows[~are_lent(rows, layout.machine_ids)])
    return replace(recording, changes=sorted([*changes, *actions], key=lambda c: c.received_s))
