import re

import nbformat
import pytest
from nbclient import NotebookClient

from tests.helpers import ROOT

EXPECTED = {
    "1_quick_start": ["2024-01-19 07:10:00", "image/png"],
    "2_zigzag_in_pictures": ["H1 [[0.5, 3.5]]", "image/png"],
    "3_your_own_network": ["2024-06-12 05:00:00"],
    "4_a_working_week": [
        "6 cells of -9999",
        "q0.75",
        "spike",
        "stuck",
        "2024-01-18",
        "Wrote week",
        "image/png",
    ],
}
SHORT_EPOCHS = "from zgc_lightning.training.trainers import DEFAULTS; DEFAULTS['limit_train_batches'] = 3"


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_runs(path):
    notebook = nbformat.read(path, as_version=4)
    for cell in notebook.cells:
        cell.source = re.sub(r"^EPOCHS = \d+", "EPOCHS = 1", cell.source, flags=re.MULTILINE)
    if any("fit" in cell.source for cell in notebook.cells if cell.cell_type == "code"):
        notebook.cells.insert(0, nbformat.v4.new_code_cell(SHORT_EPOCHS))
    NotebookClient(notebook, timeout=300).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [text for text in EXPECTED[path.stem] if text not in str(outputs)] == []
    undrawn = [output for output in outputs if "image/png" not in output.get("data", {})]
    assert "<Figure size" not in str(undrawn)
