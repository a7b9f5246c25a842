"""The one exception that reaches users as a message instead of a traceback."""


class UserError(ValueError):
    """A problem the user can fix. The message names the cause and the way out."""


def first_line(error: BaseException) -> str:
    """A library's exception, shortened to fit inside one of our messages."""
    lines = str(error).strip().splitlines()
    return lines[0][:300] if lines else type(error).__name__
