"""Which readers are averaged together, what each average is called, and which are compared."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Self

from readerstudy.errors import InputError
from readerstudy.stats.arrays import BoolArray
from readerstudy.stats.labels import listed, natural_order
from readerstudy.stats.ratings import Column
from readerstudy.stats.settings import Settings

ALL_READERS = "all readers"
UNAIDED, RAW = "unaided", "raw"
MAX_COMPARISONS = 2_000

Pair = tuple[str, str]


@dataclass(frozen=True)
class Panel:
    """Readers in one modality. A panel of one is fixed: it says nothing of other readers."""

    name: str
    modality: str
    group: str
    algorithm: bool
    readers: tuple[str, ...]
    columns: tuple[int, ...]

    def among(self, usable: BoolArray) -> Self:
        kept = [index for index, column in enumerate(self.columns) if usable[column]]
        return replace(
            self, readers=tuple(self.readers[i] for i in kept), columns=tuple(self.columns[i] for i in kept)
        )


def find_panels(columns: Sequence[Column]) -> tuple[Panel, ...]:
    """All human readers and each of their groups in each modality, and then each algorithm."""
    modalities = sorted(
        natural_order(c.modality for c in columns), key=lambda m: m.casefold() not in (UNAIDED, RAW)
    )
    humans = {column.reader: column.group for column in columns if not column.algorithm}
    # A group that holds every reader would only repeat the estimate of all readers.
    groups = natural_order(filter(None, humans.values())) if len(set(humans.values())) > 1 else ()
    plain = not groups and not any(column.algorithm for column in columns)

    def panel(who: str, modality: str, group: str, members: list[int]) -> Panel:
        name = modality if plain else who if len(modalities) == 1 else f"{who} ({modality})"
        readers = tuple(columns[index].reader for index in members)
        return Panel(name, modality, group, columns[members[0]].algorithm, readers, tuple(members))

    of_humans, of_algorithms = [], []
    for modality in modalities:
        here = [(index, column) for index, column in enumerate(columns) if column.modality == modality]
        for group in ("", *groups):
            if members := [i for i, column in here if not column.algorithm and group in ("", column.group)]:
                of_humans.append(panel(group or ALL_READERS, modality, group, members))
        of_algorithms += [panel(column.reader, modality, "", [i]) for i, column in here if column.algorithm]
    panels = (*of_humans, *of_algorithms)
    names = [panel.name for panel in panels]
    if len(set(names)) < len(names):
        twice = max(names, key=names.count)
        raise InputError(f'Two estimates would be called "{twice}". Rename the group or the algorithm.')
    return panels


def default_comparisons(panels: Sequence[Panel]) -> Iterator[Pair]:
    """Where a modality is called "unaided", the others are compared with it and not with each other."""
    humans = [panel for panel in panels if not panel.algorithm]
    algorithms = [panel for panel in panels if panel.algorithm]
    baseline = [panel for panel in humans if panel.modality.casefold() == UNAIDED]
    for algorithm in algorithms:
        yield from ((panel.name, algorithm.name) for panel in baseline or humans)
    for a, b in combinations(humans, 2):
        if a.group == b.group and not baseline:
            yield a.name, b.name
        elif a.group == b.group and a in baseline:
            yield b.name, a.name
    for a, b in combinations(baseline or humans, 2):
        if a.modality == b.modality and a.group and b.group:
            yield a.name, b.name
    yield from ((a.name, b.name) for a, b in combinations(algorithms, 2))


def chosen_comparisons(panels: Sequence[Panel], settings: Settings) -> tuple[Pair, ...]:
    """The primary comparison first, and no pair twice in either direction."""
    wanted = default_comparisons(panels) if settings.comparisons is None else settings.comparisons
    names = [panel.name for panel in panels]
    chosen: dict[frozenset[str], Pair] = {}
    for pairs in ([settings.primary] if settings.primary else [], wanted):
        for a, b in pairs:
            for name in (a, b):
                if name not in names:
                    raise InputError(
                        f'There is no estimate "{name}" to compare. The estimates are: '
                        f"{listed(names, most=30)}."
                    )
            if a == b:
                raise InputError(f'"{a}" is compared with itself. Name two different estimates.')
            chosen.setdefault(frozenset((a, b)), (a, b))
            if len(chosen) > MAX_COMPARISONS:
                raise InputError(f"There are over {MAX_COMPARISONS:,} comparisons. Name those that you want.")
    return tuple(chosen.values())
