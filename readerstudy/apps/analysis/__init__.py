"""The ratings table of a study, its results and its export."""
