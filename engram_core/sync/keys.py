"""A target's key: how it is written down, and sealing with it."""

import base64
import re
import secrets
from dataclasses import dataclass
from hashlib import blake2b

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

from engram_core.errors import EngramError

_PREFIXES = {False: "engram-key-", True: "engram-team-"}
_NONCE = 12
_LETTERS = 56


def _parts(typed: str) -> tuple[str, str]:
    """Its prefix, if it has one, and the letters after that."""
    *_, prefix, rest = (
        "",
        *re.split(f"({'|'.join(_PREFIXES.values())})", "".join(typed.lower().split()), maxsplit=1),
    )
    return prefix, re.sub(r"[\W_]", "", rest)[:_LETTERS]


def is_whole(typed: str) -> bool:
    """Has a prefix and as many letters as a key, whether or not it is one."""
    prefix, letters = _parts(typed)
    return bool(prefix) and len(letters) == _LETTERS


@dataclass(frozen=True)
class Key:
    secret: bytes
    is_team: bool

    @classmethod
    def new(cls, is_team: bool) -> "Key":
        return cls(secrets.token_bytes(32), is_team)

    @classmethod
    def parse(cls, typed: str, is_team: bool) -> "Key":
        """In any case, and with whatever a chat or an editor has put around or into it."""
        prefix, letters = _parts(typed)
        if prefix == _PREFIXES[not is_team]:
            wanted = (
                "your devices' key; give the team's" if is_team else "a team's key; use `engram team init`"
            )
            raise EngramError(f"that is {wanted}")
        try:
            raw = base64.b32decode(letters, casefold=True)
        except ValueError:
            raw = b""
        if len(raw) != 35 or (key := cls(raw[:32], is_team))._derive(b"check", 3) != raw[32:]:
            raise EngramError("that is not a whole Engram key; copy it again from a device that has it")
        return key

    @property
    def text(self) -> str:
        return (
            _PREFIXES[self.is_team]
            + base64.b32encode(self.secret + self._derive(b"check", 3)).decode().lower()
        )

    @property
    def id(self) -> str:
        """It names the target's folder, by which a wrong key is known."""
        return self._derive(b"id", 8).hex()

    def seal(self, plain: bytes, bound_to: bytes) -> bytes:
        nonce = secrets.token_bytes(_NONCE)
        return nonce + ChaCha20Poly1305(self._derive(b"cipher", 32)).encrypt(nonce, plain, bound_to)

    def unseal(self, sealed: bytes, bound_to: bytes) -> bytes | None:
        """None unless it is whole, and was sealed with this key and for that."""
        try:
            return ChaCha20Poly1305(self._derive(b"cipher", 32)).decrypt(
                sealed[:_NONCE], sealed[_NONCE:], bound_to
            )
        except (InvalidTag, ValueError):
            return None

    def _derive(self, purpose: bytes, size: int) -> bytes:
        return blake2b(
            purpose, key=self.secret, digest_size=size, person=_PREFIXES[self.is_team].encode()
        ).digest()
