import nbformat
import pytest
from nbclient import NotebookClient

from tests.support import ROOT


@pytest.mark.slow
def test_the_example_notebook_goes_from_frank_s_raw_files_to_a_table_and_a_figure(
    shared, tmp_path, monkeypatch, compiled
):
    monkeypatch.setenv("FRANK_DATA", str(shared / "data/frank"))
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    notebook = nbformat.read(ROOT / "docs/audit.ipynb", as_version=4)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    shown = [output.get("data", {}) for output in outputs]
    assert any("12 of 15 scores survive" in output.get("text", "") for output in outputs)
    assert any("comes from a shortcut" in (html := data.get("text/html", "")) and "<svg" in html for data in shown)
    assert any("application/vnd.plotly.v1+json" in data for data in shown)
    assert "0.532" in compiled((tmp_path / "frank.tex").read_text())
    assert "holds model_name fixed" in (tmp_path / "frank.svg").read_text()
