"""The rules and the sectors of PI-RADS v2.1."""

from readerstudy.pirads.rules import LARGE_LESION_MM, MAX_LESIONS, SCORES, ZONES, category
from readerstudy.pirads.sectors import SECTORS

__all__ = ["LARGE_LESION_MM", "MAX_LESIONS", "SCORES", "SECTORS", "ZONES", "category"]
