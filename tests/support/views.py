"""Ask for a view as the browser does, and look inside it."""

import json

from jspace_explorer.explorer.pages.answering import Requests
from jspace_explorer.explorer.pages.registry import PAGES


def ask(catalog, action, **params):
    return json.loads(Requests(catalog, PAGES).answer({"action": action, "params": params}))


def render(catalog, page, **params):
    view = ask(catalog, "view", page=page, **params)
    assert "error" not in view, view["error"]
    return view


def text_of(view):
    return json.dumps(view, ensure_ascii=False, default=list)


def find(node, wanted):
    """Every dict inside a view that `wanted` accepts."""
    if isinstance(node, dict) and wanted(node):
        yield node
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list | tuple) else ():
        yield from find(child, wanted)


def blocks_of(view, kind):
    return list(find(view, lambda node: node.get("type") == kind))
