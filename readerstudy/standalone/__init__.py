"""Commands that need no database, and start without Django."""
