"""Exams with an identifier wherever one could hide, and the search for what is left of them."""

import json
import re
import zlib

from pydicom import Dataset
from pydicom.datadict import DicomDictionary, dictionary_VR

from tests.support import exams

NUMBER = "PLANTED0042"
UID_ROOT = "1.2.826.7654321"
BY_VR = {
    **dict.fromkeys(["AE", "CS", "LO", "LT", "PN", "SH", "ST", "UC", "UR", "UT"], "PLANTED"),
    **dict.fromkeys(["OB", "OW", "UN"], b"PLANTED "),
    **dict.fromkeys(["DS", "IS", "UL", "FD"], 76543210),
    "UI": UID_ROOT,
    "DA": "20190217",
    "DT": "20190217111213",
    "TM": "111213.987654",
    "AS": "097Y",
    "US": 54321,
}
TRACES = re.compile(rb"(?i)planted|p\0l\0a\0n\0t\0e\0d|7654321|2019-?02-?17|11:?12:?13\.987654|097Y")


def attributes(real_data):
    """Every attribute of PS3.15 Table E.1-1, and every other one that takes free text."""
    table = json.loads((real_data / "standards/confidentiality_profile_attributes.json").read_text())
    listed = {
        int(row["id"].lower().replace("x", "0"), 16)
        for row in table
        if re.fullmatch("[0-9a-fx]{8}", row["id"], re.I)
    }
    free_text = {
        tag for tag, entry in DicomDictionary.items() if entry[0] in ("LO", "LT", "PN", "SH", "ST", "UT")
    }
    assert len(listed) > 600
    return {tag: vr_of(tag) for tag in listed | free_text if tag >> 16 > 4 and tag & 0xFFFF}


def vr_of(tag):
    try:
        return dictionary_VR(tag)[:2]
    except KeyError:
        return "LO"


def planted_exam(planted, patient=NUMBER):
    nested = Dataset()
    nested.PatientName, nested.ReferencedSOPInstanceUID = "PLANTED^NESTED", UID_ROOT
    deeper = Dataset()
    deeper.ContentSequence = [nested]
    images = exams.exam(patient)
    for index, image in enumerate(images):
        for tag, vr in planted.items():
            image.add_new(tag, vr, [deeper] if vr == "SQ" else BY_VR[vr])
        image.PatientID = patient
        image.SeriesInstanceUID = f"{UID_ROOT}.{image.SeriesNumber}"
        image.SOPInstanceUID = f"{UID_ROOT}.9.{index}"
        image.ImageType = [*image.ImageType, "PLANTED"]
        image.ScanningSequence = [image.ScanningSequence, "PLANTED"]
        image.private_block(0x0019, "SIEMENS MR HEADER", create=True).add_new(0x0C, "OB", b"PLANTED ")
        image.private_block(0x0033, "PLANTED CREATOR", create=True).add_new(0x01, "SQ", [nested])
        image.file_meta.SourceApplicationEntityTitle = image.file_meta.ImplementationVersionName = "PLANTED"
        image.preamble = b"PLANTED".ljust(128)
    return images


def traces_in(*places):
    """The names of the files that hold any, in their content or their path."""
    found = []
    for path in (path for place in places for path in [place, *place.rglob("*")]):
        content = rest = path.read_bytes() if path.is_file() else b""
        while rest and "volumes" in path.parts:
            inflater = zlib.decompressobj()
            content += inflater.decompress(rest)
            rest = inflater.unused_data
        if match := TRACES.search(path.name.encode() + content):
            found.append(f"{path}: {match[0]}")
    return found
