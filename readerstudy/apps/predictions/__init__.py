"""Trained models and their scores."""
