"""Render every declared choice of every page, with the app's own view functions."""

from collections.abc import Iterator
from dataclasses import replace

from ..explorer.cli import terminal
from ..explorer.errors import UserError
from ..explorer.pages.common.request import PageRequest
from ..explorer.pages.common.shapes import View
from ..explorer.pages.registry import PAGES


def every_view(request: PageRequest) -> Iterator[View]:
    """Each distinct view of the request's studies once, with each page's defaults first."""
    choices = [(page, params) for page in PAGES for params in page.exported_choices(replace(request))]
    seen = set()
    for page, params in terminal.with_bar(choices, "views"):
        request.catalog.jobs.report(page.name)
        view = page.render(replace(request, params=params))
        if "error" in view:
            raise UserError(view["error"])
        if (key := tuple(view["state"].items())) not in seen:
            seen.add(key)
            yield view
