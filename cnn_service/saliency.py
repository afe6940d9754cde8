"""What a score rests on, for any family: each spot of each sequence is covered in turn."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import product

import numpy as np
from scipy.special import logit

from cnn_service.bundle import Ensemble
from cnn_service.contract import Lesion, Progress
from cnn_service.prediction import score
from readerstudy.imaging.geometry import FloatArray
from readerstudy.imaging.patches import Patch
from readerstudy.imaging.roles import Role

SPOTS = 9
"""Along each side of a patch."""
_NEAREST_TO_CERTAIN = 1e-12


def saliency(ensemble: Ensemble, lesion: Lesion, progress: Progress) -> Mapping[Role, FloatArray]:
    """(SPOTS, SPOTS) a sequence: how far the log odds fall when that spot takes the patch's median value.

    It is positive where the image speaks for cancer. The folds are those that give the lesion its score.
    """
    roles = [role for role in ensemble.recipe.sequences if role in lesion.patches]
    covered = [
        replace(lesion, patches={**lesion.patches, role: _covered(lesion.patches[role], row, column)})
        for role, row, column in product(roles, range(SPOTS), range(SPOTS))
    ]
    values = [one.value for one in score(ensemble, [lesion, *covered], progress)]
    log_odds = logit(np.clip(values, _NEAREST_TO_CERTAIN, 1 - _NEAREST_TO_CERTAIN))
    return dict(zip(roles, (log_odds[0] - log_odds[1:]).reshape(-1, SPOTS, SPOTS), strict=True))


def _covered(patch: Patch, row: int, column: int) -> Patch:
    """Through all slices, with a soft edge: a hard one would be a feature in itself."""
    down, across = (
        (np.arange(size) + 0.5) * SPOTS / size - (spot + 0.5)
        for size, spot in zip(patch.shape[1:], (row, column), strict=True)
    )
    cover = np.exp(-(down[:, None] ** 2 + across**2))
    return (patch + cover * (np.median(patch) - patch)).astype(np.float32)
