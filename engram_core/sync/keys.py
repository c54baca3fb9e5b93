"""A target's key: how it is written down, and encrypting with it."""

import base64
import re
import secrets
from dataclasses import dataclass
from hashlib import blake2b
from typing import NamedTuple

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

from engram_core.errors import Invalid

_PERSONAL_PREFIX = "engram-key-"
_TEAM_PREFIX = "engram-team-"
_ANY_PREFIX = re.compile(f"{_PERSONAL_PREFIX}|{_TEAM_PREFIX}")

_SECRET_BYTES = 32
_CHECK_BYTES = 3
_ID_BYTES = 8
_CIPHER_KEY_BYTES = 32
_NONCE_BYTES = 12
_LETTERS = 56  # the secret and the check, in base32


class _TypedKey(NamedTuple):
    prefix: str  # empty if it was left out
    letters: str


def _split(typed: str) -> _TypedKey:
    """Finds a key in any case, and with whatever a chat or an editor has put around or into it."""
    text = "".join(typed.lower().split())
    prefix = ""
    found = _ANY_PREFIX.search(text)
    if found:
        prefix = found[0]
        text = text[found.end() :]
    letters = re.sub(r"[\W_]", "", text)
    return _TypedKey(prefix, letters[:_LETTERS])


def is_whole(typed: str) -> bool:
    """Whether it has a prefix and as many letters as a key. It may still be no key."""
    prefix, letters = _split(typed)
    return bool(prefix) and len(letters) == _LETTERS


@dataclass(frozen=True)
class Key:
    secret: bytes
    is_team: bool

    @classmethod
    def new(cls, is_team: bool) -> "Key":
        return cls(secrets.token_bytes(_SECRET_BYTES), is_team)

    @classmethod
    def parse(cls, typed: str, is_team: bool) -> "Key":
        """Raises Invalid unless the text holds a whole key of the wanted sort."""
        prefix, letters = _split(typed)
        if is_team and prefix == _PERSONAL_PREFIX:
            raise Invalid("that is your devices' key", "give the team's")
        if not is_team and prefix == _TEAM_PREFIX:
            raise Invalid("that is a team's key", "use `engram team init`")
        try:
            decoded = base64.b32decode(letters, casefold=True)
        except ValueError:
            decoded = b""
        key = cls(decoded[:_SECRET_BYTES], is_team)
        if decoded[_SECRET_BYTES:] != key._check():
            raise Invalid("that is not a whole Engram key", "copy it again from a device that has it")
        return key

    @property
    def text(self) -> str:
        letters = base64.b32encode(self.secret + self._check()).decode().lower()
        return self._prefix() + letters

    @property
    def id(self) -> str:
        """The name of the key's folder in a target, by which a wrong key is noticed."""
        return self._derive(b"id", _ID_BYTES).hex()

    def seal(self, plain: bytes, bound_to: bytes) -> bytes:
        """Encrypts `plain` so that it can be unsealed only together with the same `bound_to`."""
        nonce = secrets.token_bytes(_NONCE_BYTES)
        return nonce + self._cipher().encrypt(nonce, plain, bound_to)

    def unseal(self, sealed: bytes, bound_to: bytes) -> bytes | None:
        """Returns None unless it is whole, and was sealed with this key and this `bound_to`."""
        nonce = sealed[:_NONCE_BYTES]
        try:
            return self._cipher().decrypt(nonce, sealed[_NONCE_BYTES:], bound_to)
        except (InvalidTag, ValueError):
            return None

    def _prefix(self) -> str:
        return _TEAM_PREFIX if self.is_team else _PERSONAL_PREFIX

    def _check(self) -> bytes:
        return self._derive(b"check", _CHECK_BYTES)

    def _cipher(self) -> ChaCha20Poly1305:
        return ChaCha20Poly1305(self._derive(b"cipher", _CIPHER_KEY_BYTES))

    def _derive(self, purpose: bytes, size: int) -> bytes:
        return blake2b(purpose, key=self.secret, digest_size=size, person=self._prefix().encode()).digest()
