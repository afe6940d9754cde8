import base64
import time

from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP


def code_for(key, steps_ahead=0):
    """As a phone makes it, by another implementation of RFC 6238 than the product's."""
    return TOTP(base64.b32decode(key), 6, SHA1(), 30).generate(time.time() + 30 * steps_ahead).decode()
