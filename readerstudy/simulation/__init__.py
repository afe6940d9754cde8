"""Phantom exams and simulated readers."""
