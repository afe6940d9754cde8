"""Results drawn as SVG, for the page and for a paper alike. No Django and no torch."""
