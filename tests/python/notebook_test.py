"""A real Jupyter kernel runs the manual's notebook."""

from pathlib import Path

import nbformat
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient

NOTEBOOK = Path(__file__).parents[2] / "docs" / "examples" / "python" / "sweep.ipynb"


def run_notebook():
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    kernel = AsyncKernelManager(transport="ipc", ip="kernel")
    NotebookClient(notebook, km=kernel, timeout=120).execute(cleanup_kc=True)
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def test_a_new_kernel_picks_up_the_results_of_the_last(monkeypatch, tmp_path):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    first, second = run_notebook(), run_notebook()
    bars = [each.data["text/html"] for each in first if each.output_type == "display_data"]
    assert len(bars) == 1 and '<progress value="8" max="8">' in bars[0]

    def shown(outputs):
        return [each.data["text/plain"] for each in outputs if each.output_type == "execute_result"]

    # The trials have times in them, so they are equal only if they did not run again.
    assert "seconds=" in shown(first)[-1] and shown(first) == shown(second)
