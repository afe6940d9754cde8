"""A score's saliency, drawn over the finding in each sequence."""

import io
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import CenteredNorm
from matplotlib.figure import Figure
from scipy.ndimage import zoom

import cnn_service
from cnn_service.bundle import read_ensemble
from cnn_service.saliency import SPOTS, saliency
from cnn_service.sequences import label
from readerstudy.apps.cases.models import Finding
from readerstudy.apps.jobs.progress import stage
from readerstudy.apps.jobs.registry import Progress
from readerstudy.apps.predictions import bundles
from readerstudy.apps.predictions.lesions import cut_lesions, model_volumes
from readerstudy.apps.predictions.models import Saliency, Score
from readerstudy.imaging.geometry import FloatArray, Volume
from readerstudy.imaging.patches import Patches, patch_grid
from readerstudy.imaging.roles import Role

_PIXELS = 20 * SPOTS
_SLICE_MM = 1.0
_MOST_OPAQUE = 0.7
# In log odds. Less than this is rounding.
_NO_EFFECT = 1e-4


def saliency_volumes(score: Score, progress: Progress) -> dict[Role, Volume]:
    """In patient space, one for each sequence: the log odds that each spot adds. It runs the model.

    A model that takes no patches has none.
    """
    finding, report = score.finding, stage(progress, 0, 1, "Covering each spot in turn")
    if not finding or not bundles.manifest_of(score.model).recipe.takes_patches:
        return {}
    with bundles.fetched(score.model) as folder:
        ensemble = read_ensemble(folder)
    taken = ensemble.recipe.preprocessing
    (lesion,) = cut_lesions(Finding.objects.filter(pk=finding.pk), ensemble.recipe, report).values()
    effects = saliency(ensemble, lesion, report)
    spots, series = (
        replace(taken, shapes=dict.fromkeys(effects, (1, SPOTS, SPOTS))),
        finding.exam.preferred_series(),
    )
    return {
        role: Volume(effect[None], patch_grid(series[role].grid, role, finding.position_lps_mm, spots))
        for role, effect in effects.items()
    }


def explain(request: Saliency, progress: Progress) -> None:
    finding = request.score.finding
    assert finding
    effects = {role: one.voxels[0] for role, one in saliency_volumes(request.score, progress).items()}
    taken = bundles.manifest_of(request.score.model).recipe.preprocessing
    shown = replace(taken, depth_mm=_SLICE_MM, shapes=dict.fromkeys(effects, (1, _PIXELS, _PIXELS)))
    (slices,) = cnn_service.cut(model_volumes(finding.exam, effects), [finding.position_lps_mm], shown)
    png = _drawn(slices, effects, finding.exam.is_simulated)
    Saliency.objects.filter(pk=request.pk).update(png=png)


def _drawn(slices: Patches, effects: Mapping[Role, FloatArray], is_simulated: bool) -> bytes:
    """The plain slices in a row, and under them the same with the overlay, on one scale."""
    largest = max(_NO_EFFECT, *(float(np.abs(effect).max()) for effect in effects.values()))
    colours = ScalarMappable(CenteredNorm(halfrange=largest), "coolwarm")
    figure = Figure(figsize=(2.3 * len(effects) + 1.2, 5), dpi=110, layout="constrained")
    panes = figure.subplots(2, len(effects), squeeze=False, subplot_kw={"xticks": [], "yticks": []})
    for (plain, overlaid), (role, effect) in zip(panes.T, effects.items(), strict=True):
        plain.set_title(label(role))
        for pane in (plain, overlaid):
            pane.imshow(slices[role][0], cmap="gray", vmin=0, vmax=1)
        smooth = zoom(effect, _PIXELS / SPOTS, order=3, mode="nearest", grid_mode=True)
        tint = colours.to_rgba(smooth)
        tint[..., 3] = _MOST_OPAQUE * np.sqrt(np.minimum(np.abs(smooth) / largest, 1))
        overlaid.imshow(tint)
        if np.abs(effect).max() < _NO_EFFECT:
            overlaid.set_xlabel("No part in this score")
    figure.colorbar(colours, ax=panes, label="Log odds of significant cancer that a spot adds", shrink=0.9)
    if is_simulated:
        figure.suptitle("Simulated exam")
    content = io.BytesIO()
    figure.savefig(content, format="png")
    return content.getvalue()
