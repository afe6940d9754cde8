import numpy as np
import pytest

from cnn_service import Lesion, recipe_for
from readerstudy.imaging.roles import Role
from tests.support.models import with_settings


@pytest.fixture(scope="session")
def quick():
    return with_settings(recipe_for().only(set(Role) - {Role.DCE}), steps=2, filters=2)


@pytest.fixture(scope="session")
def make_lesion(quick):
    """A lesion whose patches are noise."""

    def make(number, patient=None, fingerprints=(), zone="PZ", without=(), recipe=quick):
        rng = np.random.default_rng(number)
        patches = {role: rng.random(shape, np.float32) for role, shape in recipe.preprocessing.shapes.items()}
        patches = {role: patch for role, patch in patches.items() if role not in without}
        return Lesion(f"L{number}", patient or f"P{number}", fingerprints, zone, patches)

    return make
