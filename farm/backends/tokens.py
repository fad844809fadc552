"""Tokens, and the browsers that signed in with them. The store holds only digests, and outlives Redis."""

import hmac
import re
import secrets
import time
from datetime import UTC, datetime
from functools import lru_cache
from typing import Literal

from farm.backends.store import Store
from farm.errors import NotFoundError
from farm.model.base import Report
from farm.model.links import token_digest, token_id
from farm.model.server import Scope, Token

TOKENS = "server/tokens/"
SIGN_INS = "server/sign-ins/"
SIGN_IN_SECONDS = 14 * 86_400
CACHE_SECONDS = 1
"""How long a server trusts what it read. Revoking waits this long, so it has taken effect on return."""


class StoredToken(Token):
    format_version: Literal[1] = 1
    digest: str

    def public(self) -> Token:
        return Token.model_validate(self.model_dump())


class _SignIn(Report):
    format_version: Literal[1] = 1
    token: str
    expires: float


class Tokens:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._lent: dict[str, StoredToken] = {}
        self._cached = lru_cache(4096)(lambda key, period: store.get(key))

    def create(self, scope: Scope, name: str = "") -> tuple[str, Token]:
        """Returns the secret, which cannot be had again."""
        secret, token = _new(scope, name)
        self._store.put(TOKENS + token.id, token.model_dump_json().encode())
        return secret, token.public()

    def lend(self, scope: Scope, name: str) -> Token:
        """One that lasts as long as this process, and whose secret nobody has. It is for `sign_in`."""
        _, token = _new(scope, name)
        self._lent[token.id] = token
        return token.public()

    def all(self) -> list[Token]:
        stored = (self._store.get(entry.key) for entry in self._store.entries(TOKENS))
        return sorted(
            (Token.model_validate_json(each) for each in stored if each), key=lambda it: it.created_at
        )

    def revoke(self, id: str) -> Token:
        """`id` may also be the token itself."""
        token = self.check(id) or self.with_id(id)
        if token is None:
            raise NotFoundError("No token has that id. `farm token list` shows them.")
        self._store.delete([TOKENS + token.id])
        time.sleep(CACHE_SECONDS)
        return token.public()

    def with_id(self, id: str) -> StoredToken | None:
        if id in self._lent or not re.fullmatch(r"[0-9a-f]{12}", id):
            return self._lent.get(id)
        stored = self._read(TOKENS + id)
        return StoredToken.model_validate_json(stored) if stored else None

    def check(self, secret: str) -> StoredToken | None:
        if not re.fullmatch(r"farm_[0-9a-f]{64}", secret):
            return None
        digest = token_digest(secret)
        token = self.with_id(token_id(digest))
        return token if token and hmac.compare_digest(token.digest, digest) else None

    def sign_in(self, token: Token) -> str:
        """A cookie's value. It is no token, since a cookie also goes to every other port of the host."""
        cookie = secrets.token_hex(32)
        record = _SignIn(token=token.id, expires=time.time() + SIGN_IN_SECONDS)
        self._store.put(SIGN_INS + token_digest(cookie), record.model_dump_json().encode())
        return cookie

    def signed_in(self, cookie: str) -> StoredToken | None:
        stored = self._read(SIGN_INS + token_digest(cookie))
        record = _SignIn.model_validate_json(stored) if stored else None
        return self.with_id(record.token) if record and time.time() < record.expires else None

    def sign_out(self, cookie: str) -> None:
        self._store.delete([SIGN_INS + token_digest(cookie)])

    def drop_old_sign_ins(self) -> None:
        oldest = time.time() - SIGN_IN_SECONDS
        self._store.delete([entry.key for entry in self._store.entries(SIGN_INS) if entry.modified < oldest])

    def _read(self, key: str) -> bytes | None:
        return self._cached(key, time.monotonic() // CACHE_SECONDS)


def _new(scope: Scope, name: str) -> tuple[str, StoredToken]:
    secret = f"farm_{secrets.token_hex(32)}"
    digest = token_digest(secret)
    return secret, StoredToken(
        id=token_id(digest), name=name, scope=scope, created_at=datetime.now(UTC), digest=digest
    )
