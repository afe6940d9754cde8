"""Every view that a reader sees."""
