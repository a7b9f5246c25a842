"""Answer the widgets' requests for views, searches and cards."""

import threading
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from cachetools import LRUCache

from ..catalog import Catalog
from ..detectors.evaluation import Evaluation
from ..errors import UserError
from ..pages import traces
from ..pages.blocks import is_waiting, to_json
from ..pages.request import UPLOAD, Page, PageRequest
from ..store.jobs import Pending
from .visitors import Visitors

MAX_PARAMETER_LENGTH = 2000
VIEW_CACHE_CHARACTERS = 30_000_000


@dataclass
class Requests:
    catalog: Catalog
    pages: Sequence[Page]
    # Files that the operator named on the command line, for every visitor to see.
    shared: Mapping[str, Evaluation] = field(default_factory=dict)
    visitors: Visitors = field(default_factory=Visitors)

    # Finished views of the studies that everyone sees. A class of visitors asks for the same few.
    _views: LRUCache[Hashable, str] = field(default_factory=lambda: LRUCache(VIEW_CACHE_CHARACTERS, getsizeof=len))
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def page_request(self, params: Mapping[str, Any], visitor: str = "") -> PageRequest:
        upload = self.visitors.get(visitor)
        own = {UPLOAD: upload.evaluation} if upload and upload.evaluation else {}
        text = {str(name): str(value)[:MAX_PARAMETER_LENGTH] for name, value in params.items()}
        return PageRequest(self.catalog, text, own | dict(self.shared))

    def _view(self, scene: PageRequest) -> str:
        page = next((p for p in self.pages if p.id == scene.params.get("page")), self.pages[0])
        if UPLOAD in scene.own:
            return to_json(page.render(scene))
        key = self.catalog.version(), frozenset(scene.params.items())
        with self._lock:
            if key in self._views:
                return self._views[key]
        text = to_json(view := page.render(scene))
        if "error" not in view and not is_waiting(view):
            with self._lock, suppress(ValueError):
                self._views[key] = text
        return text

    def answer(self, request: dict[str, Any]) -> str:
        scene = self.page_request(request.get("params") or {}, str(request.get("visitor", "")))
        try:
            match request.get("action"):
                case "view":
                    return self._view(scene)
                case "search":
                    return to_json(traces.search(scene))
                case "card":
                    return to_json(traces.card(scene))
                case _:
                    return to_json({"progress": self.catalog.progress, "problems": self.catalog.problems})
        except (UserError, Pending) as error:
            return to_json({"error": str(error)})
