"""How a frame was acquired, wherever its vendor writes that."""

import re
import struct
from dataclasses import dataclass, field, replace
from math import isclose

from readerstudy.imaging.dicom.header import Header, as_numbers

_GE_OFFSET = 10**9
_MAX_B_VALUE = 20_000
_ECHO_TOLERANCE = 0.02


@dataclass(frozen=True)
class Acquisition:
    """Frames of one series that are equal in this belong to one volume, or to repeats of it."""

    image_type: frozenset[str]
    is_spin_echo: bool
    is_gradient_echo: bool
    is_diffusion: bool
    # These two vary from slice to slice on some scanners.
    repetition_ms: float | None = field(compare=False)
    flip_degrees: float | None = field(compare=False)
    echo_ms: float | None
    b_value: float | None

    @classmethod
    def of(cls, header: Header) -> "Acquisition":
        image_type = frozenset(header.words("FrameType") or header.words("ImageType"))
        image_type |= set(header.words("ComplexImageComponent"))
        sequence = {*header.words("ScanningSequence"), *header.words("EchoPulseSequence")}
        is_echo_planar = "EP" in sequence or header.text("EchoPlanarPulseSequence") == "YES"
        b_value = _b_value(header, is_echo_planar)
        # Philips writes b = 0 on every series, so that alone proves nothing.
        is_diffusion = bool(b_value or is_echo_planar or image_type & {"DIFFUSION", "ADC"})
        return cls(
            image_type=image_type,
            is_spin_echo=bool(sequence & {"SE", "SPIN"}),
            is_gradient_echo=bool(sequence & {"GR", "GRADIENT"}),
            is_diffusion=is_diffusion,
            repetition_ms=header.number("RepetitionTime"),
            echo_ms=header.number("EffectiveEchoTime", "EchoTime"),
            flip_degrees=header.number("FlipAngle"),
            b_value=b_value,
        )

    def is_like(self, other: "Acquisition") -> bool:
        """Some scanners give the slices of one volume slightly different echo times."""
        if self.echo_ms == other.echo_ms:
            return self == other
        is_same_echo = isclose(self.echo_ms or 0, other.echo_ms or 0, rel_tol=_ECHO_TOLERANCE)
        return is_same_echo and replace(self, echo_ms=other.echo_ms) == other


def _b_value(header: Header, is_echo_planar: bool) -> float | None:
    found = (
        header.numbers("DiffusionBValue")
        or _private_text(header, 0x0019, "SIEMENS MR HEADER", 0x0C)
        or _philips(header)
        # GE uses this attribute for other things in other sequences.
        or (_ge(header) if is_echo_planar else ())
        or _siemens_sequence_name(header)
    )
    return round(found[0], 1) if found and 0 <= found[0] <= _MAX_B_VALUE else None


def _private_text(header: Header, group: int, creator: str, offset: int) -> tuple[float, ...]:
    values = header.private(group, creator, offset)
    # Archives that do not know a private attribute pass it on as bytes.
    if values and isinstance(values[0], bytes):
        return as_numbers(values[0].rstrip(b"\0").split(b"\\"))
    return as_numbers(values)


def _ge(header: Header) -> tuple[float, ...]:
    return tuple(value % _GE_OFFSET for value in _private_text(header, 0x0043, "GEMS_PARM_01", 0x39))


def _philips(header: Header) -> tuple[float, ...]:
    values = header.private(0x2001, "Philips Imaging DD 001", 0x03)
    if values and isinstance(values[0], bytes) and len(values[0]) == 4:
        values = struct.unpack("<f", values[0])
    return as_numbers(values)


def _siemens_sequence_name(header: Header) -> tuple[float, ...]:
    """Such as `*ep_b800t`. It outlives the private attribute in files that were anonymised before."""
    match = re.fullmatch(r"\*?ep_b(\d+)(t|#\d+)?", header.text("SequenceName"))
    return (float(match[1]),) if match else ()
