"""What a series is to a reader or a model."""

from enum import StrEnum


class Role(StrEnum):
    T2_AXIAL = "t2_axial"
    T2_SAGITTAL = "t2_sagittal"
    T2_CORONAL = "t2_coronal"
    ADC = "adc"
    DWI = "dwi"
    DCE = "dce"
    KTRANS = "ktrans"
    OTHER = "other"
    """Kept so that a coordinator can give it a role. Readers, models and exports never get it."""

    @property
    def label(self) -> str:
        return _LABELS[self]


_LABELS = {
    Role.T2_AXIAL: "T2 axial",
    Role.T2_SAGITTAL: "T2 sagittal",
    Role.T2_CORONAL: "T2 coronal",
    Role.ADC: "ADC",
    Role.DWI: "DWI",
    Role.DCE: "DCE",
    Role.KTRANS: "Ktrans",
    Role.OTHER: "Not used",
}


class MaskKind(StrEnum):
    LESION = "lesion"
    GLAND = "gland"
    ZONES = "zones"
    """1 is the peripheral zone and 2 the transition zone."""
    URINE = "urine"
    """A region inside the bladder, against which T2 is measured."""
