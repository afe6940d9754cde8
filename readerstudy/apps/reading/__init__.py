"""Readers' answers."""
