"""`zgc compare`: one config over seeds and variants."""

import argparse
import io
import shlex
import sys
from contextlib import redirect_stdout
from pathlib import Path

from zgc_lightning import files
from zgc_lightning.storage import runs

TOPOLOGY = [
    "true image=",
    "shuffled images=--data.shuffle_images=true",
    "no gate=--model.options.zigzag=false",
]


def compare(args: list[str]) -> None:
    """Fit each variant with each seed, and print the mean and the spread of the scores."""
    parser = argparse.ArgumentParser(
        "zgc compare",
        description="Fit a config over seeds and variants. Other arguments go to every `zgc fit`.",
        allow_abbrev=False,
    )
    parser.add_argument("--config", required=True)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2], help="the default is 0 1 2")
    parser.add_argument(
        "--variant",
        action="append",
        metavar="NAME=FLAGS",
        help="as in 'wide=--model.options.hidden_size=128'; repeat it. "
        "With a network that takes images, the default compares the true image, shuffled images and no gate",
    )
    parser.add_argument(
        "--test", action="store_true", help="score the test span too, once the recipe is fixed"
    )
    parser.add_argument("--runs", type=Path, default=runs.ROOT, help="the folder of run folders")
    given, shared = parser.parse_known_args(args)

    import pandas as pd

    from zgc_lightning.cli import training
    from zgc_lightning.errors import ZgcError
    from zgc_lightning.report.text import SCORES, number
    from zgc_lightning.training import fitting
    from zgc_lightning.training.job import Job

    folder = runs.Run.new(Path(given.config).stem, given.runs / "comparisons").folder
    variants = {}
    if not given.variant:
        job = Job("prepare", [f"--config={given.config}", *shared])
        fitting.prepare(job)
        given.variant = TOPOLOGY if job.model.model.needs.images else ["model="]
    for name, _, flags in (variant.partition("=") for variant in given.variant):
        variants[name] = [
            f"--config={given.config}",
            f"--runs={folder}",
            "--final=false",
            *shared,
            *shlex.split(flags),
        ]
        if Job("fit", variants[name]).trainer.world_size > 1:  # this also finds a typo before any fit
            raise ZgcError("zgc compare fits on one device. Set --trainer.devices 1.")

    scorers = {"validation": training.validate} | ({"test": training.test} if given.test else {})
    rows, baselines = [], {}
    for seed in given.seeds:
        for name, flags in variants.items():
            print(f"{name}, seed {seed}", file=sys.stderr)
            with redirect_stdout(sys.stderr):
                run = training.fit([*flags, f"--seed_everything={seed}"])
            for split, scorer in scorers.items():
                with redirect_stdout(io.StringIO()):
                    results = scorer([f"--ckpt_path={run.folder}"])
                baselines[split] = results["baselines"]
                rows.append(
                    {"split": split, "variant": name, "seed": seed, "run": run.folder.name}
                    | {score: results[score] for score in SCORES}
                )
            files.write_text(folder / "scores.csv", pd.DataFrame(rows).to_csv(index=False))

    print("| split | variant | seeds | MAE | RMSE | MAPE % |\n|---|---|---|---|---|---|")
    for (split, name), group in pd.DataFrame(rows).groupby(["split", "variant"], sort=False):
        scores = group[list(SCORES)].astype(float)
        cells = [
            f"{mean:.4g}" + f" ± {spread:.2g}" * (len(group) > 1)
            for mean, spread in zip(scores.mean(), scores.std(), strict=True)
        ]
        print(f"| {split} | {name} | {len(group)} | {' | '.join(cells)} |")
    for split, own in baselines.items():
        for name, scores in own.items():
            cells = [number(scores[score]) for score in SCORES]
            print(f"| {split} | {name.replace('_', ' ')} | | {' | '.join(cells)} |")
    print(f"Mean ± standard deviation. Each run's scores are in {folder / 'scores.csv'}.", file=sys.stderr)
