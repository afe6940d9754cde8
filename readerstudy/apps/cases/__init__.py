"""Cohorts, patients, exams, series and findings: all that reveals no outcome."""
