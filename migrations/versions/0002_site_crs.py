"""Each site names its coordinate system, and positions are x and y in it.

No table is rebuilt: that would be slow, and on SQLite it would cascade to every child row.
"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("sites", sa.Column("crs", sa.Text(), nullable=False, server_default="EPSG:4326"))
    op.execute("UPDATE sites SET crs = 'local' WHERE lat IS NULL")
    for table in ("fixes", "site_plans", "near_misses", "alerts", "alert_events"):
        op.execute(f"ALTER TABLE {table} RENAME COLUMN lon TO x")
        op.execute(f"ALTER TABLE {table} RENAME COLUMN lat TO y")
    # What waits here has y first. Its fixes are stored too, and are evaluated as after any outage.
    op.execute("DELETE FROM inbox")
    if op.get_bind().dialect.name == "postgresql":
        _stop_generating_geometry()


def _stop_generating_geometry() -> None:
    """The columns keep their values, indexes and users' views. `storage/postgis.py` takes over."""
    for table in ("hazard_versions", "alerts", "alert_events"):
        # PostGIS may never have been installed.
        columns = op.get_bind().exec_driver_sql(f"SELECT * FROM {table} LIMIT 0").keys()
        if "geom" in columns:
            op.execute(f"ALTER TABLE {table} ALTER COLUMN geom DROP EXPRESSION")
