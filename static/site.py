"""Write the explorer as a static site.

Data files are scripts, not JSON, because a page opened from disk may load scripts but may not fetch.
They are named by their content, so equal data is stored once and a cached file is never stale.
"""

import base64
import hashlib
import html
import shutil
import zlib
from pathlib import Path
from string import Template
from typing import Any

from cachetools import LRUCache

from ..explorer.errors import UserError
from ..explorer.pages.common.blocks import Block, Link, to_json
from ..explorer.pages.common.request import PageRequest
from ..explorer.pages.confounds.offer import linked_filters
from ..explorer.pages.lab.page import claims_for
from ..explorer.pages.registry import PAGES
from ..explorer.pages.your_file.own_file import EXAMPLE_NAME, example_csv, form_settings
from ..explorer.study.features import FEATURES
from ..explorer.study.packing import packed
from ..explorer.tables.files import TEXT_READERS
from ..explorer.web import bundle
from .folder import replacing_folder
from .live.export import MODEL_CREDIT, SMOLLM2_IN_BROWSER, write_model
from .runtime import CREDIT, write_runtime
from .traces import Store, write_traces
from .views import every_view

HERE = Path(__file__).parent
# This file marks a folder as ours, and lists what we wrote in it.
MARKER = "jspace-site.json"
# Larger files are stored compressed, which keeps a site of the whole campaign small.
PACK_FROM = 2**14
RECENT_BLOCKS = 2000
LARGE_BLOCKS = ("table", "figure")
UPLOAD = form_settings(
    "CSV, TSV, JSON or JSON Lines",
    "It is read in your browser, and sent nowhere.",
    example_folder="",
    suffixes=TEXT_READERS,
)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _write_views(request: PageRequest, store: Store) -> dict[str, str]:
    """Store every view, and return for each page the key of its index.

    When the same block object comes up a second time it is stored apart, and views from then on hold only its key.
    Inside another block, only a table or a figure is worth a file of its own.
    """
    indexes: dict[str, list[tuple[Link, str]]] = {page.id: [] for page in PAGES}
    # By a block's id. It holds the block too, so that Python cannot give that id to another.
    recent = LRUCache[int, tuple[Block, str]](RECENT_BLOCKS)

    def key_if_seen(block: Block) -> object:
        key = (recent[id(block)][1] or store(block)) if id(block) in recent else ""
        recent[id(block)] = block, key
        return key or with_inner_keys(block)

    def with_inner_keys(block: Any) -> object:
        if "blocks" not in block:
            return block
        inner = [key_if_seen(one) if one["type"] in LARGE_BLOCKS else with_inner_keys(one) for one in block["blocks"]]
        return {**block, "blocks": inner}

    for view in every_view(request):
        state = view["state"]
        indexes[state["page"]].append((state, store({**view, "blocks": list(map(key_if_seen, view["blocks"]))})))
    return {page: store(index) for page, index in indexes.items()}


def write_site(
    request: PageRequest,
    out: Path,
    *,
    app_url: str = "",
    base_url: str = "",
    with_weights: bool = False,
    as_space: bool = False,
) -> list[str]:
    """Replace the site in `out` with the request's studies, and return a warning for anything that was left out.

    Pyodide is downloaded unless it is cached. `app_url` is a running app for the site to link to. `base_url` is where
    the site will be hosted, which link previews need. `with_weights` puts the model's weights in the site, and
    `as_space` adds the README that makes the folder a static Space.
    """
    with replacing_folder(out, MARKER) as folder:
        (folder / "data").mkdir()

        def store(value: object) -> str:
            key = _digest(text := to_json(value))
            if len(text) > PACK_FROM:
                text = f'"{base64.b64encode(zlib.compress(text.encode(), 4)).decode()}"'
            (folder / "data" / f"{key}.js").write_bytes(f'JSpace.receive("{key}",{text});\n'.encode())
            return key

        evaluations = {name: request.open(name) for name in request.studies}
        runtime, live, warnings = None, None, []
        try:
            (folder / EXAMPLE_NAME).write_bytes(example_csv(request.catalog))
            runtime = write_runtime(folder, request.catalog.cache)
            live = write_model(folder, request.catalog, SMOLLM2_IN_BROWSER, with_weights=with_weights)
        except UserError as error:
            if with_weights:
                raise UserError(f"The model cannot be put in the site: {error}.") from error
            left_out = "run a new prompt on this site" if runtime else "audit a file, use the lab or run a prompt here"
            warnings.append(f"Visitors cannot {left_out}: {error}. The rest is whole.")
        config = {
            "pages": [page.tab for page in PAGES],
            "plotly": "plotly.min.js",
            "appUrl": app_url,
            "runtime": runtime,
            "live": live,
            "upload": UPLOAD,
            "studies": request.studies,
            "claims": store(packed(claims_for(request), FEATURES)),
            "views": _write_views(request, store),
            "traces": {
                name: write_traces(evaluation, store, linked_filters(request, name))
                for name, evaluation in evaluations.items()
            },
        }
        page = Template((HERE / "index.html").read_text(encoding="utf-8")).substitute(
            style=bundle.stylesheet(bundle.HERE / "upload.css"),
            script=bundle.inline_script(HERE / "site.js", to_json(config)),
            preview=html.escape(f"{base_url.rstrip('/')}/preview.png" if base_url else "preview.png"),
        )
        abouts = (evaluation.study.about for evaluation in evaluations.values())
        credits = [
            f"{about.title}\n{about.credit or 'Supplied by the publisher of this site.'}\n{about.url}"
            for about in abouts
        ]
        if runtime:
            credits.append(CREDIT)
        if live:
            credits.append(MODEL_CREDIT)
        notice = "\n\n".join([*map(str.strip, credits), "Charts are drawn by plotly.js (MIT licence).\n"])
        for name, text in {"index.html": page, "CREDITS.txt": notice}.items():
            (folder / name).write_bytes(text.encode())
        shutil.copyfile(bundle.plotly_js(), folder / "plotly.min.js")
        shutil.copyfile(HERE / "preview.png", folder / "preview.png")
        if as_space:
            shutil.copyfile(HERE / "static_space_card.md", folder / "README.md")
    return warnings
