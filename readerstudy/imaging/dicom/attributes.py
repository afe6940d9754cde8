"""The allow-list: all that is kept of a header besides geometry. Each value is a number or a known word."""

import re

from readerstudy.imaging.dicom.header import Header
from readerstudy.imaging.incoming import Attributes
from readerstudy.imaging.pseudonyms import MAX_AGE_YEARS

# With the largest value that a scanner could write.
NUMBERS = {
    "MagneticFieldStrength": 12,
    "RepetitionTime": 30_000,
    "EchoTime": 2_000,
    "FlipAngle": 180,
    "SliceThickness": 50,
    "EchoTrainLength": 1_000,
}
WORDS = {
    "ScanningSequence": {"SE", "IR", "GR", "EP", "RM"},
    "MRAcquisitionType": {"2D", "3D"},
}
MANUFACTURERS = {"SIEMENS", "GE", "PHILIPS", "TOSHIBA", "CANON", "HITACHI", "FUJIFILM", "UIH"}


def allowed_attributes(header: Header) -> Attributes:
    kept: Attributes = {}
    for keyword, largest in NUMBERS.items():
        if (number := header.number(keyword)) is not None and 0 <= number <= largest:
            kept[keyword] = round(number, 3)
    for keyword, known in WORDS.items():
        if words := [word for word in header.words(keyword) if word in known]:
            kept[keyword] = words
    if makers := MANUFACTURERS.intersection(re.findall("[A-Z]+", header.text("Manufacturer").upper())[:1]):
        kept["Manufacturer"] = makers.pop()
    return kept


def series_number(header: Header) -> int | None:
    number = header.number("SeriesNumber")
    return int(number) if number is not None and 0 <= number < 100_000 else None


def age_years(header: Header) -> int | None:
    born, examined = header.day("PatientBirthDate"), header.day("StudyDate")
    if stated := re.fullmatch(r"(\d{1,3})Y", header.text("PatientAge"), re.ASCII):
        age = int(stated[1])
    elif born and examined:
        age = examined.year - born.year - ((examined.month, examined.day) < (born.month, born.day))
    else:
        return None
    return min(age, MAX_AGE_YEARS) if age > 0 else None
