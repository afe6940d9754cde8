"""A study's protocol in words, for its page, its amendments and its report."""

from collections.abc import Iterator

from readerstudy.apps.studies.models import Arm, Protocol, Study
from readerstudy.apps.truth.models import Basis
from readerstudy.stats.panels import ALL_READERS

METHODS = {
    "bootstrap": "Bootstrap over readers and patients",
    "or": "Obuchowski-Rockette, with the jackknife",
    "ustat": "U-statistic",
    "ustat-mle": "U-statistic, with the maximum-likelihood variance",
}
_DESIGNS = {
    Protocol.Design.SINGLE: "Single arm",
    Protocol.Design.SEQUENTIAL: "Sequential: each patient is read in the first arm, then in the second",
    Protocol.Design.CROSSOVER: "Crossover: each patient is read in both arms, in counterbalanced order",
}

Item = tuple[str, str]


def described(study: Study) -> list[Item]:
    """Labels and texts. It names no person and no patient, and gives no case's truth."""
    protocol = Protocol.objects.select_related("aid_model").get(study=study)
    return [*_design(study, protocol), *_aid(study, protocol), *_truth(study, protocol), *_analysis(protocol)]


def side_text(who: str, modality: str) -> str:
    return f"{who or ALL_READERS} ({modality})"


def counted(number: float, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _design(study: Study, protocol: Protocol) -> Iterator[Item]:
    yield "Task", study.get_task_display()
    yield "Design", _DESIGNS[Protocol.Design(protocol.design)]
    yield "Arms", "; ".join(map(_arm_text, study.arms.all()))
    split = f"Split-plot, in {protocol.blocks} blocks of readers and patients, balanced by truth and zone"
    yield "Allocation", f"{split if protocol.blocks > 1 else 'Fully crossed'}, from seed {study.seed}"
    patients = study.patient_count()
    yield "Cases", f"{counted(study.cases.count(), 'case')} of {counted(patients, 'patient')}"
    readers = [
        f"{reader.label} ({reader.group}{', withdrawn' * bool(reader.withdrawn_at)})"
        for reader in study.readers.all()
    ]
    yield "Readers", ", ".join(readers) or "None"
    if models := list(study.model_readers.all()):
        yield "Models", ", ".join(model.name for model in models)
    if any(model != protocol.aid_model for model in models):
        yield (
            "Bins of unseen models",
            "By ordinal regression on the readers' modal category, with each patient left out",
        )
    shown = "a model's aid" + " or a given finding" * (study.task == Study.Task.DETECT)
    where = "in another session or study" if protocol.has_washout else f"with {shown} in another study"
    yield "Washout", f"{counted(protocol.washout_days, 'day')} since the reader last saw the patient {where}"
    if protocol.repeated_patients:
        each = " of each block" * (protocol.blocks > 1)
        yield "Repeats", f"{counted(protocol.repeated_patients, 'patient')}{each}, in a last session"
    if training := study.training_cases().count():
        yield "Training", f"{counted(training, 'case')} with feedback, of patients outside the study"
    if protocol.days_per_session:
        yield "Time allowed", f"{counted(protocol.days_per_session, 'day')} a session"


def _arm_text(arm: Arm) -> str:
    return f"{arm.name} ({arm.sequences})" if arm.sequences not in ("", arm.name) else arm.name


def _aid(study: Study, protocol: Protocol) -> Iterator[Item]:
    if not study.is_aided:
        return
    if study.task == Study.Task.DETECT:
        source = (
            f"The map from {protocol.detector.name} (model {protocol.detector_id})"
            if protocol.detector
            else "An uploaded detection map"
        )
        yield "Aid", f"{source}, and the category of the exam's highest score"
    else:
        shown = "The category and saliency" if protocol.shows_saliency else "The category"
        yield "Aid", f"{shown} from {protocol.aid_model.name}" if protocol.aid_model else "Not chosen"
    rules = [
        ", ".join(f"{point:.6g}" for point in points) + (f" for the {head} head" if head else "")
        for head, points in sorted(protocol.cut_points.items())
    ]
    fixed = f"Categories from 2 up start at {'; '.join(rules)}. {protocol.cut_points_source}"
    yield "Aid's categories", fixed if rules else "Not fixed"


def _truth(study: Study, protocol: Protocol) -> Iterator[Item]:
    yield "Significant cancer", f"Grade group {study.significant_grade_group} or more"
    bases = [basis.label.lower() for basis in Basis if basis in protocol.truth_bases]
    yield "Truth that counts", ", ".join(bases).capitalize() or "Any"
    if amended := [case.label for case in study.cases.filter(is_truth_reversed=True)]:
        yield "Truth reversed", ", ".join(amended)
    if study.task == Study.Task.DETECT:
        rule = protocol.get_match_rule_display()
        yield "A mark hits a lesion", rule.replace("the distance", f"{protocol.match_distance_mm:g} mm")


def _analysis(protocol: Protocol) -> Iterator[Item]:
    if sides := protocol.primary_sides():
        yield "Primary comparison", f"AUC of {' minus '.join(side_text(*side) for side in sides)}"
        if protocol.margin:
            yield "Hypothesis", f"Non-inferiority, with a margin of {protocol.margin:g}"
        else:
            yield "Hypothesis", "A difference" if protocol.alternative == "two-sided" else "Superiority"
    else:
        yield "Primary comparison", "None was chosen"
    yield "Method", METHODS[protocol.method]
    yield "Seed of the analysis", str(protocol.seed)
    yield "Thresholds", ", ".join(f"{one:g}" for one in protocol.thresholds) or "The scale's usual ones"
    if protocol.power_statement:
        yield "Power", protocol.power_statement
