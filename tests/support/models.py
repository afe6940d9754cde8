"""Stand-ins that let models be tested in moments: a tiny ResNet, and a family that tells what it saw."""

import csv
from dataclasses import replace

import numpy as np

from cnn_service.contract import Fit
from cnn_service.zonal_cnn import ZonalCnn
from readerstudy.imaging.roles import Role


def with_settings(recipe, **settings):
    return replace(recipe, settings={**recipe.settings, **settings})


class Informer(ZonalCnn):
    """Remembers each patch that it is trained on, and scores 1 for those and 0 for others."""

    def __init__(self):
        super().__init__("zonal-cnn", routed=True)

    def fit(self, recipe, lesions, labels, seed, watch):
        return Fit({"seen": _sums(lesions)})

    def score(self, recipe, weights, lesions):
        return np.isin(_sums(lesions), weights["seen"]) * 1.0


def _sums(lesions):
    return np.array([lesion.patches[Role.T2_AXIAL].sum(dtype=float) for lesion in lesions])


def tiny_resnet(folder, seed=0):
    import torch
    from transformers import ResNetConfig, ResNetForImageClassification

    torch.manual_seed(seed)
    config = ResNetConfig(embedding_size=4, hidden_sizes=[8, 16], depths=[1, 1])
    ResNetForImageClassification(config).save_pretrained(folder)
    return str(folder)


def slice_folder(folder, lesions=20, first=0, change=lambda rows, arrays: None):
    """Two lesions a patient, of noise. Every third is significant, and has a dark spot in ADC."""
    numbers = range(first, first + lesions)
    rows = [
        {
            "lesion_id": f"L{n}",
            "patient": f"MRN{n // 2}",
            "zone": ["PZ", "TZ"][n % 2],
            "clin_sig": int(n % 3 == 0),
        }
        for n in numbers
    ]
    pixels = np.array([np.random.default_rng(n).uniform(0.3, 0.7, (4, 32, 32)) for n in numbers], np.float32)
    pixels[[n % 3 == 0 for n in numbers], 1, 13:18, 14:19] -= 0.25
    arrays = dict(zip(["t2", "adc", "dwi", "ktrans"], pixels.swapaxes(0, 1), strict=True))
    arrays["lesion_id"] = np.array([row["lesion_id"] for row in rows])
    change(rows, arrays)
    folder.mkdir()
    np.savez(folder / "patches.npz", **arrays)
    with (folder / "findings.csv").open("w", newline="") as file:
        table = csv.DictWriter(file, rows[0])
        table.writeheader()
        table.writerows(rows)
    return folder
