"""Imports run one way, are all declared, and keep the heavy libraries where they belong."""

import ast
import json
import re
import sys
import tomllib
from graphlib import TopologicalSorter
from importlib.metadata import packages_distributions
from importlib.util import resolve_name

import pytest
from packaging.requirements import Requirement

from jspace_explorer.explorer.web import bundle
from tests.support import ROOT, processes

# A module may import from its own layer and those before it.
EXPLORER_LAYERS = (
    *("errors", "printable", "data", "stats", "audit", "formatting", "store", "tables", "grading", "readouts", "study"),
    *("importers", "published", "scores", "catalog", "plots", "results", "web", "pages", "api", "cli", "ui"),
)
LAYERS = (*(f"explorer.{name}" for name in EXPLORER_LAYERS), "live", "static", "app")
SOURCES = [ROOT / "app.py", *(path for top in ("explorer", "live", "static") for path in (ROOT / top).rglob("*.py"))]
HEAVY = {"gradio", "torch", "transformers", "pandas", "scipy", "sklearn", "pyarrow", "plotly", "lightgbm"}
# Whoever runs the code provides these: a ZeroGPU Space, Pyodide, and Python from 3.14.
PROVIDED = {"spaces", "js", "pyodide", "compression"}


def module_of(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts)


def imports_of(path):
    """Our own modules by their path from the root, and others by their name."""
    package = f"jspace_explorer.{module_of(path)}".rpartition(".")[0]
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{base}.{alias.name}".removeprefix("jspace_explorer.") for alias in node.names)


def layer_of(name):
    # The command that rebuilds the shipped files stands beside the other commands.
    name = name.replace("explorer.data.__main__", "explorer.cli")
    return next((i for i, layer in enumerate(LAYERS) if f"{name}.".startswith(f"{layer}.")), None)


def faults(module, name):
    top = name.partition(".")[0]
    if top in ("explorer", "live", "static") and layer_of(name) > layer_of(module):
        yield "upwards"
    if top == "live" and module.startswith("static") and not module.startswith("static.live"):
        yield "across"
    if top == "gradio" and ".ui." not in module:
        yield "gradio"
    if top in ("torch", "transformers", "accelerate") and not module.startswith(
        ("live.torch", "live.capture", "live.lens")
    ):
        yield "torch"
    if module.startswith("live.run") and top == "live" and not name.startswith("live.run"):
        yield "out of the run"
    if module.startswith(("explorer.stats", "explorer.audit")) and top not in (
        "explorer",
        "numpy",
        *sys.stdlib_module_names,
    ):
        yield "not NumPy"


def test_every_module_imports_only_what_its_layer_may():
    pairs = [(module_of(path), name) for path in SOURCES for name in imports_of(path)]
    assert ("explorer.pages.datasets.page", "explorer.scores.evaluation.Evaluation") in pairs
    assert [(module, name, fault) for module, name in pairs for fault in faults(module, name)] == []
    assert {module_of(path) for path in SOURCES if layer_of(module_of(path)) is None} == {"explorer.__init__"}


@pytest.mark.parametrize(
    ("module", "name", "fault"),
    [
        ("explorer.stats.pairs", "explorer.study.study.Study", "upwards"),
        ("explorer.pages.live", "live.run.request", "upwards"),
        ("static.site", "live.run.request", "across"),
        ("explorer.pages.live", "gradio", "gradio"),
        ("live.service", "torch", "torch"),
        ("live.run.running", "live.torch.engine", "out of the run"),
        ("explorer.stats.pairs", "scipy.special", "not NumPy"),
    ],
)
def test_each_rule_can_fail(module, name, fault):
    assert list(faults(module, name)) == [fault]


def test_no_scripts_import_each_other_in_a_circle():
    scripts = [path for top in ("explorer", "live", "static") for path in (ROOT / top).rglob("*.js")]
    imports = {
        path: [(path.parent / match[2]).resolve() for match in bundle.IMPORT.finditer(path.read_text("utf-8"))]
        for path in scripts
    }
    assert ROOT / "explorer/web/draw.js" in imports[ROOT / "explorer/web/blocks.js"]
    # It raises CycleError, with the circle, if there is one.
    assert set(TopologicalSorter(imports).static_order()) == set(scripts)


def test_every_package_that_is_imported_is_declared():
    def canonical(requirement):
        return re.match(r"[\w-]+", requirement)[0].lower().replace("_", "-")

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    in_wheel = {
        canonical(r) for rs in (project["dependencies"], *project["optional-dependencies"].values()) for r in rs
    }
    pinned = {canonical(line) for line in (ROOT / "requirements.txt").read_text().splitlines() if line[:1].isalpha()}
    tops = {name.partition(".")[0] for path in SOURCES for name in imports_of(path)}
    outside = tops - {"explorer", "live", "static", "__version__"} - PROVIDED - sys.stdlib_module_names
    owners = packages_distributions()
    assert "numpy" in outside
    assert {top for top in outside if not {canonical(name) for name in owners[top]} & in_wheel & pinned} == set()


@pytest.mark.parametrize(
    ("system", "machine", "python", "has_torch"),
    [
        ("darwin", "x86_64", "3.12", False),
        ("linux", "x86_64", "3.15", False),
        ("darwin", "arm64", "3.14", True),
        ("win32", "AMD64", "3.11", True),
    ],
)
def test_torch_is_required_only_where_it_has_a_wheel(system, machine, python, has_torch):
    lines = [line for line in (ROOT / "requirements.txt").read_text().splitlines() if line[:1].isalpha()]
    platform = {"sys_platform": system, "platform_machine": machine, "python_version": python}
    names = {one.name for one in map(Requirement, lines) if not one.marker or one.marker.evaluate(platform)}
    assert ("torch" in names, "accelerate" in names, "gradio" in names) == (has_torch, has_torch, True)


def modules_after(code, cache):
    program = f"import json, sys\ntry:\n    {code}\nfinally:\n    print(json.dumps(list(sys.modules)))"
    done = processes.run(["-c", program], cache, program=[sys.executable], cwd=ROOT)
    assert done.returncode == 0, done.stderr
    return set(json.loads(done.stdout.splitlines()[-1]))


def test_the_library_imports_nothing_heavy_and_changes_no_global_state(cache, tmp_path):
    (tmp_path / "a.csv").write_text("bad,risk\n0,1\n1,2\n")
    state = "(csv.field_size_limit(), list(sys.path), dict(os.environ), list(warnings.filters), numpy.geterr())"
    use = f"jx.auroc([0, 1], [1, 2]); jx.load_study({str(tmp_path / 'a.csv')!r}, wrong='bad', score='risk')"
    code = f"import csv, os, warnings, numpy; a = {state}; import jspace_explorer as jx; {use}; assert a == {state}"
    assert not modules_after(code, cache) & HEAVY


def test_help_and_a_small_report_import_only_what_they_use(cache, tmp_path):
    (tmp_path / "a.csv").write_text("bad,risk\n0,1\n1,2\n")
    report = ["report", str(tmp_path / "a.csv"), "--wrong", "bad", "--score", "risk"]
    assert not modules_after("import app; app.cli(['--help'])", cache) & {"numpy", *HEAVY}
    assert not modules_after(f"import app; app.cli({report})", cache) & HEAVY


@pytest.mark.slow
def test_the_whole_app_is_built_without_importing_torch(cache):
    stop = "from jspace_explorer.explorer.ui import server; server.launch = lambda app, *_: sys.exit(not app.fns)"
    modules = modules_after(f"import app; {stop}; app.cli(['--offline'])", cache)
    assert "jspace_explorer.live.ui.events" in modules and "torch" not in modules
