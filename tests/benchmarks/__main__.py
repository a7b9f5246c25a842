"""Run the benchmarks named, or all of them, and print a Markdown table. Exits 1 if a target is missed."""

import sys
from dataclasses import astuple
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks import (
    audit,
    capture,
    first_use,
    grading,
    in_browser,
    lab,
    lens,
    linked_views,
    own_files,
    reuse,
    serving,
    studies,
)
from tests.support import SHARED

BENCHMARKS = (
    *(
        lens.grid,
        lens.grid_rival,
        reuse.reuse,
        lens.fit,
        capture.capture,
        capture.samples,
        capture.given,
        capture.capture_memory,
        capture.every_token_memory,
        capture.contention,
    ),
    *(audit.audit, audit.table, audit.million, audit.simulation, audit.defaults, audit.real_probes),
    *(first_use.imports, first_use.first_view, first_use.export),
    *(own_files.browser, own_files.uploads, own_files.limits, own_files.activations),
    *(in_browser.browser_speed, in_browser.browser_agreement),
    lab.lab,
    grading.grading,
    *(studies.ingest, studies.scale, studies.site),
    *(serving.startup, serving.views, linked_views.facets, serving.visitors),
)

if __name__ == "__main__":
    known = {benchmark.__name__: benchmark for benchmark in BENCHMARKS}
    if not SHARED.is_dir() or set(sys.argv[1:]) - known.keys():
        sys.exit(f"The benchmarks are {', '.join(known)}. They need the test data in {SHARED}.")
    print("| work | ours | baseline | result | target |\n|---|---|---|---|---|")
    missed = False
    with TemporaryDirectory() as folder:
        for name in sys.argv[1:] or known:
            for figure in known[name](Path(folder)):
                mark = "" if figure.met else " MISSED"
                print("| " + " | ".join(astuple(figure)[:-1]) + mark + " |", flush=True)
                missed |= not figure.met
    sys.exit(missed)
