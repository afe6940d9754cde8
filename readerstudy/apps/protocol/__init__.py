"""The guided set-up of a study, and the making of its aids."""
