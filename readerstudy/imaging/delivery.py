"""All the files of one import, sorted by patient and then read a patient at a time, so memory stays flat."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from readerstudy.imaging import adc, image_names, limits
from readerstudy.imaging.dicom import files as dicom
from readerstudy.imaging.dicom.exams import read_exams
from readerstudy.imaging.dicom.header import Conversions
from readerstudy.imaging.incoming import IncomingExam, IncomingMask, IncomingSeries, fingerprint
from readerstudy.imaging.preference import mark_preferred
from readerstudy.imaging.problems import Level, Problem, Unusable
from readerstudy.imaging.pseudonyms import Pseudonymiser
from readerstudy.imaging.roles import MaskKind, Role
from readerstudy.imaging.sources import Files, Member, Source

Progress = Callable[[float, str], None]

# The patient's number nearly always lies this early in a file.
_START_BYTES = 4096
_SORTING_SHARE = 0.2


class Delivery:
    def __init__(self, sources: Sequence[Source], files: Files, pseudonymiser: Pseudonymiser) -> None:
        self._sources = sources
        self._files = files
        self._pseudonymiser = pseudonymiser
        self._dicom: dict[str, list[Member]] = defaultdict(list)
        self._volumes: dict[str, list[Member]] = defaultdict(list)
        self._data_files: dict[str, Member] = {}
        self._strays: Counter[int] = Counter()
        self._faults: Counter[tuple[int, str]] = Counter()
        self._useful_sources: set[int] = set()

    def exams(self, progress: Progress) -> Iterator[IncomingExam]:
        self._sort_all(progress)
        patients = dict.fromkeys([*self._dicom, *self._volumes])
        for done, number_key in enumerate(patients):
            share = _SORTING_SHARE + (1 - _SORTING_SHARE) * done / len(patients)
            progress(share, f"De-identifying patient {done + 1} of {len(patients)}")
            for exam in self._patient_exams(number_key):
                _harmonise(exam)
                yield exam

    def problems(self) -> Iterator[Problem]:
        """With files that belong to no exam. Complete once `exams` is exhausted."""
        for (source, fault), count in self._faults.items():
            files = "A file" if count == 1 else f"Each of {count:,} files"
            yield Problem(Level.ERROR, f"{files} was not imported: it {fault}.", source=source)
        faulty = {source for source, _ in self._faults}
        for source in sorted({source.number for source in self._sources}):
            count = self._strays[source]
            if source not in self._useful_sources | faulty:
                cause = (
                    "It is not DICOM, NIfTI, MHA or MHD, and holds no such file" if count else "It is empty"
                )
                yield Problem(Level.ERROR, f"{cause}. Export the exam from the PACS as DICOM.", source=source)
            elif count:
                files = "1 file that is" if count == 1 else f"{count:,} files that are"
                yield Problem(Level.WARNING, f"Left out {files} not DICOM.", source=source)

    def _sort_all(self, progress: Progress) -> None:
        members = list(self._files.members(self._sources))
        for done, member in enumerate(members):
            progress(_SORTING_SHARE * done / len(members), f"Sorting {len(members):,} files by patient")
            try:
                self._sort(member)
            except Unusable as fault:
                self._faults[member.source, str(fault)] += 1

    def _sort(self, member: Member) -> None:
        name = member.name.lower()
        start = self._files.read(member, _START_BYTES)
        if dicom.is_dicom(start):
            number = dicom.hospital_number(start) or dicom.hospital_number(self._files.read(member))
            if not number:
                raise Unusable("is truncated or malformed" if number is None else "has no Patient ID")
            # The name would be most of what is held for each file until its patient's turn.
            self._dicom[self._pseudonymiser.number_key(number)].append(replace(member, name=""))
        elif name.endswith(image_names.SUFFIXES):
            number = image_names.parse_name(name).hospital_number
            self._volumes[self._pseudonymiser.number_key(number)].append(member)
        elif name.endswith(image_names.DATA_SUFFIXES):
            self._data_files[name] = member
        elif name.endswith(".zip"):
            raise Unusable("is a zip archive that is damaged, incomplete or nested too deeply")
        else:
            self._strays[member.source] += 1
            return
        self._useful_sources.add(member.source)

    def _patient_exams(self, number_key: str) -> Iterator[IncomingExam]:
        members, volumes = self._dicom.pop(number_key, []), self._volumes.pop(number_key, [])
        if sum(member.size for member in members + volumes) > limits.MAX_PATIENT_BYTES:
            fault = f"is of a patient with more than the limit of {limits.MAX_PATIENT_BYTES // limits.GB} GB"
            self._faults.update((member.source, fault) for member in members + volumes)
            return
        yield from self._dicom_exams(number_key, members)
        if volumes:
            yield from self._volume_exams(number_key, volumes)

    def _dicom_exams(self, number_key: str, members: Sequence[Member]) -> Iterator[IncomingExam]:
        conversions: Conversions = {}
        parsed, damage = [], set()
        for member in members:
            try:
                parsed.append((member.source, dicom.parse(self._files.read(member), conversions)))
            except Unusable as fault:
                damage.add(f"One of the patient's files {fault}.")
        if len({file.header.text("IssuerOfPatientID").casefold() for _, file in parsed} - {""}) > 1:
            fault_text = "has a number that two hospitals issued. Import each hospital into its own cohort"
            self._faults.update((member.source, fault_text) for member in members)
        elif parsed:
            for exam in read_exams(parsed, number_key, self._pseudonymiser):
                exam.damage += sorted(damage)
                yield exam
        elif members:
            yield IncomingExam(members[0].source, number_key, None, damage=sorted(damage))

    def _volume_exams(self, number_key: str, members: Sequence[Member]) -> Iterator[IncomingExam]:
        # Imported here because ITK takes as long to load as a small exam does to import.
        from readerstudy.imaging import image_files

        exams: dict[str | None, IncomingExam] = {}
        for member in members:
            name = image_names.parse_name(member.name)
            uid = self._pseudonymiser.uid(name.exam_id) if name.exam_id else None
            exam = exams.setdefault(uid, IncomingExam(member.source, number_key, uid))
            try:
                volume = image_files.read_volume(member, name.content, self._files, self._data_files)
            except Unusable as fault:
                label = f"{name.content} mask" if isinstance(name.content, MaskKind) else name.content.label
                exam.damage.append(f"The {label} file {fault}.")
                continue
            if isinstance(name.content, MaskKind):
                exam.masks.append(IncomingMask(name.content, volume))
            else:
                exam.series.append(
                    IncomingSeries(self._pseudonymiser.uid(fingerprint(volume)), name.content, volume)
                )
        return iter(exams.values())


def _harmonise(exam: IncomingExam) -> None:
    for series in exam.series:
        if series.role is Role.ADC:
            series.volume, factor = adc.in_common_unit(series.volume)
            if factor != 1:
                exam.report(Level.NOTE, f"ADC values were multiplied by {factor:,} to give 1e-6 mm2/s.")
            low, high = adc.PLAUSIBLE_TOP
            if not low <= (top := adc.top_value(series.volume)) <= high:
                message = f"An ADC map reaches about {top:,.0f}, unlikely in 1e-6 mm2/s. Check its unit."
                exam.report(Level.WARNING, message)
    if any(mask.kind is MaskKind.ZONES and mask.volume.voxels.max() > 2 for mask in exam.masks):
        message = "The zones mask has values above 2. Only 1 (peripheral) and 2 (transition) are zones."
        exam.report(Level.WARNING, message)
    mark_preferred(exam.series)
