"""Uploads and their import into a cohort."""
