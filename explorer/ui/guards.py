"""Close the doors that Gradio leaves open and this app has no use for."""

from typing import NoReturn

import gradio as gr
from gradio import processing_utils
from starlette.responses import PlainTextResponse
from starlette.routing import Route

# Gradio serves any upload to whoever names its path, and runs ffmpeg on screen recordings.
CLOSED_ROUTES = [
    Route(f"/gradio_api/{name}{{rest:path}}", PlainTextResponse("This app does not offer that.", 403))
    for name in ("file", "process_recording")
]


def forbid_downloads() -> None:
    """Gradio fetches any URL that a request passes off as a file, and has no setting against it."""

    async def refuse(url: str, cache_dir: str) -> NoReturn:
        raise gr.Error("This app does not fetch URLs. Upload the file instead.", print_exception=False)

    processing_utils.async_ssrf_protected_download = refuse
