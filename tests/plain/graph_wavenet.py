"""Graph WaveNet with dense matrices. Every skip connection is computed at every step."""

import torch
from torch.nn import functional as F

from tests.plain.parts import adjacency, gate_cnn, learned_graph, over_time, pointwise


def network(
    w,
    shape,
    blocks=4,
    layers=2,
    kernel_size=2,
    order=2,
    diffusion=True,
    adaptive=True,
    time_of_day=True,
    dropout=0.3,
    zigzag=False,
    top_k=0,
    **sizes,
):
    """The forecast as a function of the inputs, in training mode."""
    while 1 + (kernel_size - 1) * (2**layers - 1) * blocks < shape.window:
        blocks += 1
    dilations = [2**layer for _ in range(blocks) for layer in range(layers)]
    A = adjacency(shape, w["start.bias"])
    directions = ([A] if torch.equal(A, A.T) else [A, A.T]) * diffusion
    fixed = [one / one.sum(1, keepdim=True).clamp(min=1e-30) for one in directions]

    def forward(inputs):
        x = inputs.x
        if time_of_day:
            x = torch.cat([x, inputs.calendar[:, :, None, :1].expand(*x.shape[:3], 1)], -1)
        padding = 1 + (kernel_size - 1) * sum(dilations) - shape.window
        x = pointwise(w, "start", F.pad(x.permute(0, 3, 1, 2), (0, 0, padding, 0)).contiguous())
        graphs, skip = fixed + ([learned_graph(*w["embedding"], top_k)] if adaptive else []), 0
        for i, (dilation, to_skip) in enumerate(
            zip(dilations, w["head.0.weight"].split(x.shape[1], 1), strict=True)
        ):
            signal, gate = over_time(w, f"taps.{i}", x, dilation).chunk(2, 1)
            h = torch.tanh(signal) * torch.sigmoid(gate)
            skip = F.conv2d(h, to_skip[:, :, None, None]) + (skip[:, :, -h.shape[2] :] if i else 0)
            if i == len(dilations) - 1:
                break
            layer, terms = f"diffusions.{i}", [h]
            for graph in graphs:
                hop = h
                for _ in range(order):
                    hop = torch.einsum("nm,bctm->bctn", graph, hop)
                    terms.append(hop)
            weight = torch.cat([w[f"{layer}.own.weight"], *w[f"{layer}.weights"].mT], 1)
            mixed = F.conv2d(torch.cat(terms, 1), weight[:, :, None, None], w[f"{layer}.own.bias"])
            if zigzag:
                mixed = mixed * gate_cnn(w, i, inputs.image)[:, :, None, None]
            x = F.dropout(mixed, dropout) + x[:, :, -h.shape[2] :]
            x = F.batch_norm(x, None, None, w[f"{layer}.norm.weight"], w[f"{layer}.norm.bias"], training=True)
        y = pointwise(
            w, "head.4", F.relu(pointwise(w, "head.2", F.relu(skip + w["head.0.bias"][:, None, None])))
        )
        return y[:, :, -1].unflatten(1, (shape.horizon, -1)).transpose(2, 3)

    return forward
