"""A hazard may have a type, and a machine's a body. Stored machines keep their circles."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    for name in ("hazard_type", "machine_type"):
        op.add_column("hazard_versions", sa.Column(name, sa.Text()))
    for name in ("length_m", "width_m", "swing_m", "antenna_forward_m"):
        op.add_column("hazard_versions", sa.Column(name, sa.Double()))
