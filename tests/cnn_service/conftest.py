from dataclasses import replace

import numpy as np
import pytest

from cnn_service import Lesion, recipe_for


@pytest.fixture(scope="session")
def quick():
    recipe = recipe_for()
    return replace(recipe, settings={**recipe.settings, "steps": 2, "filters": 2})


@pytest.fixture(scope="session")
def make_lesion(quick):
    """A lesion whose patches are noise."""

    def make(number, patient=None, fingerprints=(), zone="PZ", without=()):
        rng = np.random.default_rng(number)
        shapes = quick.preprocessing.shapes
        patches = {role: rng.random(shapes[role], np.float32) for role in shapes if role not in without}
        return Lesion(f"L{number}", patient or f"P{number}", fingerprints, zone, patches)

    return make
