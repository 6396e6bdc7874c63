"""The console's users, and the audit log."""

import msgspec
from msgspec import Struct

from banksman.core.errors import InputError
from banksman.core.validation import Name
from banksman.server.storage import users
from banksman.server.storage.users import AuditEntry, Role, User
from banksman.server.web.access import Access
from banksman.server.web.paging import Id, Page, Paging
from banksman.server.web.passwords import Password, hash_password
from banksman.server.web.routing import Routes
from banksman.server.web.services import db

routes = Routes()


class NewUser(Struct):
    username: Name
    password: Password
    role: Role = "viewer"
    site_ids: list[Id] = []

    def create(self) -> User:
        username, password_hash = self.username.strip().casefold(), hash_password(self.password)
        if users.credentials_of(db(), username):
            raise InputError("username: is taken")
        return users.create_user(
            db(),
            username=username,
            password_hash=password_hash,
            role=self.role,
            site_ids=self.site_ids,
        )


class UserChange(Struct, forbid_unknown_fields=True):
    password: Password | None = None
    role: Role | None = None
    site_ids: list[Id] | None = None


class AuditQuery(Paging, kw_only=True):
    site_id: Id | None = None


@routes.add("POST", "/users", Access.ADMINISTRATOR, 201)
def create_user(body: NewUser) -> User:
    """Add a user."""
    return body.create()


@routes.add("GET", "/users", Access.ADMINISTRATOR)
def list_users() -> Page[User]:
    """List the users."""
    return Page(users.list_users(db()))


@routes.add("PATCH", "/users/<id:user_id>", Access.ADMINISTRATOR)
def change_user(user: User, user_id: int, body: UserChange) -> User:
    """Change a user's role, sites or password. A new password signs them out everywhere."""
    if user_id == user.id and body.role not in (None, user.role):
        raise InputError("role: ask another administrator to change your own")
    values = {
        name: value for name, value in msgspec.structs.asdict(body).items() if value is not None
    }
    if "password" in values:
        values["password_hash"] = hash_password(values.pop("password"))
    if values:
        users.change_user(db(), user_id, **values)
    return users.get_user(db(), user_id)


@routes.add("DELETE", "/users/<id:user_id>", Access.ADMINISTRATOR, 204)
def delete_user(user: User, user_id: int) -> None:
    """Remove a user."""
    if user_id == user.id:
        raise InputError("ask another administrator to remove you")
    users.delete_user(db(), users.get_user(db(), user_id).id)


@routes.add("GET", "/audit", Access.ADMINISTRATOR)
def read_audit_log(query: AuditQuery) -> Page[AuditEntry]:
    """List changes, acknowledgements, reveals and sign-ins, newest first."""
    found = users.read_audit_log(db(), query.site_id, query.position(Id), query.limit + 1)
    return query.page(found, lambda entry: entry.id)
