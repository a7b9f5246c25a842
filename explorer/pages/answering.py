"""Answer the widgets' requests for views, traces and cards."""

import threading
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from cachetools import LRUCache

from ..catalog import Catalog
from ..errors import UserError, for_a_page
from ..scores.evaluation import Evaluation
from ..store.jobs import Pending, waiting_for
from .common.blocks import is_waiting, to_json
from .common.request import UPLOAD, Page, PageRequest
from .lab import page as lab
from .traces import page as traces
from .traces.parts import part_of

MAX_PARAMETER_LENGTH, MAX_PARTS = 2000, 100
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
        """Return JSON text: for the request's `action`, or with no known one on the downloads' progress."""
        params = dict(request.get("params") or {})
        # The names of some parts, or a selection of rows. Either may be longer than a parameter.
        bulk = str(params.pop("bulk", ""))
        asked = self.page_request(params, str(request.get("visitor", "")))
        try:
            match request.get("action"):
                case "view":
                    return self._view(asked)
                case "parts":
                    names = bulk.split("\n")[:MAX_PARTS]
                    return to_json(waiting_for(lambda: [part_of(asked.evaluation, name) for name in names]))
                case "audit":
                    return to_json(waiting_for(lambda: traces.audit_selection(asked, bulk)))
                case "lab":
                    return to_json(lab.result_of(waiting_for(lambda: lab.claims_for(asked)), asked.params))
                case "card":
                    return to_json(traces.card(asked))
                case _:
                    problems = list(map(for_a_page, self.catalog.problems))
                    return to_json({"progress": self.catalog.download_progress, "problems": problems})
        except (UserError, Pending) as error:
            return to_json({"error": for_a_page(error)})
