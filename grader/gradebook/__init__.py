"""The record of grades, and the run that fills it."""
