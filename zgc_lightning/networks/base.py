"""Small things that the networks share. `Shape` and `Inputs` are described in `contracts.py`."""

from torch import Tensor

from zgc_lightning.contracts import Inputs, Shape
from zgc_lightning.errors import ZgcError


def require_share(dropout: float) -> None:
    """Refuse a dropout rate that is no probability."""
    if not 0 <= dropout < 1:
        raise ZgcError(f"dropout must be at least 0 and under 1, not {dropout}.")


def by_step(flat: Tensor, horizon: int) -> Tensor:
    """From a head's `(nodes, batch, horizon * targets)` to `(batch, horizon, nodes, targets)`."""
    return flat.unflatten(-1, (horizon, -1)).permute(1, 2, 0, 3)


def covariate_size(shape: Shape) -> int:
    """The size of `flat_covariates`."""
    return (
        shape.window * shape.past_channels
        + (shape.window + shape.horizon) * shape.future_channels
        + shape.static_channels
    )


def flat_covariates(inputs: Inputs) -> list[Tensor]:
    """Each kind of covariates that there is, as `(nodes, batch, channels)`."""
    dated = [
        part.permute(2, 0, 1, 3).flatten(2)
        for part in (inputs.past_covariates, inputs.future_covariates)
        if part is not None
    ]
    static = inputs.static_covariates
    return dated if static is None else [*dated, static[:, None].expand(-1, len(inputs.x), -1)]
