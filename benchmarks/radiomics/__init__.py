"""The 107 features beside pyradix, and the texture maps beside scikit-image, on real exams and one core."""

import time
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import Measurement, public_data
from benchmarks.radiomics.exams import random_tracks, real_exam
from benchmarks.radiomics.peers import PROPERTIES, comparable, pyradix_features, scikit_image_maps
from readerstudy.imaging.geometry import FloatArray, Volume
from readerstudy.radiomics import pixelwise, preparation
from readerstudy.radiomics.features import extract
from readerstudy.radiomics.haralick import haralick_maps
from readerstudy.radiomics.regions import Region, mask_region, track_region

ROUNDS = 5


def run() -> Iterator[Measurement]:
    exam = real_exam(public_data(), "0005")
    t2, gland = exam["t2_axial"], exam["gland"]
    prepared = preparation.prepare_t2(t2, preparation.bias_field(t2), preparation.intensity_landmarks(t2))
    tracks = [track_region(prepared.grid, *ends) for ends in random_tracks(gland, 8000)]
    aligned = pixelwise.align(t2, exam["adc"], exam["dwi"], gland)
    aligned = pixelwise.normalised(aligned, pixelwise.nyul_landmarks(aligned))
    middle = len(aligned.t2) // 2
    with threadpool_limits(1):
        yield _features("800 needle tracks", prepared, tracks[:800])
        yield _features("8,000 needle tracks", prepared, tracks, rounds=1)
        yield _features("12 needle tracks", prepared, tracks[:12])
        yield _features("one lesion", t2, [mask_region(exam["lesion"], t2.grid)])
        yield _features("one whole gland", t2, [mask_region(gland, t2.grid)])
        yield _maps("a whole T2 slice", aligned.t2[middle], rounds=1)
        yield _maps("the gland on ADC", aligned.adc[middle, 90:190, 90:190], rounds=1)
        yield _maps("a T2 patch", aligned.t2[middle, 124:156, 124:156])


def _features(name: str, image: Volume, regions: Sequence[Region], rounds: int = ROUNDS) -> Measurement:
    ours_s, ours = _timed(lambda: extract(image, regions), rounds)
    peer_s, peer = _timed(pyradix_features(image, regions), rounds)
    compared = np.array([comparable(region) for region in regions])
    np.testing.assert_allclose(ours[compared], peer[compared], rtol=1e-6, atol=1e-7)
    voxels = np.mean([region.mask.sum() for region in regions])
    detail = f"{ours_s * 1e3:,.1f} ms against {peer_s * 1e3:,.1f} ms; {voxels:,.0f} voxels a region"
    return Measurement(f"107 features of {name}, against pyradix", peer_s / ours_s, 1, detail)


def _maps(name: str, image: np.ndarray, rounds: int = ROUNDS) -> Measurement:
    ours_s, ours = _timed(lambda: haralick_maps(image), rounds)
    peer_s, peer = _timed(lambda: scikit_image_maps(image), rounds)
    np.testing.assert_allclose(ours[: len(PROPERTIES)], peer, atol=1e-9)
    ours_us, peer_us = ours_s / image.size * 1e6, peer_s / image.size * 1e6
    detail = f"{image.size:,} pixels: {ours_us:.2f} us each against {peer_us:.0f} us"
    return Measurement(f"Texture maps of {name}, against scikit-image", peer_s / ours_s, 50, detail)


def _timed(compute: Callable[[], FloatArray], rounds: int) -> tuple[float, FloatArray]:
    """The best round's processor time, and the result."""
    seconds = []
    for _ in range(rounds):
        start = time.process_time()
        result = compute()
        seconds.append(time.process_time() - start)
    return min(seconds), result
