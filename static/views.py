"""Render every declared choice of every page, with the app's own view functions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from explorer.analysis.book import Book
from explorer.analysis.library import Library
from explorer.errors import UserError
from explorer.views.blocks import Block, Link
from explorer.views.scene import Page, Scene


@dataclass(frozen=True)
class Selection:
    """The studies to publish: some of the library's, and the user's own files."""

    library: Library
    names: list[str]
    own: Mapping[str, Book]

    def scene(self, params: Link) -> Scene:
        return Scene(self.library, params, self.own, exported=self.names)

    def views(self, page: Page) -> Iterator[Block]:
        """Each distinct view once, defaults first."""
        seen = set()
        for count, params in enumerate(page.exported_choices(self.scene({})), start=1):
            self.library.report(f"{page.name}: view {count}")
            view = page.render(self.scene(params))
            if "error" in view:
                raise UserError(view["error"])
            if (key := tuple(view["state"].items())) not in seen:
                seen.add(key)
                yield view
