"""Alembic migrations. `banksman serve` applies them."""
