"""Which of an exam's gradient-echo volumes are the phases of its DCE, and when each was acquired."""

from collections import defaultdict
from collections.abc import Sequence

from readerstudy.imaging.dicom.recognition import stated_role
from readerstudy.imaging.dicom.series import Acquired
from readerstudy.imaging.incoming import IncomingExam
from readerstudy.imaging.problems import Level
from readerstudy.imaging.roles import Role

MIN_PHASES = 3
_SECONDS_A_DAY = 86_400


def join_phases(volumes: Sequence[Acquired], exam: IncomingExam) -> None:
    """Keeps the role for the longest run of like volumes. The rest are references, such as T1 maps."""
    runs: dict[object, list[Acquired]] = defaultdict(list)
    for volume in volumes:
        if volume.series.role is Role.DCE:
            volume.series.role = Role.OTHER
            grid, acquisition = volume.series.volume.grid, volume.acquisition
            in_plane = grid.size[:2], *grid.affine[:3, :2].round(2).flat
            runs[acquisition, acquisition.flip_degrees, in_plane].append(volume)

    def merit(run: list[Acquired]) -> tuple[int, bool]:
        return len(run), bool(run[0].acquisition.image_type & {"W", "WATER"})

    phases = max(runs.values(), key=merit, default=[])
    if not phases or (len(phases) < MIN_PHASES and not stated_role(phases[0].header)):
        return
    if len({phase.series.volume.grid.size for phase in phases}) > 1:
        exam.damage.append("The DCE is missing slices: its phases have different numbers of them.")
        return
    phases.sort(key=lambda phase: phase.series.number or 0)
    times = _times_s(phases)
    if times is None:
        exam.report(
            Level.WARNING, "The DCE does not say when each phase was acquired; it is in stored order."
        )
    for index, phase in enumerate(phases):
        phase.series.role = Role.DCE
        phase.series.time_s = round(times[index] - min(times), 3) if times else None


def _times_s(phases: Sequence[Acquired]) -> list[float] | None:
    moments = [moment for phase in phases if (moment := phase.header.acquired_at())]
    if len(set(moments)) == len(phases):
        # The nearer way round the clock, since a header may give the time without the day.
        half_day = _SECONDS_A_DAY / 2
        return [((moment - moments[0]).total_seconds() + half_day) % _SECONDS_A_DAY for moment in moments]
    # GE gives every phase the same acquisition time.
    triggers_ms = [time for phase in phases if (time := phase.header.number("TriggerTime")) is not None]
    return [time / 1000 for time in triggers_ms] if len(set(triggers_ms)) == len(phases) else None
