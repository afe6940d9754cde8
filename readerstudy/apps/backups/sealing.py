"""The pseudonym key under a passphrase: AES-GCM, with a key from scrypt."""

import getpass
import os
import secrets

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from readerstudy.errors import InputError

VARIABLE = "READERSTUDY_BACKUP_PASSPHRASE"
MIN_LENGTH = 12
_SALT_BYTES, _NONCE_BYTES = 16, 12


def given_passphrase(ask: bool) -> str:
    """Never an argument, which other users of the machine could see."""
    return getpass.getpass("Passphrase: ") if ask else os.environ.get(VARIABLE, "")


def sealed(key: str, passphrase: str) -> bytes:
    if len(passphrase) < MIN_LENGTH:
        raise InputError(f"The passphrase needs at least {MIN_LENGTH} characters.")
    salt, nonce = secrets.token_bytes(_SALT_BYTES), secrets.token_bytes(_NONCE_BYTES)
    return salt + nonce + _cipher(passphrase, salt).encrypt(nonce, key.encode(), None)


def unsealed(content: bytes, passphrase: str) -> str:
    salt, rest = content[:_SALT_BYTES], content[_SALT_BYTES:]
    try:
        return _cipher(passphrase, salt).decrypt(rest[:_NONCE_BYTES], rest[_NONCE_BYTES:], None).decode()
    except InvalidTag:
        raise InputError("That is not the backup's passphrase. Nothing was changed.") from None


def _cipher(passphrase: str, salt: bytes) -> AESGCM:
    return AESGCM(Scrypt(salt, length=32, n=2**17, r=8, p=1).derive(passphrase.encode()))
