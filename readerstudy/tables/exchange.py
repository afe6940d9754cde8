"""A ratings table reshaped for programs that know only readers, modalities and cases."""

import re
from collections.abc import Iterable

from readerstudy.errors import InputError
from readerstudy.stats.panels import find_panels
from readerstudy.stats.ratings import Column, Ratings


def for_other_programs(ratings: Ratings) -> Ratings:
    """Each algorithm becomes a modality that every reader scored alike, and labels become single words."""
    humans = [(column, index) for index, column in enumerate(ratings.columns) if not column.algorithm]
    readers = list(dict.fromkeys(column.reader for column, _ in humans))
    columns = humans + [
        (Column(reader, panel.name), panel.columns[0])
        for panel in find_panels(ratings.columns)
        if panel.algorithm
        for reader in readers or ["algorithm"]
    ]
    reader_words = single_words(column.reader for column, _ in columns)
    modality_words = single_words(column.modality for column, _ in columns)
    return Ratings(
        tuple(Column(reader_words[column.reader], modality_words[column.modality]) for column, _ in columns),
        ratings.cases,
        ratings.scores[[index for _, index in columns]],
        ratings.simulated,
    )


def single_words(labels: Iterable[str]) -> dict[str, str]:
    words = {label: re.sub(r"[^\w.]+", "_", label).strip("_") or "_" for label in labels}
    taken = {"truth": "truth"}
    for label, word in words.items():
        if word.casefold() in taken:
            raise InputError(
                f'Other programs could not tell the label "{label}" from "{taken[word.casefold()]}". '
                "Rename it."
            )
        taken[word.casefold()] = label
    return words
