"""The reproduce command."""

import typer

from . import terminal
from .sources import Json, open_catalog


def reproduce(as_json: Json = False) -> None:
    """The preregistered gates beside their published figures. Exits 1 unless Gate D matches."""
    from ..pages.common import blocks as b
    from ..pages.gates.page import reproduction
    from ..pages.gates.registered import REGISTERED
    from ..published import campaign
    from ..stats.intervals import Interval

    result = reproduction(open_catalog().open(campaign.NAME))
    if as_json:
        print(b.to_json(result))
    else:
        rows = []
        for registered in REGISTERED:
            gate, (verdict, mean, _) = result["gates"][registered.letter], registered.published()
            ours = Interval(gate.get("mean_increment", gate.get("mean_delta_pp")), gate["ci_low"], gate["ci_high"])
            cells = [
                b.with_bounds(ours, registered.spec),
                gate["verdict"],
                b.number(mean.value, registered.spec),
                verdict,
            ]
            rows.append([registered.letter, registered.unit, *cells])
        terminal.print_table(["gate", "figure", "recomputed (95% interval)", "verdict", "published", "verdict"], rows)
        for letter, gate in result["gates"].items():
            for name, why in gate["left_out"].items():
                terminal.say(f"Gate {letter} leaves out {name}: {why}.")
        terminal.say("Gates A and B were published with 499 rows that are not public, so they can only come close.")
        matches = (
            "matches the published figures within 0.002"
            if result["matches_published"]
            else "does not match: these are not the published figures"
        )
        terminal.say(f"Gate D {matches}.")
    if not result["matches_published"]:
        raise typer.Exit(1)
