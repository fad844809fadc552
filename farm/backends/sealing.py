"""Encryption of what a job types or carries."""

import os
import zlib

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from farm.errors import FarmError

_VERSION = b"\x01"
_NONCE_BYTES = 12


def new_key() -> bytes:
    return AESGCM.generate_key(256)


def seal(key: bytes, place: str, content: bytes) -> bytes:
    """`place` is authenticated too, so a sealed object cannot stand in for another."""
    nonce = os.urandom(_NONCE_BYTES)
    return _VERSION + nonce + AESGCM(key).encrypt(nonce, zlib.compress(content, 1), _VERSION + place.encode())


def unseal(key: bytes, place: str, sealed: bytes) -> bytes:
    version, nonce, body = sealed[:1], sealed[1 : 1 + _NONCE_BYTES], sealed[1 + _NONCE_BYTES :]
    try:
        return zlib.decompress(AESGCM(key).decrypt(nonce, body, version + place.encode()))
    except (InvalidTag, ValueError):
        raise FarmError(f"{place} in the store is damaged, or was sealed with another key.") from None
