"""The error that users are meant to read."""


class HeraError(Exception):
    """A fault in the input or the set-up. Its message names the cause, and is shown without a traceback."""
