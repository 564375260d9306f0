"""Errors that the command line shows without a traceback."""


class UserError(Exception):
    """Something that the person running the command can put right. The text says how."""


class CourseError(UserError):
    """A fault in a master, a check or a known mistake. The text starts with its file and line."""


class NotInstalled(UserError):
    """A library of one of rlgrade's extras is missing. The text says what to install."""
