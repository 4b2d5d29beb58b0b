"""Graph WaveNet with dense matrices, on `(batch, channels, time, nodes)`. Every skip connection
is computed at every step, and diffusion goes one hop at a time."""

import torch
from torch.nn import functional as F

from tests.plain.stgcn import over_time, pointwise


def forward(network, inputs):
    """The forecast of a `GraphWaveNet`'s weights."""
    x = inputs.x
    if network.time_of_day:
        x = torch.cat([x, inputs.calendar[:, :, None, :1].expand(*x.shape[:3], 1)], -1)
    x = pointwise(network.start, F.pad(x.permute(0, 3, 1, 2), (0, 0, network.padding, 0)).contiguous())

    nodes = x.shape[-1]
    graphs = list(network.fixed.dense.split(nodes, 1)[:: network.order]) if network.fixed else []
    if network.embedding is not None:
        graphs.append(F.softmax(F.relu(network.embedding[0] @ network.embedding[1].T), dim=1))

    skips, _, hidden, _, output = network.head
    skip = 0
    for i, (taps, to_skip) in enumerate(zip(network.taps, skips.weight.split(x.shape[1], 1), strict=True)):
        signal, gate = over_time(taps, x, network.dilations[i]).chunk(2, 1)
        h = torch.tanh(signal) * torch.sigmoid(gate)
        skip = F.conv2d(h, to_skip[:, :, None, None]) + (skip[:, :, -h.shape[2] :] if i else 0)
        if i == len(network.diffusions):
            break
        layer, terms = network.diffusions[i], [h]
        for graph in graphs:
            hop = h
            for _ in range(network.order):
                hop = torch.einsum("nm,bctm->bctn", graph, hop)
                terms.append(hop)
        weight = torch.cat([layer.own.weight, *layer.weights.mT], 1)
        mixed = F.conv2d(torch.cat(terms, 1), weight[:, :, None, None], layer.own.bias)
        if network.gate:
            mixed = mixed * network.gate(inputs.image)[i][:, :, None, None]
        x, norm = (F.dropout(mixed, layer.dropout.p, layer.training) + x[:, :, -h.shape[2] :], layer.norm)
        x = F.batch_norm(x, norm.running_mean, norm.running_var, norm.weight, norm.bias, norm.training)
    y = pointwise(output, F.relu(pointwise(hidden, F.relu(skip + skips.bias[:, None, None]))))
    return y[:, :, -1].unflatten(1, (network.horizon, -1)).transpose(2, 3)
