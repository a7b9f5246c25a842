"""Answer the widgets' requests for views, searches and cards."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from explorer.analysis.book import Book
from explorer.analysis.jobs import Pending
from explorer.analysis.library import Library
from explorer.errors import UserError
from explorer.ui.visitors import Visitors
from explorer.views import traces
from explorer.views.blocks import to_json
from explorer.views.scene import UPLOAD, Page, Scene

MAX_PARAMETER_LENGTH = 2000


@dataclass
class Requests:
    library: Library
    pages: Sequence[Page]
    # Files that the operator named on the command line, for every visitor to see.
    shared: Mapping[str, Book] = field(default_factory=dict)
    visitors: Visitors = field(default_factory=Visitors)

    def scene(self, params: Mapping[str, Any], visitor: str = "") -> Scene:
        upload = self.visitors.get(visitor)
        own = {UPLOAD: upload.book} if upload and upload.book else {}
        text = {str(name): str(value)[:MAX_PARAMETER_LENGTH] for name, value in params.items()}
        return Scene(self.library, text, own | dict(self.shared))

    def answer(self, request: dict[str, Any]) -> str:
        scene = self.scene(request.get("params") or {}, str(request.get("visitor", "")))
        try:
            match request.get("action"):
                case "view":
                    page = next((p for p in self.pages if p.id == scene.params.get("page")), self.pages[0])
                    return to_json(page.render(scene))
                case "search":
                    return to_json(traces.search(scene))
                case "card":
                    return to_json(traces.card(scene))
                case _:
                    return to_json({"progress": self.library.progress, "problems": self.library.problems})
        except (UserError, Pending) as error:
            return to_json({"error": str(error)})
