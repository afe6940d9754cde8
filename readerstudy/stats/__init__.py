"""The statistics of a reader study, from a ratings table. No database, no Django and no torch."""

from readerstudy.stats.analysis import analyze
from readerstudy.stats.froc import FrocAnalysis, analyze_froc
from readerstudy.stats.marks import FreeResponse, Lesion, Mark
from readerstudy.stats.power import PowerPlan, plan_power
from readerstudy.stats.ratings import Rating, Ratings
from readerstudy.stats.results import Analysis
from readerstudy.stats.settings import Settings

__all__ = [
    "Analysis",
    "FreeResponse",
    "FrocAnalysis",
    "Lesion",
    "Mark",
    "PowerPlan",
    "Rating",
    "Ratings",
    "Settings",
    "analyze",
    "analyze_froc",
    "plan_power",
]
