"""The precomputed files that ship with the package.

`python -m jspace_explorer.explorer.data` rebuilds the scores and the summary. `live.starter` rebuilds the files
that need a model.
"""

from pathlib import Path

HERE = Path(__file__).parent
STARTER_PATH = HERE / "starter.parquet"
STARTER_GRIDS = HERE / "starter_grids.parquet"
STARTER_DETECTOR = HERE / "starter_detector.json"
STARTER_SCORES = HERE / "starter_scores.zip"
FRANK_SUMMARY = HERE / "frank_summary.json"
RECORDED = HERE / "recorded_readouts.json.gz"
