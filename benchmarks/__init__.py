"""Speed, measured beside other tools. Each module is a command, and docs/speed.md has the figures."""
