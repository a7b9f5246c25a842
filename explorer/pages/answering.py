"""Answer the widgets' requests for views, searches and cards."""

import threading
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from cachetools import LRUCache

from ..catalog import Catalog
from ..errors import UserError
from ..scores.evaluation import Evaluation
from ..store.jobs import Pending
from .common.blocks import is_waiting, to_json
from .common.request import UPLOAD, Page, PageRequest
from .traces import page as traces

MAX_PARAMETER_LENGTH = 2000
VIEW_CACHE_CHARACTERS = 30_000_000


@dataclass
class Requests:
    """Answers a page's script, in the app's server and in the site's worker alike."""

    catalog: Catalog
    pages: Sequence[Page]
    # Files that the operator named on the command line, for every visitor to see.
    shared: Mapping[str, Evaluation] = field(default_factory=dict)
    # A visitor's upload, by the key of their browser tab.
    upload_of: Callable[[str], Evaluation | None] = lambda _: None

    # Finished views of the studies that everyone sees. A class of visitors asks for the same few.
    _views: LRUCache[Hashable, str] = field(default_factory=lambda: LRUCache(VIEW_CACHE_CHARACTERS, getsizeof=len))
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def page_request(self, params: Mapping[str, Any], visitor: str = "") -> PageRequest:
        own = {UPLOAD: upload} if (upload := self.upload_of(visitor)) else {}
        text = {str(name): str(value)[:MAX_PARAMETER_LENGTH] for name, value in params.items()}
        return PageRequest(self.catalog, text, own | dict(self.shared))

    def _view(self, asked: PageRequest) -> str:
        page = next((p for p in self.pages if p.id == asked.params.get("page")), self.pages[0])
        if UPLOAD in asked.own:
            return to_json(page.render(asked))
        key = self.catalog.version(), frozenset(asked.params.items())
        with self._lock:
            if key in self._views:
                return self._views[key]
        text = to_json(view := page.render(asked))
        if "error" not in view and not is_waiting(view["blocks"]):
            with self._lock, suppress(ValueError):
                self._views[key] = text
        return text

    def answer(self, request: dict[str, Any]) -> str:
        """Return JSON text: for the `action` "view", "search" or "card", or else on the downloads' progress."""
        asked = self.page_request(request.get("params") or {}, str(request.get("visitor", "")))
        try:
            match request.get("action"):
                case "view":
                    return self._view(asked)
                case "search":
                    return to_json(traces.search(asked))
                case "card":
                    return to_json(traces.card(asked))
                case _:
                    return to_json({"progress": self.catalog.download_progress, "problems": self.catalog.problems})
        except (UserError, Pending) as error:
            return to_json({"error": str(error)})
