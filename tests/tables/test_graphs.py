import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.data.test_graphs import edges
from tests.helpers import long, readings
from zgc_lightning import ZgcError
from zgc_lightning.tables.format import TableFormat
from zgc_lightning.tables.graphs import GraphFormat, GraphReader
from zgc_lightning.tables.output import to_csv
from zgc_lightning.tables.series import SeriesReader
from zgc_lightning.tables.sources import read_tables

WEIGHTS = {(0, 1): 0.5, (2, 0): 1}


def read(text, ids=("007", "7", "c"), ordered=False, **options):
    Path("graph.csv").write_text(text)
    times = pd.date_range("2024-01-01", periods=4)
    return GraphReader(ids, times, TableFormat(), GraphFormat(**options), ordered).read(
        read_tables("graph.csv", "")
    )[0]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("from,to,weight\n007,7,0.5\nc,007,1\n", {}),
        ("Roads\n\nWeight;Target;SOURCE\n0,5;7;007\n;;\n1;007;c\n", {}),
        ("from,to,weight,road\r\r\n007,7,0.5,A1\r\r\nc,007,1,A2\r\r\n", {}),
        ("to_sensor_id,from_sensor_id,weight\n7,007,0.5\n007,C,1\n", {}),
        ("Ends,,Values\nfrom,to,weight (-)\n,-,-\n007,7,0.5\nc,007,1\n", {}),
        ("007,7,0.5\nc,007,1\n", {"values": "weight"}),
        (",c,7,007\n7,0,0,0\n007,,0.5,0\nc,0,0,1\n", {}),
        ("id,c,7,007\n7,0,0,0\n007,,0.5,0\nc,0,0,1\nTotal,0,0.5,1\n", {}),
        ("c,id,7,007\n0,7,0,0\n,007,0.5,0\n0,c,0,1\n", {}),
        ("c,7,007\n0,0,1\n0,0,0\n0,0.5,0\n", {}),
        ("1,0.5,0\n0,1,0\n1,0,1\n", {"ordered": True}),
    ],
)
def test_lists_and_matrices(text, options):
    assert edges(read(text, **options)) == WEIGHTS


def test_distances_and_bare_edges():
    assert edges(read("from,to,cost\n007,7,2\n7,c,9\n", width=2)) == pytest.approx({(0, 1): np.exp(-1)})
    assert edges(read("a,b\n7,c\n")) == edges(read("7,c\n")) == {(1, 2): 1}


@pytest.mark.parametrize("header", ["id,x,y", "Sensor,Lat,Lon", "Place,lat_deg,lon_deg"])
def test_coordinates(header):
    graph = read(f"{header}\nc,0,1\nother,0,2\n7,0,9\n007,0,0\n", neighbours=1)
    assert set(edges(graph)) == {(0, 2), (2, 0), (1, 2), (2, 1)}


def test_a_dated_graph_holds_until_the_next():
    graphs = read("time,from,to,weight\n2024-01-04,7,c,1\n2024-01-02,007,7,0.5\n2024-01-02,c,007,1\n")
    assert [graph and edges(graph) for graph in graphs] == [None, WEIGHTS, WEIGHTS, {(1, 2): 1}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("from,to\n07,c\n", "'07'"),
        ("time,from,to\n", "no rows"),
        ("from,to,km\n7,c,3\n", "--data.graph_values"),
        ("from,to,weight\n7,c,\n7,007,1\n", "0 or more"),
        ("007,7,c\n0,5,6\n5,0,7\n6,7,0\n", "--data.graph_values"),
        ("007,7,c\n0,300,0\n300,0,420\n0,420,0\n", "--data.graph_values"),
        ("007,7,c\n0,0.4,0\n0,0,1.8\n1.2,0,0\n", "--data.graph_values"),
        ("id,x,y\n7,0,0\nc,1,\n007,2,2\n", "coordinates of 'c' are empty"),
        ("x,y\n0,0\n1,1\n2,2\n", "no column of sensors"),
        ("from,to,distance\n7,c,3km\n", "'3km'"),
        ("from,to,opened\n7,c,1990-05-01\n007,c,2001-01-01\n", "delete its column of dates"),
        ("1,0,0\n0,1,0\n0,0,1\n", "header of ids"),
        ("1,0,0,0\n0,1,0,0\n0,0,1,0\n0,0,0,1\n", "several columns|no graph"),
        ("id,x,y\n7,0,0\nc,1,1\n", "no row for '007'"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(text, message):
    with pytest.raises(ZgcError) as error:
        read(text)
    assert re.search(message, str(error.value))


def test_a_step_has_all_edges_since_the_step_before():
    graphs = read(
        "time,from,to\n2023-05-01,007,c\n2023-06-01,c,7\n2024-01-02 05:00,7,c\n2024-01-02 09:00,007,7\n"
    )
    assert [set(edges(graph)) for graph in graphs] == [{(2, 1)}] * 2 + [{(1, 2), (0, 1)}] * 2


def test_graphs_from_python_follow_the_ids():
    wide, chain = readings(9, range(12)), np.eye(12, k=1)
    right = {(str(node), str(node + 1)) for node in range(11)}
    shuffled = pd.DataFrame(chain).sample(frac=1, random_state=0)
    for graph in (chain, shuffled, [(node, node + 1) for node in range(11)]):
        series = SeriesReader().read(long(wide), graph)
        assert {(series.node_ids[i], series.node_ids[j]) for i, j in edges(series.graph)} == right
    with pytest.raises(ZgcError, match="no order of sensors"):
        SeriesReader().read(long(wide.add_prefix("s")), chain)


def test_only_names_that_start_a_formula_are_escaped():
    names = ["=1+1", "@x", "+a", "-a", "\tb", "007", "-5", "a=b"]
    lines = to_csv(pd.DataFrame({"sensor": names, "forecast": -1})).splitlines()[1:]
    assert lines == [f"{name},-1" for name in ["'=1+1", "'@x", "'+a", "'-a", "'\tb", "007", "-5", "a=b"]]
