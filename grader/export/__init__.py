"""The files that take grades out of rlgrade: to Canvas and Moodle, to a spreadsheet or a program, and to students."""
