import nbformat
import pytest
from nbclient import NotebookClient

from tests.support import ROOT


@pytest.mark.slow
def test_the_example_notebook_goes_from_a_dataframe_to_a_finding_and_a_figure(tmp_path, monkeypatch):
    monkeypatch.setenv("JSPACE_CACHE", str(tmp_path))
    notebook = nbformat.read(ROOT / "docs/audit.ipynb", as_version=4)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": ROOT}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    shown = [output.get("data", {}) for output in outputs]
    assert "shortcut\n" in [output.get("text") for output in outputs]
    assert any("comes from a shortcut" in (html := data.get("text/html", "")) and "<svg" in html for data in shown)
    assert any("application/vnd.plotly.v1+json" in data for data in shown)
