"""Who may do what, and who did."""

from sqlalchemy import JSON, Double, Index, Integer, LargeBinary, Text

from banksman.server.storage.schema.parts import (
    UtcTime,
    column,
    keyed,
    link,
    now,
    numbered,
    optional,
)

users = numbered(
    "users",
    column("username", Text, unique=True),
    column("role", Text),
    column("password_hash", Text),
    column("site_ids", JSON),
)

tokens = numbered(
    "tokens",
    column("digest", LargeBinary, unique=True),
    # With neither a device nor a user, it is an administrator's API token.
    link("device_id", "devices", nullable=True, index=True),
    link("user_id", "users", nullable=True),
    column("created_at", UtcTime, default=now),
    optional("expires_at", UtcTime),
)

codes = numbered(
    "codes",
    column("digest", LargeBinary, unique=True),
    column("kind", Text),
    link("site_id", "sites", nullable=True),
    link("device_id", "devices", nullable=True),
    column("expires_at", UtcTime),
)

sign_in_attempts = keyed(
    "sign_in_attempts",
    column("key", Text, primary_key=True),
    column("count", Integer),
    column("latest_s", Double),
)

audit_log = numbered(
    "audit_log",
    column("happened_at", UtcTime, default=now),
    column("actor", Text),
    optional("site_id", Integer),
    column("action", Text),
    column("detail", JSON),
    Index(None, "site_id", "id"),
)
