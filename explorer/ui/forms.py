"""What the upload form and the live form share."""

import html
from typing import Any

import gradio as gr

from ..errors import UserError

# Event options that keep an internal handler out of the public API.
PRIVATE: dict[str, Any] = {"api_visibility": "private"}


def markup(text: str, style: str = "prose") -> str:
    """Gradio's own messages and Markdown both interpret their text, so ours goes through here."""
    role = ' role="alert"' if style == "warning" else ""
    return f'<div class="j-root"><p class="j-{style}"{role}>{html.escape(text)}</p></div>' if text else ""


def message(text: str = "", style: str = "prose") -> gr.HTML:
    return gr.HTML(markup(text, style), apply_default_css=False, js_on_load=None, elem_classes="j-bare")


def hidden_text() -> gr.Textbox:
    """Carries a string between a handler and the page's script."""
    return gr.Textbox(visible=False)


def api_error(error: UserError) -> gr.Error:
    return gr.Error(html.escape(str(error), quote=False), print_exception=False)
