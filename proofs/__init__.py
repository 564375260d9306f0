"""Measurements of the grader that take too long for CI. docs/fairness.md has their method and figures."""
