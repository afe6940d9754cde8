"""What an analysis found. A value that the data cannot give is None, and the `note` beside it says why."""

from dataclasses import dataclass
from typing import Literal

from readerstudy.stats.ratings import Counts
from readerstudy.stats.serial import Serial
from readerstudy.stats.settings import Settings

Interval = tuple[float, float]


@dataclass(frozen=True)
class Estimate:
    """The mean over some readers in one modality, or one algorithm's value."""

    name: str
    modality: str
    group: str
    """Empty for all readers, and for an algorithm."""
    algorithm: bool
    readers: tuple[str, ...]
    estimate: float
    se: float | None
    df: float | None
    """None where the reference distribution is the normal."""
    ci: Interval | None
    note: str


@dataclass(frozen=True)
class Comparison:
    a: str
    b: str
    difference: float
    """a minus b."""
    se: float | None
    df: float | None
    ci: Interval | None
    p: float | None
    note: str
    primary: bool = False
    p_holm: float | None = None
    """Corrected over the secondary comparisons."""
    significant: bool = False
    """By the protocol's test if primary, and by `p_holm` if not."""


@dataclass(frozen=True)
class OverallTest:
    """That all modalities are equal: an F test, or chi-squared over df1 where df2 is None."""

    f: float
    df1: int
    df2: float | None
    p: float


@dataclass(frozen=True)
class Inference:
    """One figure of merit, judged by one method."""

    metric: str
    method: str
    estimates: tuple[Estimate, ...]
    comparisons: tuple[Comparison, ...]
    overall_test: OverallTest | None


@dataclass(frozen=True)
class Curve:
    name: str
    x: tuple[float, ...]
    """On an ROC curve, 1 - specificity."""
    y: tuple[float, ...]


@dataclass(frozen=True)
class ReaderResult:
    """One reader's AUC in one modality, with DeLong's interval (Obuchowski's, for clustered cases)."""

    reader: str
    modality: str
    group: str
    algorithm: bool
    cases: int
    estimate: float
    se: float | None
    ci: Interval | None
    note: str
    curve: Curve


@dataclass(frozen=True)
class ReaderComparison:
    """One reader's own DeLong test. `a` and `b` name the estimates that the two sides belong to."""

    reader: str
    comparison: Comparison


@dataclass(frozen=True)
class Stratum:
    name: str
    counts: Counts
    status: Literal["tested", "descriptive", "too small", "one class"]
    """Descriptive has no p-values. The last two have no estimates."""
    note: str
    estimates: tuple[Estimate, ...] = ()
    comparisons: tuple[Comparison, ...] = ()
    readers: tuple[ReaderResult, ...] = ()
    curves: tuple[Curve, ...] = ()


@dataclass(frozen=True)
class AtThreshold:
    """Calls that are positive from `threshold` up."""

    threshold: float
    sensitivity: Inference
    specificity: Inference
    ppv: Inference
    npv: Inference


@dataclass(frozen=True)
class OperatingPoint:
    """An algorithm's threshold, chosen by `rule` on these same cases."""

    name: str
    rule: str
    threshold: float
    sensitivity: Estimate
    specificity: Estimate
    ppv: Estimate | None
    npv: Estimate | None


@dataclass(frozen=True)
class Kappa:
    a: str
    b: str
    cases: int
    unweighted: float | None
    linear: float | None
    quadratic: float | None


@dataclass(frozen=True)
class Icc:
    name: str
    """McGraw and Wong's: ICC(1), ICC(C,1) and ICC(A,1) for one reader, and with k for the readers' mean."""
    estimate: float
    ci: Interval | None


@dataclass(frozen=True)
class Agreement:
    modality: str
    cases: int
    """Those that every reader read, on which the ICC rests."""
    cohen: tuple[Kappa, ...]
    fleiss: float | None
    icc: tuple[Icc, ...]
    note: str


@dataclass(frozen=True)
class Analysis(Serial):
    sentence: str
    method: str
    estimates: tuple[Estimate, ...]
    comparisons: tuple[Comparison, ...]
    """The primary one comes first."""
    overall_test: OverallTest | None
    cross_check: Inference
    notes: tuple[str, ...]
    counts: Counts
    settings: Settings
    curves: tuple[Curve, ...]
    """For each estimate, the ROC curve averaged over its readers."""
    readers: tuple[ReaderResult, ...]
    reader_comparisons: tuple[ReaderComparison, ...]
    strata: tuple[Stratum, ...]
    thresholds: tuple[AtThreshold, ...]
    operating_points: tuple[OperatingPoint, ...]
    agreement: tuple[Agreement, ...]
