"""Fixes get a machine's signals, and alerts their closest approach. Old rows have neither."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("fixes", sa.Column("facing_deg", sa.Double()))
    for name in ("reversing", "ignition"):
        op.add_column("fixes", sa.Column(name, sa.Boolean()))
    for name in ("closest_m", "closing_mps"):
        op.add_column("alerts", sa.Column(name, sa.Double()))
    for name in ("is_uncertain", "is_near_miss"):
        op.add_column("alerts", sa.Column(name, sa.Boolean()))
    op.create_index("ix_alerts_closest", "alerts", ["site_id", "closest_m", "started_at", "id"])
    op.create_index("ix_alerts_fastest", "alerts", ["site_id", "closing_mps", "started_at", "id"])
    is_near_miss = sa.text("coalesce(is_near_miss, heard_level = 'danger')")
    op.create_index(
        "ix_alerts_near_misses",
        "alerts",
        ["site_id", "started_at", "id"],
        postgresql_where=is_near_miss,
        sqlite_where=is_near_miss,
    )
