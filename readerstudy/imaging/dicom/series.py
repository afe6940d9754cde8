"""The volumes in one DICOM series: one for each b-value, phase or kind of image."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from readerstudy.imaging.dicom import recognition
from readerstudy.imaging.dicom.acquisition import Acquisition
from readerstudy.imaging.dicom.attributes import allowed_attributes, series_number
from readerstudy.imaging.dicom.files import DicomFile, Frame
from readerstudy.imaging.dicom.header import Header
from readerstudy.imaging.dicom.stacking import split_repeats, stack
from readerstudy.imaging.incoming import IncomingSeries
from readerstudy.imaging.problems import Unusable
from readerstudy.imaging.pseudonyms import Pseudonymiser
from readerstudy.imaging.roles import Role


@dataclass(frozen=True)
class Acquired:
    """A volume, with what is still needed of its source to find the DCE among an exam's series."""

    series: IncomingSeries
    acquisition: Acquisition
    header: Header


def read_volumes(files: Sequence[DicomFile], pseudonymiser: Pseudonymiser) -> list[Acquired]:
    by_acquisition: dict[Acquisition, list[Frame]] = defaultdict(list)
    for file in files:
        for frame in file.frames():
            own = Acquisition.of(frame.header)
            by_acquisition[next(filter(own.is_like, by_acquisition), own)].append(frame)

    has_diffusion = any(acquisition.b_value for acquisition in by_acquisition)
    volumes = []
    for acquisition, frames in by_acquisition.items():
        role = recognition.recognise(frames[0].header, acquisition)
        if has_diffusion and acquisition.b_value == 0 and role is not Role.ADC:
            role = Role.DWI
        for repeat, slices in enumerate(split_repeats(frames)):
            header = slices[0].header
            part = f"{sorted(acquisition.image_type)} {acquisition.b_value} {acquisition.echo_ms} {repeat}"
            series = IncomingSeries(
                uid=pseudonymiser.uid(header.text("SeriesInstanceUID"), part),
                role=role,
                volume=stack(slices),
                number=series_number(header),
                b_value=acquisition.b_value if role is Role.DWI else None,
                attributes=allowed_attributes(header),
                is_preferred=recognition.is_stated_preferred(header),
            )
            volumes.append(Acquired(series, acquisition, header))

    # A lost first or last slice leaves no gap, but it does leave one b-value shorter than the rest.
    if len({volume.series.volume.grid.size for volume in volumes if volume.series.role is Role.DWI}) > 1:
        raise Unusable("is missing slices: its b-values have different numbers of them")
    return volumes
