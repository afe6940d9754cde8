"""All that reveals an outcome."""
