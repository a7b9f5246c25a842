"""Mocks, synthetic data and process helpers for the tests and benchmarks."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# Public data and reference values that the repository does not carry. docs/contributing.md has its layout.
SHARED = Path(os.environ.get("JSPACE_TEST_DATA", ROOT.parent / "shared"))
