"""One patient's DICOM files, as de-identified exams."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from readerstudy.imaging.dicom import recognition
from readerstudy.imaging.dicom.acquisition import Acquisition
from readerstudy.imaging.dicom.attributes import age_years, series_number
from readerstudy.imaging.dicom.dynamics import join_phases
from readerstudy.imaging.dicom.files import DicomFile
from readerstudy.imaging.dicom.segmentation import read_segmentation
from readerstudy.imaging.dicom.series import Acquired, read_volumes
from readerstudy.imaging.incoming import IncomingExam
from readerstudy.imaging.problems import Level, Unusable
from readerstudy.imaging.pseudonyms import Pseudonymiser
from readerstudy.imaging.roles import Role


def read_exams(
    files: Sequence[tuple[int, DicomFile]], number_key: str, pseudonymiser: Pseudonymiser
) -> Iterator[IncomingExam]:
    """files: each with the number of the source that it came in."""
    studies: dict[str, list[tuple[int, DicomFile]]] = defaultdict(list)
    for source, file in files:
        studies[file.header.text("StudyInstanceUID")].append((source, file))
    births = {study[0][1].header.day("PatientBirthDate") for study in studies.values()} - {None}
    for study_uid, study in studies.items():
        exam = IncomingExam(study[0][0], number_key, pseudonymiser.uid(study_uid))
        if len(births) > 1:
            exam.report(
                Level.WARNING,
                "Exams with this Patient ID have different birth dates, and were taken as one patient's. "
                "If they are not, erase the patient and export each under an ID of their own.",
            )
        _read_study([file for _, file in study], exam, pseudonymiser)
        yield exam


def _read_study(files: Sequence[DicomFile], exam: IncomingExam, pseudonymiser: Pseudonymiser) -> None:
    # By instance, because exports overlap and the same image may come twice.
    series: dict[str, dict[object, DicomFile]] = defaultdict(dict)
    for file in files:
        series[file.header.text("SeriesInstanceUID")][file.header.text("SOPInstanceUID") or id(file)] = file
    in_order = sorted(
        ([*one.values()] for one in series.values()), key=lambda one: series_number(one[0].header) or 0
    )
    volumes = [volume for one in in_order for volume in _read_series(one, exam, pseudonymiser)]
    join_phases(volumes, exam)
    exam.series = [volume.series for volume in volumes]

    header = volumes[0].header if volumes else files[0].header
    exam.site_key = pseudonymiser.site_key(header.text("IssuerOfPatientID") or header.text("InstitutionName"))
    day = header.day("StudyDate", "SeriesDate", "AcquisitionDate")
    exam.shifted_date = pseudonymiser.shifted(day, exam.number_key) if day else None
    exam.age_years = age_years(header)
    exam.is_simulated = header.text("QualityControlSubject") == "YES"
    spaces = {v.header.text("FrameOfReferenceUID") for v in volumes if v.series.role is not Role.OTHER}
    if len(spaces - {""}) > 1:
        message = "Its series have different frames of reference, so they may not line up. Check the images."
        exam.report(Level.WARNING, message)


def _read_series(files: list[DicomFile], exam: IncomingExam, pseudonymiser: Pseudonymiser) -> list[Acquired]:
    header = files[0].header
    acquisition = Acquisition.of(header)
    number = series_number(header)
    name = "An unnumbered series" if number is None else f"Series {number}"
    reason = next(filter(None, (recognition.reason_to_drop(file.header) for file in files)), None)
    if reason or recognition.is_localizer(header, acquisition):
        exam.report(Level.NOTE, f"{name} was left out: it {reason or 'is a localizer'}.")
        return []
    is_mask = recognition.is_segmentation(header)
    role = recognition.recognise(header, acquisition)
    try:
        if is_mask:
            for file in files:
                read_segmentation(file, exam)
            return []
        volumes = read_volumes(files, pseudonymiser)
    except Unusable as fault:
        if is_mask:
            exam.report(Level.ERROR, f"{name}, a segmentation, was not imported: it {fault}.")
        elif role is Role.OTHER or recognition.was_never_a_volume(
            [frame for file in files for frame in file.headers], role
        ):
            exam.report(Level.NOTE, f"{name} was left out: it {fault}.")
        else:
            exam.damage.append(f"{name} ({role.label}) {fault}.")
        return []
    if not recognition.stated_role(header) and (doubt := _doubt_about_dwi(volumes)):
        exam.report(Level.WARNING, f"{name} {doubt}.")
    return volumes


def _doubt_about_dwi(volumes: Sequence[Acquired]) -> str | None:
    weighted = [volume for volume in volumes if volume.series.role is Role.DWI]
    b_values = [volume.series.b_value for volume in weighted if volume.series.b_value != 0]
    if any(recognition.may_be_adc(volume.header, volume.acquisition) for volume in weighted):
        return "could be DWI or an ADC map. It was taken as DWI: check its role"
    if None in b_values:
        return "is DWI that gives no b-value. Check that the DWI in use is the high b-value"
    if len(set(b_values)) < len(b_values):
        return "has several volumes of one b-value, perhaps single directions. Check the DWI in use"
    return None
