import torch

from zgc_lightning.contracts import Inputs, Shape


def ring(nodes=6, **sizes):
    """A shape whose graph is a weighted, directed ring, with its last node isolated."""
    source = torch.arange(nodes - 1)
    edges = torch.stack([source, source.roll(1)])
    weights = torch.linspace(0.5, 2, nodes - 1)
    return Shape(nodes, edge_index=edges, edge_weight=weights, **{"image_size": 33} | sizes)


def random_inputs(shape, batch=3, dtype=torch.float64):
    def normal(steps, channels):
        return torch.randn(batch, steps, shape.num_nodes, channels, dtype=dtype)

    size = shape.image_size
    return Inputs(
        x=normal(shape.window, shape.in_channels),
        image=torch.rand(batch, shape.image_channels, size, size, dtype=dtype),
        calendar=torch.rand(batch, shape.window, 2, dtype=dtype),
        past=normal(shape.window, shape.out_channels),
        seasons=normal(3 * (shape.window + shape.horizon), shape.out_channels),
        recent=normal(8, shape.out_channels),
    )


def shaken(network):
    """In float64, with no weight left at a start value that could hide a term."""
    with torch.no_grad():
        for parameter in network.parameters():
            parameter += 0.2 * torch.randn_like(parameter)
    return network.double()


def assert_same_function(kind, plain, shape, options):
    """Equal outputs, and equal gradients of every weight. A graph's matrices start in float32."""
    network, inputs, results = shaken(kind(shape, **options)), random_inputs(shape), []
    weights = dict(network.named_parameters())
    for output in (network(inputs), plain.network(weights, shape, **options)(inputs)):
        results.append(
            (
                output,
                *torch.autograd.grad(output.square().mean(), list(weights.values()), materialize_grads=True),
            )
        )
    torch.testing.assert_close(*results, rtol=1e-4, atol=1e-6)
