"""Erasing a patient who withdraws, from every app that knows them."""
