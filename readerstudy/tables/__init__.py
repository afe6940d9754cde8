"""Spreadsheets and other programs' file formats, in and out. No Django and no torch."""
