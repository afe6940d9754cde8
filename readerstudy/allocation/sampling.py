"""A random sample of cases, balanced by zone and truth."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from readerstudy.allocation.order import shuffled
from readerstudy.errors import InputError

Stratum = tuple[str, bool]
"""Zone, and whether the cancer is significant."""


def balanced_sample(strata: Mapping[int, Stratum], size: int, seed: int) -> list[int]:
    """strata: by case id. Truth is balanced first, then zone, as far as there are cases for it."""
    if size > len(strata):
        raise InputError(f"There are only {len(strata)} cases with known truth to draw {size} from.")
    waiting = defaultdict(list)
    for case in shuffled(strata, seed, "sample"):
        waiting[strata[case]].append(case)
    drawn: Counter[Stratum | str | bool] = Counter()
    sample = []
    for _ in range(size):
        left = (stratum for stratum, cases in waiting.items() if cases)
        zone, truth = min(left, key=lambda stratum: (drawn[stratum[1]], drawn[stratum], drawn[stratum[0]]))
        drawn.update([(zone, truth), zone, truth])
        sample.append(waiting[zone, truth].pop())
    return sample
