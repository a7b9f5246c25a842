"""The one exception that reaches users as a message instead of a traceback.

Messages and notes are shown by commands and on pages. Advice that names a flag comes last, in a sentence that starts
"On the command line", and a page leaves it out.
"""

ON_THE_COMMAND_LINE = " On the command line, "


class UserError(ValueError):
    """A problem the user can fix. The message names the cause and the way out."""


def for_a_page(message: object) -> str:
    """An error or a note without its advice on flags, which a page's reader cannot follow."""
    return str(message).partition(ON_THE_COMMAND_LINE)[0]


def first_line(error: BaseException) -> str:
    """A library's exception, shortened to fit inside one of our messages."""
    lines = str(error).strip().splitlines()
    return lines[0][:300] if lines else type(error).__name__
