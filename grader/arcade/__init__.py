"""Trains and plays agents that see pixels. Students get a copy, so it imports nothing else from `grader`."""
