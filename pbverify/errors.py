"""The one exception that means "the input is at fault"."""


class InputError(ValueError):
    """Bad usage or bad input. The message names the cause; the command prints it and exits with 2."""
