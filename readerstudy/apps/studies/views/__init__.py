"""The pages on which a team sets up and follows a study."""
