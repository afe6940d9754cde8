"""The full-size zonal CNN beside the same network in plain float32 eager torch, on phantom lesions."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np
import torch

import cnn_service
from benchmarks import Measurement
from benchmarks.cnn.plain import Plain
from cnn_service import Lesion, Recipe
from cnn_service.device import best_device, has_bfloat16
from cnn_service.zonal_cnn.batches import augmented, central, stacked
from cnn_service.zonal_cnn.inference import loaded, score_with
from cnn_service.zonal_cnn.learning import Learner
from cnn_service.zonal_cnn.presets import Settings
from readerstudy.imaging.roles import Role
from readerstudy.simulation.cohort import plan_cohort
from readerstudy.simulation.scanner import FOR_READING, scan

# A batch, in the shares of the zones in PROSTATEx.
KINDS = [(zone, n % 2 == 0) for n, zone in enumerate(["PZ"] * 19 + ["TZ"] * 8 + ["AS"] * 5)]
TOLERANCES = {"float32": 1e-5, "bfloat16": 0.02}
# The targets are for hardware with bfloat16. In float32 the product must just be no slower.
TARGETS = {"float32": (1.0, 1.0), "bfloat16": (3.0, 5.0)}
_ROUNDS = 2
_PLAIN_BATCHES = (1, 8)

Result = TypeVar("Result")


def run() -> Iterator[Measurement]:
    full = cnn_service.recipe_for(preset="full").only(set(Role) - {Role.DCE})
    lesions, labels, cutting_s = _phantom_lesions(full)
    step_s = 0.0
    for precision in ["float32", *["bfloat16"] * has_bfloat16()]:
        recipe = replace(full, settings={**full.settings, "mixed_precision": precision == "bfloat16"})
        step_s, measurements = _side_by_side(recipe, precision, lesions, labels)
        yield from measurements

    augmenting_s, _ = _timed(lambda: augmented(stacked(full, lesions)))
    yield Measurement(
        "A training step over its augmentation",
        step_s / augmenting_s,
        10,
        f"{augmenting_s * 1e3:.0f} ms a batch",
    )
    unmeasured = ["bfloat16"] * (not has_bfloat16()) + ["a GPU"] * (best_device().type != "cuda")
    yield Measurement(
        "A training step over the cutting of its lesions, which is done once for all steps",
        step_s / cutting_s,
        1,
        f"{cutting_s / len(lesions) * 1e3:.0f} ms a lesion, of six sequences. "
        f"Unmeasured for want of the hardware: {' and '.join(unmeasured) or 'nothing'}.",
    )


def _side_by_side(
    recipe: Recipe, precision: str, lesions: Sequence[Lesion], labels: torch.Tensor
) -> tuple[float, list[Measurement]]:
    torch.manual_seed(0)
    settings, learner = Settings(**recipe.settings), Learner(recipe, routed=True)
    trainee = Plain(loaded(recipe, True, learner.weights())[0], settings)
    batch = augmented(stacked(recipe, lesions))
    (step_s, _), (plain_s, _) = _in_turn(
        lambda: learner.step([(batch, labels)], 0), lambda: trainee.step(batch, labels)
    )
    where = f"{precision} on {best_device().type}"
    step_target, inference_target = TARGETS[precision]
    found = [
        Measurement(
            f"Training step, {where}",
            plain_s / step_s,
            step_target,
            f"{step_s:.2f} s against {plain_s:.2f} s",
        )
    ]

    # After a few steps the running statistics are still far off, and all lesions would get one score.
    for layer in learner.networks.modules():
        if isinstance(layer, torch.nn.BatchNorm3d):
            layer.momentum = 1.0
    learner.step([(batch, labels)], 1)
    networks = loaded(recipe, True, learner.weights())
    plain = Plain(networks[0], settings)
    (ours_s, ours), *peers = _in_turn(
        lambda: score_with(networks, recipe, lesions).tolist(),
        *(partial(_plain_scores, plain, recipe, lesions, size) for size in _PLAIN_BATCHES),
    )
    plain_s, theirs = min(peers)
    apart = float(np.abs(np.subtract(ours, theirs)).max())
    if not apart <= TOLERANCES[precision] < np.ptp(theirs):
        raise SystemExit(f"In {precision} the scores differ by {apart:.1e}, and span {np.ptp(theirs):.1e}.")
    detail = (
        f"{ours_s / len(lesions) * 1e3:.0f} ms a lesion against {plain_s / len(lesions) * 1e3:.0f} ms; "
        "19 of 32 are in the PZ and need no T2 branch; "
        f"scores agree to {apart:.0e} (tolerance {TOLERANCES[precision]:g})"
    )
    return step_s, [*found, Measurement(f"Inference, {where}", plain_s / ours_s, inference_target, detail)]


def _plain_scores(plain: Plain, recipe: Recipe, lesions: Sequence[Lesion], size: int) -> list[float]:
    batches = (central(stacked(recipe, lesions[at : at + size])) for at in range(0, len(lesions), size))
    return [score for batch in batches for score in plain.scores(batch)]


def _phantom_lesions(recipe: Recipe) -> tuple[list[Lesion], torch.Tensor, float]:
    """With their labels, and the seconds spent in cutting them."""
    lesions, labels, cutting_s = [], [], 0.0
    for patient in plan_cohort(KINDS, patients=20):
        volumes = {series.role: series.volumes[0] for series in scan(patient, FOR_READING)}
        positions = [lesion.position_lps_mm for lesion in patient.lesions]
        seconds, patches = _timed(partial(cnn_service.cut, volumes, positions, recipe.preprocessing))
        cutting_s += seconds
        for lesion, own in zip(patient.lesions, patches, strict=True):
            lesions.append(Lesion("phantom", patient.patient_id, [], lesion.zone, own))
            labels.append(float(lesion.significant))
    return lesions, torch.tensor(labels, device=best_device()), cutting_s


def _in_turn(*rivals: Callable[[], Result]) -> list[tuple[float, Result]]:
    """The best time of each, with its result. They take turns, so that a change of load meets them all."""
    rounds = [[_timed(rival) for rival in rivals] for _ in range(_ROUNDS)]
    return [min(own, key=lambda timing: timing[0]) for own in zip(*rounds, strict=True)]


def _timed(work: Callable[[], Result]) -> tuple[float, Result]:
    started = time.perf_counter()
    result = work()
    if best_device().type == "cuda":
        torch.cuda.synchronize()
    return time.perf_counter() - started, result
