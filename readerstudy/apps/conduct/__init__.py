"""Following a study, locking it, and accounting for it."""
