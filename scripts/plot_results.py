"""Draw the README's picture from tested runs: python scripts/plot_results.py LABEL=RUN_FOLDER ..."""

import json
import sys
from pathlib import Path

from matplotlib.figure import Figure

figure = Figure((8, 3.4), layout="constrained")
axes = figure.subplots()
for label, _, folder in (argument.partition("=") for argument in sys.argv[1:]):
    scores = json.loads(Path(folder, "test_metrics.json").read_text())
    minutes = [5 * (step + 1) for step in range(len(scores["by_step"]["mae"]))]
    axes.plot(minutes, scores["by_step"]["mae"], ".-", label=label)
for (name, baseline), style in zip(scores["baselines"].items(), (":", "--"), strict=True):
    axes.plot(minutes, baseline["by_step"]["mae"], style, color="grey", label=name.replace("_", " "))
axes.set(xlabel="minutes ahead", ylabel="test MAE (vehicles in 5 minutes)", ylim=(10, 21), title="PeMSD8")
axes.spines[["top", "right"]].set_visible(False)
figure.legend(loc="outside right center", frameon=False)
figure.savefig(Path(__file__).parents[1] / "docs/pems08.png", dpi=120)
