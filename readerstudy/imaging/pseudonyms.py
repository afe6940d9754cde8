"""Keyed hashes that stand in for identifiers. Whoever holds the key can test a guess at a number."""

import base64
import hmac
from dataclasses import dataclass, field
from datetime import date, timedelta

MAX_AGE_YEARS = 90


@dataclass(frozen=True)
class Pseudonymiser:
    key: str = field(repr=False)

    def number_key(self, hospital_number: str) -> str:
        """Matches a table's row to images within a cohort. Leading zeros count; letter case does not."""
        return self._digest("number", _plain(hospital_number)).hex()

    def site_key(self, site: str) -> str:
        return self._digest("site", _plain(site)).hex() if site.strip() else ""

    def patient_key(self, site_key: str, number_key: str) -> str:
        return self._digest("patient", site_key, number_key).hex()

    def uid(self, *sources: str) -> str:
        """A valid DICOM UID, under the root that PS3.5 B.2 gives to 128-bit numbers."""
        return f"2.25.{int.from_bytes(self._digest('uid', *sources)[:16])}"

    def shifted(self, day: date, number_key: str) -> date:
        """One to ten years earlier, by the same amount for all of a patient's dates."""
        return day - timedelta(days=365 + int.from_bytes(self._digest("shift", number_key)) % (9 * 365))

    def key_digest(self) -> str:
        return self._digest("key").hex()

    def _digest(self, *parts: str) -> bytes:
        return hmac.digest(self.key.encode(), "\0".join(parts).encode(errors="backslashreplace"), "sha256")


def pseudonym(patient_key: str) -> str:
    return "P-" + base64.b32encode(bytes.fromhex(patient_key)).decode()[:10]


def _plain(text: str) -> str:
    return " ".join(text.split()).casefold()
