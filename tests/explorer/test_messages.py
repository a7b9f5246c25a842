"""No message that can reach a page tells its reader to give a flag."""

import ast
import re

from jspace_explorer.explorer.errors import for_a_page
from jspace_explorer.explorer.results.sentences import SAY_UNTRAINED
from tests.support import ROOT

# Only commands run these.
COMMANDS_ONLY = ("explorer/cli", "explorer/ui/server.py", "live/commands", "live/capture", "live/lens/checking.py")
# The Your file page shows a whole command as an example, and a page puts its own words in the other's place.
EXEMPT = ("python app.py audit results.csv", SAY_UNTRAINED)


def texts_in(node):
    """Each string in the code but the docstrings. An f-string has a placeholder for each of its values."""
    if isinstance(node, ast.JoinedStr):
        yield "".join(part.value if isinstance(part, ast.Constant) else "x" for part in node.values)
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
        for child in ast.iter_child_nodes(node):
            yield from texts_in(child)


def test_every_flag_in_a_message_is_in_the_part_that_a_page_leaves_out():
    paths = [path for package in ("explorer", "live") for path in (ROOT / package).rglob("*.py")]
    shared = [path for path in paths if not path.relative_to(ROOT).as_posix().startswith(COMMANDS_ONLY)]
    texts = [text for path in shared for text in texts_in(ast.parse(path.read_bytes())) if not text.startswith(EXEMPT)]
    with_flags = [text for text in texts if re.search(r"(^| )--[a-z]", text)]
    assert len(with_flags) > 10
    assert [text for text in with_flags if "--" in for_a_page(f" {text}")] == []
