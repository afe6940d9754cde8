"""Studies, their cases and readers, and who reads what."""
