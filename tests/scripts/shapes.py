"""Print the shapes that Python sends to the page as TypeScript, for the scripts to name as `Py.Block` and so on."""

import json
from collections.abc import Mapping, Sequence
from types import NoneType, UnionType
from typing import Any, ForwardRef, Literal, NotRequired, Required, Union, get_args, get_origin, get_type_hints

import numpy as np
from typing_extensions import is_typeddict

from jspace_explorer.explorer.pages.common import shapes
from jspace_explorer.explorer.pages.your_file import own_file
from jspace_explorer.explorer.readouts import schema as readouts
from jspace_explorer.static import runtime
from jspace_explorer.static.live import shapes as live_shapes

# Every TypedDict in these modules is declared under its own name, and so is each one that those refer to.
MODULES = (shapes, readouts, own_file, runtime, live_shapes)
ALIASES = {"Block": shapes.Block, "Text": shapes.Text}
SCALARS = {str: "string", int: "number", float: "number", bool: "boolean", NoneType: "null", Any: "any", object: "any"}


def typescript(hint, named):
    origin, args = get_origin(hint), get_args(hint)
    if isinstance(hint, str | ForwardRef):
        return getattr(hint, "__forward_arg__", hint)
    if is_typeddict(hint):
        if hint not in named:
            assert hint.__name__ not in [other.__name__ for other in named], f"Two shapes are named {hint.__name__}."
            named.append(hint)
        return hint.__name__
    if origin is Literal:
        return " | ".join(map(json.dumps, args))
    if np.ndarray in (origin, hint):
        return "number[]"
    parts = [typescript(arg, named) for arg in args if arg is not Ellipsis]
    if origin in (Union, UnionType, Required, NotRequired):
        return " | ".join(parts)
    if origin in (dict, Mapping):
        return f"Record<string, {parts[1]}>"
    if origin in (list, Sequence) or Ellipsis in args:
        return f"({parts[0]})[]"
    return f"[{', '.join(parts)}]" if origin is tuple else SCALARS[hint]


def declarations():
    named = list(dict.fromkeys(value for module in MODULES for value in vars(module).values() if is_typeddict(value)))
    for name, hint in ALIASES.items():
        yield f"type {name} = {typescript(hint, named)};"
    for shape in named:
        fields = [
            f"{name}{'?' * (name in shape.__optional_keys__ or get_origin(hint) is NotRequired)}: "
            f"{typescript(hint, named)};"
            for name, hint in get_type_hints(shape, include_extras=True).items()
        ]
        yield f"type {shape.__name__} = {{ {' '.join(fields)} }};"


if __name__ == "__main__":
    print("declare const Plotly: any;", "declare namespace Py {", *declarations(), "}", sep="\n")
