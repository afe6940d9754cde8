"""Models that score lesions. Importing this package does not load torch; training and predicting do."""

from cnn_service.bundle import Card, Manifest, Provenance, read_manifest
from cnn_service.contract import Lesion, Recipe, Score
from cnn_service.families import recipe_for
from cnn_service.monitor import Monitor
from cnn_service.prediction import predict
from cnn_service.training import Training, train
from readerstudy.imaging.patches import cut

__all__ = [
    "Card",
    "Lesion",
    "Manifest",
    "Monitor",
    "Provenance",
    "Recipe",
    "Score",
    "Training",
    "cut",
    "predict",
    "read_manifest",
    "recipe_for",
    "train",
]
