"""DICOM in and out, de-identification, geometry and patches."""
