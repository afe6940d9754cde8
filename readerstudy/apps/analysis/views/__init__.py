"""Results pages, downloads and planning."""
