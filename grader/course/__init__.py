"""Loads a course from its solutions folder: the masters, their checks and their known mistakes."""
