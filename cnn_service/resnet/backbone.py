"""The pretrained network's features of a patch. It never learns, so each patch passes through it once."""

import hashlib
import os
import weakref
from collections.abc import Sequence
from functools import cache

import numpy as np
import safetensors
import torch
from numpy.typing import NDArray
from transformers import ResNetModel
from transformers.utils import logging

from cnn_service.contract import Progress
from cnn_service.device import best_device
from cnn_service.resnet import WEIGHTS_VARIABLE
from readerstudy.errors import InputError
from readerstudy.imaging.patches import Patch

IMAGENET_MODEL = "microsoft/resnet-50"
_IMAGENET_MEAN = torch.tensor([0.485, 0.456, 0.406])[:, None, None]
_IMAGENET_SD = torch.tensor([0.229, 0.224, 0.225])[:, None, None]
_BATCH = 16


class Backbone:
    def __init__(self, network: ResNetModel) -> None:
        digest = hashlib.sha256()
        for parameter in network.parameters():
            digest.update(parameter.detach().numpy().tobytes())
        self.digest = np.array(list(digest.digest()), np.uint8)
        self.width: int = network.config.hidden_sizes[-1]
        self._network = network.to(best_device(), memory_format=torch.channels_last).eval()
        # By the id of the patch, for as long as the patch lives.
        self._known: dict[int, NDArray[np.float32]] = {}

    @torch.inference_mode()
    def features(self, patches: Sequence[Patch], progress: Progress) -> NDArray[np.float32]:
        """(patches, width)."""
        new = list({id(patch): patch for patch in patches if id(patch) not in self._known}.values())
        for start in range(0, len(new), _BATCH):
            progress(start / len(new))
            batch = new[start : start + _BATCH]
            colours = (torch.from_numpy(np.stack(batch, dtype=np.float32)) - _IMAGENET_MEAN) / _IMAGENET_SD
            pooled = self._network(colours.to(best_device(), memory_format=torch.channels_last)).pooler_output
            for patch, row in zip(batch, pooled.flatten(1).cpu().numpy(), strict=True):
                self._known[id(patch)] = row
                weakref.finalize(patch, self._known.pop, id(patch))
        return np.array([self._known[id(patch)] for patch in patches]).reshape(len(patches), self.width)


def backbone() -> Backbone:
    """The installation says where the weights come from, and never a bundle, which anyone may have made."""
    return _loaded(os.environ.get(WEIGHTS_VARIABLE, ""))


@cache
def _loaded(folder: str) -> Backbone:
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    refusal = InputError(
        f"{folder} holds no whole ResNet. It needs the config.json and model.safetensors of {IMAGENET_MODEL}."
        if folder
        else f"The ImageNet weights, {IMAGENET_MODEL}, could not be downloaded from Hugging Face. Put its "
        f"config.json and model.safetensors in a folder, and set {WEIGHTS_VARIABLE} to that folder."
    )
    try:
        network, loading = ResNetModel.from_pretrained(
            folder or IMAGENET_MODEL,
            local_files_only=bool(folder),
            use_safetensors=True,
            dtype=torch.float32,
            output_loading_info=True,
        )
    except (OSError, ValueError, RuntimeError, safetensors.SafetensorError) as error:
        raise refusal from error
    # transformers would fill in what is missing at random.
    if any(not name.endswith("num_batches_tracked") for name in loading["missing_keys"]):
        raise refusal
    return Backbone(network)
