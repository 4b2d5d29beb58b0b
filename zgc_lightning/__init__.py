"""Forecasts for sensor networks and changing graphs."""

from typing import TYPE_CHECKING

from zgc_lightning.lazy import on_first_use

if TYPE_CHECKING:
    from zgc_lightning import topology
    from zgc_lightning.api import backtest, fit, load
    from zgc_lightning.contracts import Inputs, Needs, Shape
    from zgc_lightning.data.graphs import Graph
    from zgc_lightning.data.module import GraphDataModule
    from zgc_lightning.data.series import GraphSeries
    from zgc_lightning.errors import ZgcError, ZgcWarning
    from zgc_lightning.predictor import Predictor
    from zgc_lightning.training.forecaster import Forecaster

__all__ = [
    "Forecaster",
    "Graph",
    "GraphDataModule",
    "GraphSeries",
    "Inputs",
    "Needs",
    "Predictor",
    "Shape",
    "ZgcError",
    "ZgcWarning",
    "backtest",
    "fit",
    "load",
    "topology",
]

__getattr__ = on_first_use(
    __name__,
    {
        "api": "backtest fit load",
        "contracts": "Inputs Needs Shape",
        "data.graphs": "Graph",
        "data.module": "GraphDataModule",
        "data.series": "GraphSeries",
        "errors": "ZgcError ZgcWarning",
        "predictor": "Predictor",
        "topology": "topology",
        "training.forecaster": "Forecaster",
    },
)


def __dir__() -> list[str]:
    return __all__
