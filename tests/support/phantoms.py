"""Small phantoms with outlines, reports and biopsies, and radiomics models that train on them in moments."""

from dataclasses import replace
from unittest import mock

from cnn_service import families
from readerstudy.apps.cases.models import Cohort
from readerstudy.apps.predictions import services, work
from readerstudy.apps.predictions.models import TrainedModel
from readerstudy.apps.predictions.phantoms import import_phantoms
from readerstudy.simulation.cohort import plan_patient
from readerstudy.simulation.scanner import Matrix, Protocol
from tests.support.importing import no_progress
from tests.support.studies import admin

SMALL = Protocol(
    t2=Matrix(40, 40, 13, 1.8, 6.0),
    diffusion=Matrix(24, 24, 9, 3.0, 6.0),
    perfusion=Matrix(24, 24, 9, 2.8, 4.5),
    dce_phases=4,
)
QUICK = {"trees": 10, "rounds": 2, "most_features": 2, "pixels_a_class": 300}


def phantom_cohort(name="phantoms", patients=6, first=1):
    """Each patient has one PZ lesion, which is significant in the odd ones."""
    planned = [plan_patient(number, [("PZ", number % 2 == 1)]) for number in range(first, first + patients)]
    import_phantoms(name, planned, SMALL, no_progress)
    return Cohort.objects.get(name=name)


def quick(recipe):
    return replace(recipe, settings={name: QUICK.get(name, value) for name, value in recipe.settings.items()})


def quick_presets(family):
    """A context in which the family's presets are small."""
    presets = families.FAMILIES[family].presets
    return mock.patch.dict(presets, {name: quick(recipe) for name, recipe in presets.items()})


def trained(family, cohort):
    """The zone classifiers need ten patients, simulated biopsy six, and pixel-wise detection four."""
    model = TrainedModel(name=family, family=family, significant_grade_group=2)
    with quick_presets(family):
        work.train(services.request_model(model, [cohort], admin()), no_progress)
    return model
