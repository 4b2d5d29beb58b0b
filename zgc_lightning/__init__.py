"""Forecasts for sensor networks and changing graphs. Names load on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from zgc_lightning.data.graphs import Graph
    from zgc_lightning.data.module import GraphDataModule
    from zgc_lightning.data.series import GraphSeries
    from zgc_lightning.errors import ZgcError
    from zgc_lightning.forecaster import Forecaster
    from zgc_lightning.predictor import load

__all__ = ["Forecaster", "Graph", "GraphDataModule", "GraphSeries", "ZgcError", "load"]

_HOMES = {
    "Forecaster": "forecaster",
    "Graph": "data.graphs",
    "GraphDataModule": "data.module",
    "GraphSeries": "data.series",
    "ZgcError": "errors",
    "load": "predictor",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
