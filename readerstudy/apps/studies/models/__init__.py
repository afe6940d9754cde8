from readerstudy.apps.studies.models.protocol import Aid, Amendment, DetectionMap, Protocol
from readerstudy.apps.studies.models.study import Arm, Assignment, ModelReader, Study, StudyCase, StudyReader

__all__ = [
    "Aid",
    "Amendment",
    "Arm",
    "Assignment",
    "DetectionMap",
    "ModelReader",
    "Protocol",
    "Study",
    "StudyCase",
    "StudyReader",
]
