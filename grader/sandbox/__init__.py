"""Runs submitted code in a confined process that sees inputs and returns plain data.

    host.py (in the judge)  ->  zygote.py (warm, never sees a solution)  ->  guest.py (confined)

The host starts one guest to read a notebook, and a fresh one for each exercise.
"""
