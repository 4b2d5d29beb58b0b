"""Against the outputs of the authors' code."""

import json

import numpy as np
import pandas as pd
import torch

from datamodules.pems import PeMSDataModule
from datamodules.tokens import TOKENS, TokenDataModule, read_day
from tests.topology.test_diagrams import points
from zgc_lightning.data.zigzag import SeriesTopology
from zgc_lightning.topology import Topology, persistence_image, render, zigzag_diagrams


def expected(case):
    return [
        sorted([birth, death] for birth, death, count in case[h] for _ in range(count)) for h in ("h0", "h1")
    ]


def diagrams_of(data):
    return SeriesTopology(data.series, data.schema).diagrams()


def test_pems08(golden, real_data):
    images = np.load(golden / "pems08_images.npz")
    cases = json.loads((golden / "pems08_diagrams.json").read_text())
    diagrams = {
        at: diagrams_of(PeMSDataModule(topology=Topology(threshold=at)))
        for at in {case["threshold"] for case in cases}
    }
    drawn = 0
    for case in cases:
        tables = diagrams[case["threshold"]][case["start"]]
        assert [points(table) for table in tables] == expected(case)
        if f"start{case['start']}_h0" in images and case["threshold"] == (
            0.5 if case["start"] == 200 else 0.3
        ):
            both = render(torch.tensor(tables[None]), 12, Topology(dimensions=[0, 1]))[0]
            np.testing.assert_allclose(both, [images[f"start{case['start']}_h{h}"] for h in "01"], atol=1e-5)
            drawn += 2
    assert drawn == len(images)


def test_tokens(golden, real_data):
    images, drawn = np.load(golden / "token_images.npz"), 0
    modules = {name: TokenDataModule(name) for name in TOKENS}
    windows, compared = {name: diagrams_of(data) for name, data in modules.items()}, 0
    for case in json.loads((golden / "token_diagrams.json").read_text()):
        data, start = modules[case["token"]], case["start"]
        graphs = [
            read_day(real_data / "tokens" / name).edge_index for name in data.day_files[start : start + 7]
        ]
        diagrams = zigzag_diagrams(graphs, 100)
        assert [diagram.tolist() for diagram in diagrams] == expected(case)
        row = start - (data.series.times[0] - pd.Timestamp(data.token.start)).days
        if 0 <= row < len(windows[case["token"]]):
            assert [points(table) for table in windows[case["token"]][row]] == expected(case)
            compared += 1
        if (key := f"{case['token']}_start{start}_h0") in images:
            np.testing.assert_allclose(persistence_image(diagrams, 7, 0), images[key], atol=1e-5)
            drawn += 1
    assert drawn == len(images)
    assert compared > 0
