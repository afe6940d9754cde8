"""Deciding a study's design, and changing its protocol."""

from typing import Any

from readerstudy.apps.accounts.models import User
from readerstudy.apps.audit import trail
from readerstudy.apps.studies.amendments import amending, drafting
from readerstudy.apps.studies.models import Arm, Protocol, Study
from readerstudy.apps.studies.services import UNAIDED
from readerstudy.apps.studies.worklists import request_update

AID, SEQUENCES = "aid", "sequences"
_ARMS: dict[str, list[dict[str, Any]]] = {
    AID: [{"name": UNAIDED}, {"name": "aided", "is_aided": True}],
    SEQUENCES: [
        {"name": sequences.value, "sequences": sequences}
        for sequences in (Arm.Sequences.BIPARAMETRIC, Arm.Sequences.MULTIPARAMETRIC)
    ],
}
NO_CUT_POINTS: dict[str, Any] = {"cut_points": {}, "cut_points_source": "", "cut_points_patient_ids": []}


def set_design(
    study: Study, actor: User, design: str, difference: str = AID, blocks: int = 1, repeated_patients: int = 0
) -> None:
    """difference: what a second arm differs in, AID or SEQUENCES."""
    with drafting(study, "its design"):
        study.arms.all().delete()
        for arm in [{"name": UNAIDED}] if design == Protocol.Design.SINGLE else _ARMS[difference]:
            study.arms.create(**arm)
        write(study, actor, design=design, blocks=blocks, repeated_patients=repeated_patients)
        if not study.is_aided:
            write(study, actor, aid_model_id=None, detector_id=None, **NO_CUT_POINTS)


def set_truth_bases(study: Study, bases: list[str], actor: User) -> None:
    with drafting(study, "the truth that counts"):
        write(study, actor, truth_bases=bases)


def amend(study: Study, actor: User, reason: str = "", **values: Any) -> None:
    """For the times, the analysis and the power, on which no worklist's order rests."""
    with amending(study, actor, reason):
        write(study, actor, **values)
        if values.keys() & {"washout_days", "days_per_session"}:
            request_update(study, actor)


def write(study: Study, actor: User | None, **values: Any) -> None:
    """Its caller holds the study, and has checked that these may change."""
    protocol = study.protocol
    protocol.refresh_from_db()
    new = {name: value for name, value in values.items() if getattr(protocol, name) != value}
    if new:
        trail.record(
            "protocol.set", study, actor, old={name: getattr(protocol, name) for name in new}, new=new
        )
        Protocol.objects.filter(pk=protocol.pk).update(**new)
        protocol.refresh_from_db()
