"""A finished study, an aided one and an unread one, made of phantoms and simulated readers."""
