"""Errors that a user can cause. Their text names the cause and the way out."""


class TsadError(Exception):
    """Base of every error that a user can cause."""


class Damaged(TsadError):
    """A saved file is not what was written."""


class Cancelled(TsadError):
    """The user stopped the work."""
