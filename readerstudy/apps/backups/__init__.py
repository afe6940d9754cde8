"""A whole installation in one file, which opens on either database and either storage."""
