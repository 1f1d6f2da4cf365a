import pytest

nbclient = pytest.importorskip("nbclient")
nbformat = pytest.importorskip("nbformat")
pytest.importorskip("ipykernel")

SHOWN = {
    "dpgen.plot(data)": "image/png",
    "dpgen.gallery(2, n=20, draws=1)": "image/png",
    "board": "text/html",
    "board.table()": "text/html",
    "board.figures['leaderboard']": "image/png",
}


def test_figures_and_leaderboards_display_in_a_fresh_kernel(tmp_path, monkeypatch, request):
    monkeypatch.setenv("PYTHONPATH", str(request.config.rootpath))
    start = (
        "import dpgen; data = dpgen.generate(n=40); board = dpgen.report([dpgen.evaluate(data, lambda X: X[:, 0] > 0)])"
    )
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, [start, *SHOWN])))
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    for cell in notebook.cells[1:]:
        (output,) = cell.outputs
        assert SHOWN[cell.source] in output.data, cell.source
