"""A finished study and an unread one, made of phantoms and simulated readers by the product itself."""
