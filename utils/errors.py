"""The one kind of failure that commands report without a traceback."""


class UserError(Exception):
    """Something the person can put right. The message names the cause and the remedy."""
