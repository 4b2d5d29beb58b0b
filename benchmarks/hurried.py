"""The league under a time limit of half of LightGBM's recorded CPU seconds."""

import pandas as pd

from benchmarks import league, league_tasks
from benchmarks.timing import header, row, show


def run() -> None:
    """Whether the limit is kept, and what it costs."""
    peers, found = league_tasks.peer_scores(), {}
    league_tasks.fit(league_tasks.tasks("chickenpox_hungary")[0], max_epochs=1)
    header("With a time limit", "Task", "Limit", "Fit", "MAE against LightGBM")
    for task in league_tasks.tasks():
        limit = peers[task.name]["lightgbm"]["seconds"] / 2
        own = found[task.name] = league.measure(task, peers[task.name], time_limit=limit) | {"limit": limit}
        row(task.name, show(limit), show(own["seconds"]), f"{own['lightgbm']:.3f}")
    table = pd.DataFrame(found).T
    used = f"at most {(table['seconds'] / table['limit']).max():.0%} of it"
    row("All", "", used, f"{league.geometric_mean(table['lightgbm']):.3f}")
