"""People, their roles and one-time links."""
