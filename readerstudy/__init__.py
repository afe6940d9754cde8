"""Multi-reader multi-case studies of prostate MRI."""

__version__ = "0.2.0"
