"""A default fit on every task of the league, against the peers' recorded scores."""

import json
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import league_tasks
from benchmarks.timing import header, row, show

PEERS = {"chronos2": "Chronos-2", "lightgbm": "LightGBM", "blend": "Their blend"}
NAIVE = "last", "seasonal"
RESULTS = Path("runs/league.json")  # for scripts/plot_league.py


def run() -> None:
    """One seed. A time is that of `fit`, from the DataFrames, in a process that has fitted before."""
    peers, found = league_tasks.peer_scores(), {}
    league_tasks.fit(league_tasks.tasks("chickenpox_hungary")[0], max_epochs=1)
    columns = "MAE", *PEERS.values(), "Best naive", "Pinball, Chronos-2", "Coverage", "Fit"
    header("The league: MAE, and its ratio to each peer's", "Task", *columns)
    for task in league_tasks.tasks():
        own = found[task.name] = measure(task, peers[task.name])
        ratios = (f"{own[name]:.3f}" for name in (*PEERS, "naive", "pinball ratio"))
        row(task.name, f"{own['mae']:.4g}", *ratios, f"{own['coverage']:.0%}", show(own["seconds"]))
    RESULTS.parent.mkdir(exist_ok=True)
    RESULTS.write_text(json.dumps(found, indent=1))
    summarise(pd.DataFrame(found).T)


def measure(
    task: league_tasks.Task, peers: dict[str, dict[str, float]], **options: float
) -> dict[str, float]:
    """Fit and score, with the ratios to the peers."""
    league_tasks.known(task, task.cutoff)
    start = time.perf_counter()
    model = league_tasks.fit(task, **options)
    own = {"seconds": time.perf_counter() - start} | league_tasks.score(task, model)
    own |= {name: own["mae"] / peers[name]["mae"] for name in PEERS}
    own["naive"] = own["mae"] / min(peers[name]["mae"] for name in NAIVE)
    return own | {"pinball ratio": own["pinball"] / peers["chronos2"]["pinball"]}


def summarise(table: pd.DataFrame) -> None:
    """Ratios are geometric means over the tasks."""
    header("The league in all", "Measure", "Value")
    for name, title in PEERS.items():
        row(f"MAE against {title}", f"{geometric_mean(table[name]):.3f}")
    row("Pinball loss against Chronos-2", f"{geometric_mean(table['pinball ratio']):.3f}")
    for title, names in {"its best peer": list(PEERS), "its best naive forecast": ["naive"]}.items():
        worst = table[names].max(axis=1)
        row(f"The worst task, against {title}", f"{worst.max():.3f} ({worst.idxmax()})")
    coverage, seconds = table["coverage"], table["seconds"]
    row(
        "Coverage of the 90% interval",
        f"{coverage.mean():.1%} ({coverage.min():.0%} to {coverage.max():.0%})",
    )
    row("A fit: the median, and the longest", f"{show(seconds.median())}, {show(seconds.max())}")


def geometric_mean(ratios: pd.Series) -> float:
    """So that half on one task makes up for twice on another."""
    return float(np.exp(np.log(ratios).mean()))
