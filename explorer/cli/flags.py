"""Commands that refuse a flag given twice. Left to itself, the parser would keep the last and drop the others."""

from collections import Counter
from typing import Any

from typer.core import TyperCommand, TyperGroup

from ..errors import UserError


def _refuse_repeats(command: TyperCommand | TyperGroup, context: Any, args: list[str]) -> None:
    *_, given = command.make_parser(context).parse_args(list(args))
    for flag, count in Counter(given).items():
        if count > 1 and not flag.multiple:
            raise UserError(f"{flag.opts[0]} was given {count} times, but only one can be used. Give it once.")


class StrictCommand(TyperCommand):
    """A command that refuses a repeated flag."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _refuse_repeats(self, ctx, args)
        return super().parse_args(ctx, args)


class StrictGroup(TyperGroup):
    """The same for the flags that come before any command."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _refuse_repeats(self, ctx, args)
        return super().parse_args(ctx, args)
