"""Measurements of the grader that take too long for CI. docs/fairness.md has their method and figures."""

import os

os.environ["OMP_NUM_THREADS"] = "1"  # as the command sets it, or torch's threads would spin in each judge
