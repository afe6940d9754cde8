"""DICOM in and out."""

import logging
import warnings

# pydicom quotes the values that it finds fault with, and they may be identifiers.
logging.getLogger("pydicom").disabled = True
warnings.filterwarnings("ignore", module="pydicom")
