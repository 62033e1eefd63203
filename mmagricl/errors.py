"""The one exception that means "the user can fix this"."""


class InputError(ValueError):
    """Bad data, config or model file. The message names the file, the cause and the fix.

    The command line prints it without a traceback and exits with status 2.
    """
