"""A readout as plain HTML. Notebooks run no scripts in a saved or shared output, so the page's grid will not do."""

from html import escape
from math import log

from ..explorer.readouts.schema import Readout, Run

CELL = "padding:0 4px;white-space:pre;text-align:left;max-width:7em;overflow:hidden;color:#1b2230"
HEAT = "88,182,232"


def _shown(token: str) -> str:
    return escape(token.replace(" ", "\u00b7").replace("\n", "\u21b5"))


def _grid(run: Run, title: str) -> str:
    kind, grid = next(iter(run["lenses"].items()))

    def cell(position: int, row: int) -> str:
        entropy, words = grid["entropy"][position][row], [run["vocab"][str(i)] for i in grid["top_ids"][position][row]]
        strength = (1 - entropy / log(run["vocab_size"])) ** 2
        style = f"{CELL};background:rgba({HEAT},{strength:.2f})"
        return f'<td style="{style}" title="{entropy:.2f} nats: {" ".join(map(_shown, words))}">{_shown(words[0])}</td>'

    head = "".join(f'<th style="{CELL}">{_shown(token)}</th>' for token in ["layer", *run["tokens"]])
    first, last = run["band"]
    names = [f"{layer}*" if first <= layer <= last else str(layer) for layer in run["layers"]]
    rows = [
        f'<tr style="background:none"><th style="{CELL}">{name}</th>'
        f"{''.join(cell(position, row) for position in range(len(run['tokens'])))}</tr>"
        for row, name in enumerate(names)
    ]
    return (
        f"<p>{title}: <b>{escape(run['answer'])}</b><br><small>The {kind} lens's top token after each token. "
        "Darker is lower entropy, and * marks the band. Hover for the top ten.</small></p>"
        '<div style="overflow-x:auto"><table style="font:11px/18px monospace;border-collapse:collapse;background:#fff">'
        f"<tr>{head}</tr>{''.join(reversed(rows))}</table></div>"
    )


def readout_html(readout: Readout) -> str:
    """The readout's grid as HTML. An intervention adds its verdict and the edited run's grid."""
    html = _grid(readout, f"{escape(readout['model'])} answers")
    if comparison := readout.get("intervention"):
        html += f"<p>{escape(comparison['verdict'])}</p>{_grid(readout['edited'], 'Edited, it answers')}"
    return html
