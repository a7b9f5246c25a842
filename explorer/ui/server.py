"""Put the app together and launch it."""

import hashlib
import json
import re
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import gradio as gr
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route

from ..catalog import Catalog
from ..errors import UserError, first_line
from ..pages.answering import Requests
from ..pages.registry import PAGES
from ..readouts.schema import Offer
from ..scores.evaluation import Evaluation
from ..web import bundle
from .endpoints import add_endpoints
from .guards import CLOSED_ROUTES, forbid_downloads
from .upload import SETTINGS, Uploads
from .visitors import Visitors

HERE = Path(__file__).parent
MAX_QUEUE = 64
PLOTLY_PATH = "jspace/plotly.min.js"
MODULES = bundle.modules(HERE / "app.js")
# Named by their content, so that browsers may keep them.
MODULES_PATH = f"jspace/{hashlib.sha256(json.dumps(MODULES).encode()).hexdigest()[:12]}"
CACHED = {"Cache-Control": "max-age=86400"}
BARE: dict[str, Any] = {"apply_default_css": False, "elem_classes": "j-bare"}


class App(gr.Blocks):
    """Blocks, with the routes that their scripts call."""

    own_routes: list[Route]


def _mount(config: dict[str, Any]) -> str:
    entry = f"{MODULES_PATH}/{bundle.module_name(HERE / 'app.js')}"
    events = sorted(set(re.findall(r'\btrigger\("(\w+)"', "".join(MODULES.values()))))
    return (
        f"// Gradio offers only the events that are quoted here: {events}\n"
        f'import(new URL("{entry}", location)).then((app) => app.mount(server, trigger, {json.dumps(config)}));'
    )


def build(
    catalog: Catalog,
    shared: Mapping[str, Evaluation],
    live: Offer | str,
    add_live_events: Callable[[gr.HTML], None] | None = None,
) -> App:
    """`shared` holds the files that the operator opened for every visitor.

    `live` is what the Live page may ask of a model, or the reason that it has none. `add_live_events` is given the
    component that hosts the page's script.
    """
    visitors = Visitors()
    requests = Requests(catalog, PAGES, shared, visitors.upload_of)

    def answer(request: dict[str, Any]) -> str:
        return requests.answer(request)

    config = {"pages": [page.tab for page in requests.pages], "plotly": PLOTLY_PATH, "live": live, "upload": SETTINGS}
    config |= {"home": "datasets"} if requests.shared else {}
    app = App(title="J-space Explorer", analytics_enabled=False, fill_width=True)
    app.own_routes = [*_script_routes(), *Uploads(visitors, catalog).routes()]
    with app:
        gr.HTML('<div id="j-top"></div>', js_on_load=None, **BARE)
        body = gr.HTML('<div id="j-body"></div>', js_on_load=_mount(config), server_functions=[answer], **BARE)
        if add_live_events:
            add_live_events(body)
        add_endpoints(requests)
    app.queue(max_size=MAX_QUEUE)
    return app


def _script_routes() -> list[Route]:
    def plotly(_: object) -> Response:
        return FileResponse(bundle.plotly_js(), media_type="text/javascript", headers=CACHED)

    async def module(request: Request) -> Response:
        source = MODULES.get(request.path_params["name"])
        return Response(source, media_type="text/javascript", headers=CACHED) if source else Response(status_code=404)

    return [Route(f"/{PLOTLY_PATH}", plotly), Route(f"/{MODULES_PATH}/{{name:path}}", module)]


def _head() -> str:
    # Without these, each level of imports would wait for the one before.
    preloads = "".join(f'<link rel="modulepreload" href="{MODULES_PATH}/{name}">' for name in MODULES)
    return f"{preloads}<style>{bundle.stylesheet(bundle.HERE / 'upload.css', HERE / 'app.css')}</style>"


def launch(app: App, host: str | None, port: int | None) -> None:
    """With no host or port, Gradio uses 127.0.0.1 and a free port from 7860, or what a Space sets."""
    fonts = ["Inter", "system-ui", "sans-serif"]
    theme = gr.themes.Base(primary_hue="blue", neutral_hue="slate", font=fonts, font_mono=["ui-monospace", "monospace"])
    buttons = {"button_primary_background_fill": "#0b5cad", "button_primary_background_fill_dark": "#0b5cad"}
    forbid_downloads()
    # A request takes the interpreter's lock many times, and while a large file is read it waits this long for each.
    sys.setswitchinterval(0.0005)
    try:
        app.launch(
            server_name=host,
            server_port=port,
            theme=theme.set(**buttons),
            head=_head(),
            # Files come by our own route, so Gradio's takes none.
            max_file_size=1,
            ssr_mode=False,
            run_history=False,
            footer_links=[],
            enable_monitoring=False,
            app_kwargs={"routes": [*app.own_routes, *CLOSED_ROUTES]},
        )
    except OSError as error:
        raise UserError(
            f"Could not start the server ({first_line(error)[:80]}). Try another --port or --host."
        ) from error
