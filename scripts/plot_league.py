"""Draw the README's picture from what `python -m benchmarks league` has found."""

import json
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

ROOT = Path(__file__).parents[1]
PEERS = {"chronos2": ("Chronos-2", "o", "#0072b2"), "lightgbm": ("LightGBM", "D", "#e69f00")}

table = pd.DataFrame(json.loads((ROOT / "runs/league.json").read_text())).T
table = table.sort_values("chronos2", ascending=False)
figure = Figure((8, 4), layout="constrained")
axes = figure.subplots()
for name, (label, marker, colour) in PEERS.items():
    axes.plot(table[name], table.index.str.replace("_", " "), marker, color=colour, label=f"against {label}")
axes.axvline(1, color="black", linewidth=1)
axes.grid(axis="y", color="0.92")
axes.set(xlabel="zgc's MAE over the peer's: left of the line, zgc is better")
axes.spines[["top", "right"]].set_visible(False)
figure.legend(loc="outside upper center", ncols=2, frameon=False)
figure.savefig(ROOT / "docs/league.png", dpi=120)
