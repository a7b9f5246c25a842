"""Does an internal signal detect a language model's errors, or only seem to? `import jspace_explorer as jx`.

The positive class is always a wrong answer, and a higher score means likelier wrong.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

# In a checkout this makes explorer/, live/ and static/ its subpackages. In the wheel this file is `__init__.py`.
__path__ = [os.path.dirname(os.path.abspath(__file__))]  # noqa: PTH100, PTH120
__version__ = "0.2.0"

if TYPE_CHECKING:
    from .explorer.api.audit import audit
    from .explorer.api.auroc import auroc
    from .explorer.api.compare import compare
    from .explorer.api.evaluate import evaluate
    from .explorer.api.probe import probe
    from .explorer.api.route import route
    from .explorer.api.studies import load_study
    from .explorer.api.threshold import threshold
    from .explorer.grading.grader import grade
    from .live.api import load_model

# Each is imported on first use, so that a command pays only for what it needs.
_HOMES = {
    "audit": "explorer.api.audit",
    "auroc": "explorer.api.auroc",
    "compare": "explorer.api.compare",
    "evaluate": "explorer.api.evaluate",
    "grade": "explorer.grading.grader",
    "load_model": "live.api",
    "load_study": "explorer.api.studies",
    "probe": "explorer.api.probe",
    "route": "explorer.api.route",
    "threshold": "explorer.api.threshold",
}
__all__ = ["audit", "auroc", "compare", "evaluate", "grade", "load_model", "load_study", "probe", "route", "threshold"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
