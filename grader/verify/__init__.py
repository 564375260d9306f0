"""`rlgrade verify`: proves a course against itself."""
