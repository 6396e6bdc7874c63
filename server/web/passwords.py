"""Argon2 passwords, and a brake on guessing them."""

import secrets
import threading
from functools import cache
from typing import Annotated

import argon2
from flask import abort, request
from msgspec import Meta

from banksman.server.storage import users
from banksman.server.web.services import services

Password = Annotated[str, Meta(min_length=10, max_length=200)]

_MOST_FOR_A_USER = 8
_MOST_FROM_AN_ADDRESS = 40
_hasher = argon2.PasswordHasher()
# Each hash takes 64 MB and a core, so a flood of sign-ins must not run side by side.
_one_at_a_time = threading.Lock()


def hash_password(password: str) -> str:
    with _one_at_a_time:
        return _hasher.hash(password.encode(errors="replace"))


def require_password(username: str, password: str) -> int:
    """The user's id. An unknown name takes as long, and is throttled alike."""
    limits = {
        f"from {request.remote_addr}": _MOST_FROM_AN_ADDRESS,
        f"as {username}": _MOST_FOR_A_USER,
    }
    with services().database.writing() as connection:
        is_throttled = any(
            users.count_attempt(connection, key) > most for key, most in limits.items()
        )
        user_id, password_hash = users.credentials_of(connection, username) or (0, "")
    if is_throttled:
        abort(429, "too many wrong passwords: wait a quarter of an hour")
    password_hash = password_hash or _nobodys_hash()
    try:
        with _one_at_a_time:
            _hasher.verify(password_hash, password.encode(errors="replace"))
    except argon2.exceptions.VerificationError:
        abort(401, "the name or the password is wrong")
    with services().database.writing() as connection:
        users.forgive_attempt(connection, list(limits))
    return user_id


@cache
def _nobodys_hash() -> str:
    return hash_password(secrets.token_hex())
