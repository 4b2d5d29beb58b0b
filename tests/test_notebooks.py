import re

import nbformat
import pytest
from nbclient import NotebookClient

from tests.helpers import ROOT


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("1_quick_start", "2024-01-19 07:10:00"),
        ("2_zigzag_in_pictures", "H1 [[0.5, 3.5]]"),
        ("3_your_own_network", "2024-06-12 05:00:00"),
    ],
)
def test_a_notebook_runs(name, expected):
    notebook = nbformat.read(ROOT / f"notebooks/{name}.ipynb", as_version=4)
    for cell in notebook.cells:
        cell.source = re.sub(r"^EPOCHS = \d+", "EPOCHS = 1", cell.source, flags=re.MULTILINE)
    NotebookClient(notebook, timeout=200).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert expected in str(outputs)
    assert "<Figure size" not in str(
        [output for output in outputs if "image/png" not in output.get("data", {})]
    )
