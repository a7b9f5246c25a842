"""Render every declared choice of every page, with the app's own view functions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ..explorer.catalog import Catalog
from ..explorer.cli import terminal
from ..explorer.errors import UserError
from ..explorer.pages.common.blocks import Link
from ..explorer.pages.common.request import PageRequest
from ..explorer.pages.common.shapes import View
from ..explorer.pages.registry import PAGES
from ..explorer.scores.evaluation import Evaluation


@dataclass(frozen=True)
class Publication:
    """The studies to publish: some of the catalog's, and the user's own files."""

    catalog: Catalog
    names: list[str]
    own: Mapping[str, Evaluation]

    def page_request(self, params: Link) -> PageRequest:
        return PageRequest(self.catalog, params, self.own, exported=self.names)

    def views(self) -> Iterator[View]:
        """Each distinct view once, with each page's defaults first."""
        choices = [(page, params) for page in PAGES for params in page.exported_choices(self.page_request({}))]
        seen = set()
        for page, params in terminal.with_bar(choices, "views"):
            self.catalog.jobs.report(page.name)
            view = page.render(self.page_request(params))
            if "error" in view:
                raise UserError(view["error"])
            if (key := tuple(view["state"].items())) not in seen:
                seen.add(key)
                yield view
