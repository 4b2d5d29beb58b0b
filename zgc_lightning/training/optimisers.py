"""Optimisers and learning rate schedules, by name."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import torch
from torch import Tensor, nn
from torch.optim import Adam, AdamW, RMSprop
from torch.optim.lr_scheduler import LambdaLR

from zgc_lightning.errors import ZgcError


@dataclass
class Optimiser:
    """How the weights are fitted.

    Args:
        name: The algorithm. `muon` is Muon for weight matrices and AdamW for the rest.
        learning_rate: The highest rate.
        weight_decay: An L2 penalty with `adam` and `rmsprop`, and decoupled decay otherwise.
        decay_embeddings: Whether embeddings decay too. That flattens a graph learned from them.
        schedule: `cosine` or `linear` warms up and then falls to zero at the last step. `steps`
            is constant, but for a cut at each milestone.
        milestones: The epochs at which `steps` cuts the rate.
        cut: The factor of each cut.
    """

    name: Literal["muon", "adamw", "adam", "rmsprop"] = "adamw"
    learning_rate: float = 0.003
    weight_decay: float = 0.0
    decay_embeddings: bool = True
    schedule: Literal["cosine", "linear", "steps"] = "cosine"
    milestones: list[int] = field(default_factory=list)
    cut: float = 0.3

    def __post_init__(self) -> None:
        if not (self.learning_rate > 0 and self.weight_decay >= 0):
            raise ZgcError("optimiser.learning_rate must be above 0, and weight_decay 0 or more.")

    def build(self, network: nn.Module) -> torch.optim.Optimizer:
        """The optimiser of a network."""
        matrices, others, embeddings = [], [], []
        for name, parameter in network.named_parameters():
            if "embedding" in name:
                embeddings.append(parameter)
            elif parameter.ndim > 1 and min(parameter.shape[-2:]) >= 16:
                matrices.append(parameter)
            else:
                others.append(parameter)
        # Said for each group, since Lightning refuses to clip for an optimiser that is fused as a whole.
        fast = {"foreach" if self.name == "rmsprop" else "fused": True}
        groups = [
            {"params": matrices, **fast},
            {"params": others, **fast},
            {"params": embeddings, "weight_decay": self.weight_decay * self.decay_embeddings, **fast},
        ]
        return KINDS[self.name](groups, lr=self.learning_rate, weight_decay=self.weight_decay)

    def scheduler(
        self, optimiser: torch.optim.Optimizer, steps: float, hurry: Callable[[], float] = lambda: 0.0
    ) -> dict[str, Any]:
        """Lightning's description of a schedule of this many steps. `hurry` may end it sooner."""
        if self.schedule == "steps":
            cuts = LambdaLR(optimiser, lambda epoch: self.cut ** sum(epoch >= at for at in self.milestones))
            return {"scheduler": cuts, "interval": "epoch"}
        if not 0 <= steps < math.inf:
            raise ZgcError(f"A {self.schedule} schedule needs an end. Set trainer.max_epochs.")

        def factor(step: int) -> float:
            done = min(max(step / max(steps, 1), hurry()), 1)
            fall = 1 - done if self.schedule == "linear" else (1 + math.cos(math.pi * done)) / 2
            return min(max((step + 1) / min(1 + steps / 20, 200), 20 * hurry()), 1) * fall

        return {"scheduler": LambdaLR(optimiser, factor), "interval": "step"}


class Muon(AdamW):
    """Orthogonalised momentum for the first group (arXiv 2502.16982), and AdamW for the others.

    `torch.optim.Muon` takes neither stacks of matrices, which Z-GCNET's pools are, nor other
    parameters, and it works in bfloat16, which is slow on most CPUs.
    """

    def __init__(self, groups: list[dict[str, Any]], **options: Any) -> None:
        super().__init__(groups, betas=(0.9, 0.99), **options)

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """Update the matrices, and leave the gradients of the rest to AdamW."""
        loss = closure() if closure else None
        if weights := [weight for weight in self.param_groups[0]["params"] if weight.grad is not None]:
            self._update(weights, self.param_groups[0]["lr"], self.param_groups[0]["weight_decay"])
        super().step()
        return loss

    @torch.no_grad()
    def _update(self, weights: list[Any], rate: float, decay: float) -> None:
        for weight in weights:
            if not self.state[weight]:
                self.state[weight].update(step=torch.zeros(()), momentum=torch.zeros_like(weight))
        gradients, momenta = [one.grad for one in weights], [self.state[one]["momentum"] for one in weights]
        torch._foreach_lerp_(momenta, gradients, 0.05)
        torch._foreach_lerp_(gradients, momenta, 0.95)
        torch._foreach_mul_(weights, 1 - rate * decay)
        for weight, direction in zip(weights, map(orthogonalise, gradients), strict=True):
            size = 0.2 * max(weight.shape[-2:]) ** 0.5  # that of an AdamW step
            weight.sub_(direction, alpha=size * rate)
            weight.grad = None


def orthogonalise(matrices: Tensor) -> Tensor:
    """Bring the singular values of the last two axes near 1, by five Newton-Schulz steps."""
    if matrices.shape[-2] > matrices.shape[-1]:
        return orthogonalise(matrices.mT).mT
    x = matrices.reshape(-1, *matrices.shape[-2:])
    x = x / torch.linalg.matrix_norm(x, keepdim=True).clamp(min=1e-12)
    for _ in range(5):
        gram = x @ x.mT
        x = x.baddbmm(gram.baddbmm(gram, gram, beta=-4.7750, alpha=2.0315), x, beta=3.4445)
    return x.view(matrices.shape)


KINDS: dict[str, Any] = {"muon": Muon, "adamw": AdamW, "adam": Adam, "rmsprop": RMSprop}
