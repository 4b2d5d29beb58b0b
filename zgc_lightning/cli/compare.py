"""`zgc compare`: one config over seeds and variants."""

import argparse
import io
import shlex
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from zgc_lightning import files
from zgc_lightning.cli import options, training
from zgc_lightning.errors import ZgcError
from zgc_lightning.storage import runs

TOPOLOGY = [
    "true image=",
    "shuffled images=--data.shuffle_images=true",
    "no gate=--model.options.zigzag=false",
]


def compare(args: list[str]) -> None:
    """Fit each variant with each seed, and print the mean and the spread of the scores."""
    given, shared = _parser().parse_known_args(args)

    import pandas as pd

    from zgc_lightning.report.text import SCORES

    folder = runs.Run.new(Path(given.config).stem, given.runs / "comparisons").folder
    variants = _variants(
        given.variant, [f"--config={given.config}", f"--runs={folder}", "--final=false", *shared]
    )
    scorers = {"validation": training.validate} | ({"test": training.test} if given.test else {})
    rows, results = [], {}
    for seed in given.seeds:
        for name, flags in variants.items():
            options.note(f"{name}, seed {seed}")
            with redirect_stdout(sys.stderr):
                run = training.fit([*flags, f"--seed_everything={seed}"])
            for split, scorer in scorers.items():
                with redirect_stdout(io.StringIO()):
                    results[split, name] = found = scorer([f"--ckpt_path={run.folder}"])
                about = {"split": split, "variant": name, "seed": seed, "run": run.folder.name}
                rows.append(about | {score: found[score] for score in SCORES})
            files.write_text(folder / "scores.csv", pd.DataFrame(rows).to_csv(index=False))

    print("| split | variant | seeds | MAE | RMSE | MAPE % |\n|---|---|---|---|---|---|")
    for split in scorers:
        for name, group in pd.DataFrame(rows).query("split == @split").groupby("variant", sort=False):
            scores = group[list(SCORES)].astype(float)
            pairs = zip(scores.mean(), scores.std(), strict=True)
            cells = [f"{mean:.4g}" + f" ± {spread:.2g}" * (len(group) > 1) for mean, spread in pairs]
            print(f"| {split} | {name} | {len(group)} | {' | '.join(cells)} |")
        _print_baselines(split, {name: results[split, name] for name in variants})
    for split, first, last in dict.fromkeys((key[0], own["from"], own["to"]) for key, own in results.items()):
        options.note(f"The {split} span runs from {first} to {last}.")
    options.note(f"Mean ± standard deviation. Each run's scores are in {folder / 'scores.csv'}.")


def _parser() -> argparse.ArgumentParser:
    parser = options.Parser(
        "compare", "Fit a config over seeds and variants. Other arguments go to every `zgc fit`."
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
    return parser


def _variants(given: list[str] | None, shared: list[str]) -> dict[str, list[str]]:
    """The flags of each one's fits. A typo in any is found here, before the first fit."""
    from zgc_lightning.training import fitting
    from zgc_lightning.training.job import Job

    if not given:
        fitting.prepare(job := Job("prepare", shared))
        given = TOPOLOGY if job.model.model.needs.images else ["model="]
    variants = {}
    for name, _, flags in (variant.partition("=") for variant in given):
        if name in variants:
            raise ZgcError(f"Two variants are called {name!r}. Give each its own name.")
        variants[name] = [*shared, *shlex.split(flags)]
        if Job("fit", variants[name]).trainer.world_size > 1:
            raise ZgcError("zgc compare fits on one device. Set --trainer.devices 1.")
    return variants


def _print_baselines(split: str, results: dict[str, dict[str, Any]]) -> None:
    """Once, or for each set of variants that were scored on the same forecasts."""
    from zgc_lightning.report.text import SCORES, number

    alike: dict[str, list[str]] = {}
    for name, own in results.items():
        alike.setdefault(str(own["baselines"]), []).append(name)
    for names in alike.values():
        own, which = results[names[0]], f" ({', '.join(names)})" * (len(alike) > 1)
        for name, scores in own["baselines"].items():
            cells = [number(scores[score]) for score in SCORES]
            print(f"| {split} | {name.replace('_', ' ')}{which} | | {' | '.join(cells)} |")
