"""The versions of a site's own forecaster."""

from datetime import datetime
from typing import Any

import sqlalchemy as sa
from msgspec import Struct

from banksman.server.storage.rows import NotFoundError, all_as
from banksman.server.storage.schema import site_models, sites
from banksman.server.storage.sites import Site, update_site

_KEPT = 10


class SiteModel(Struct):
    """`contest` is how it did against the model in use, on tracks that neither had seen.

    One that was uploaded has none.
    """

    version: int
    kind: str
    created_at: datetime
    contest: dict[str, Any] | None


def add_model(
    connection: sa.Connection,
    site_id: int,
    kind: str,
    content: bytes,
    contest: dict[str, Any] | None,
) -> int:
    """The newest ten are kept, and the one in use."""
    own = site_models.c.site_id == site_id
    version = 1 + (connection.scalar(sa.select(sa.func.max(site_models.c.version)).where(own)) or 0)
    row = {
        "site_id": site_id,
        "version": version,
        "kind": kind,
        "content": content,
        "contest": contest,
    }
    connection.execute(site_models.insert().values(row))
    in_use = sa.select(sites.c.model_version).where(sites.c.id == site_id).scalar_subquery()
    old = (site_models.c.version <= version - _KEPT) & (site_models.c.version != in_use)
    connection.execute(site_models.delete().where(own, old))
    return version


def list_models(connection: sa.Connection, site_id: int) -> list[SiteModel]:
    query = sa.select(*site_models.c["version", "kind", "created_at", "contest"])
    query = query.where(site_models.c.site_id == site_id).order_by(site_models.c.version.desc())
    return all_as(connection.execute(query), SiteModel)


def use_model(connection: sa.Connection, site: Site, version: int) -> None:
    """Version 0 is the general model."""
    kinds = {0: ""} | {each.version: each.kind for each in list_models(connection, site.id)}
    if version not in kinds:
        raise NotFoundError(f"site {site.id} has no model version {version}")
    chosen = {"model": site.default_model, "model_version": version, "model_kind": kinds[version]}
    update_site(connection, site.id, **chosen)


def model_content(connection: sa.Connection, site_id: int, version: int) -> bytes:
    own = (site_models.c.site_id == site_id) & (site_models.c.version == version)
    content = connection.scalar(sa.select(site_models.c.content).where(own))
    if content is None:
        raise NotFoundError(f"site {site_id} has no model version {version}")
    return bytes(content)
