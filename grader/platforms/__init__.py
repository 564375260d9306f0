"""Grades of record on other people's machines: a staff repo on GitHub, and Gradescope."""
