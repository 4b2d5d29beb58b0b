import pytest
import torch

from zgc_lightning.training.optimisers import Optimiser, orthogonalise


def test_orthogonalise_keeps_the_singular_vectors():
    matrices = torch.randn(2, 3, 40, 16)
    u, _, vh = torch.linalg.svd(matrices, full_matrices=False)
    values = u.mT @ orthogonalise(matrices) @ vh.mT
    torch.testing.assert_close(values, torch.eye(16).expand_as(values), atol=0.35, rtol=0)


@pytest.mark.parametrize("name", ["muon", "adamw", "adam", "rmsprop"])
def test_optimisers_fit_a_linear_map(name):
    layer, truth, x = (
        torch.nn.Linear(16, 16),
        torch.nn.Linear(16, 16).requires_grad_(False),
        torch.randn(64, 16),
    )
    settings = Optimiser(name, 0.05)
    optimiser = settings.build(layer)
    scheduler = settings.scheduler(optimiser, 200)["scheduler"]
    for _ in range(200):
        optimiser.zero_grad()
        (layer(x) - truth(x)).square().mean().backward()
        optimiser.step()
        scheduler.step()
    assert (layer(x) - truth(x)).abs().mean() < 0.01
    assert scheduler.get_last_lr()[0] == 0


def test_the_step_schedule():
    settings = Optimiser(learning_rate=1, schedule="steps", milestones=[1, 3], cut=0.5)
    scheduler = settings.scheduler(settings.build(torch.nn.Linear(1, 1)), 0)["scheduler"]
    assert [scheduler.lr_lambdas[0](epoch) for epoch in range(5)] == [1, 0.5, 0.5, 0.25, 0.25]
