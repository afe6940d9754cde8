"""Who reads what, and in which order. No Django and no torch."""
