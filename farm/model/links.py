"""Links to the server's pages and files.

A signed link is signed with a token's digest, which its holder and the server both know. So a client
makes links without asking, no link gives the token away, and revoking a token ends its links.
"""

import hashlib
import hmac
from urllib.parse import quote


def token_digest(token: str) -> str:
    """A token is 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(token.encode()).hexdigest()


def token_id(digest: str) -> str:
    return digest[:12]


def review_path(batch: str) -> str:
    return f"/batches/{batch}"


def file_path(key: str) -> str:
    return f"/v1/files/{quote(key)}"


def signature(digest: str, key: str, expires: int) -> str:
    return hmac.new(digest.encode(), f"{expires} {key}".encode(), "sha256").hexdigest()


def signed_query(digest: str, key: str, expires: int) -> str:
    return f"by={token_id(digest)}&expires={expires}&signature={signature(digest, key, expires)}"
