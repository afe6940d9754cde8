"""Simulated assistance: a reader's category averaged afterwards with a model's bin, or with a colleague's."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from readerstudy.errors import InputError
from readerstudy.stats.arrays import FloatArray
from readerstudy.stats.binning import checked_categories


@dataclass(frozen=True, eq=False)
class Combined:
    """Both are (readers, lesions), and NaN where either opinion is missing."""

    unrounded: FloatArray
    rounded: FloatArray
    """Back on the five-point scale, with halves going up."""


def combine_with_model(categories: ArrayLike, bins: ArrayLike) -> Combined:
    """categories: (readers, lesions), NaN where there is none. bins: one a lesion."""
    own, model = checked_categories(categories), checked_categories(np.reshape(bins, (1, -1)))
    if own.shape[1] != model.shape[1]:
        raise InputError("The readers' categories and the model's bins must cover the same lesions.")
    return _averaged(own, model)


def combine_with_second_reader(categories: ArrayLike) -> Combined:
    """The control: what any second opinion gains.

    A reader's partner is the next row, wrapping round, that has a category for the lesion. Each
    reading is thus used once as a first and once as a second opinion.
    """
    own = checked_categories(categories)
    second = np.full_like(own, np.nan)
    for distance in range(1, len(own)):
        second = np.where(np.isnan(second), np.roll(own, -distance, axis=0), second)
    return _averaged(own, second)


def _averaged(own: FloatArray, other: FloatArray) -> Combined:
    mean = (own + other) / 2
    # numpy and Python round halves to even, which would merge 3.5 and 4.5.
    return Combined(mean, np.floor(mean + 0.5))
