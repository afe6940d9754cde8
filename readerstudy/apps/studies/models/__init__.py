from readerstudy.apps.studies.models.protocol import Aid, Amendment, Protocol
from readerstudy.apps.studies.models.study import Arm, Assignment, ModelReader, Study, StudyCase, StudyReader

__all__ = [
    "Aid",
    "Amendment",
    "Arm",
    "Assignment",
    "ModelReader",
    "Protocol",
    "Study",
    "StudyCase",
    "StudyReader",
]
