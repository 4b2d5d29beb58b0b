"""What the plain networks share. `w` holds the weights. Tensors are `(batch, channels, time, nodes)`."""

import torch
from torch.nn import functional as F


def adjacency(shape, like):
    A = like.new_zeros(shape.num_nodes, shape.num_nodes)
    A[tuple(shape.edge_index)] = shape.edge_weight.to(A)
    return A


def gate_cnn(w, which, image):
    own = slice(8 * which, 8 * which + 8)
    maps = F.conv2d(image, w["gate.first.weight"][own], w["gate.first.bias"][own], stride=2)
    maps = F.max_pool2d(F.relu(maps), 3, stride=2)
    maps = F.conv2d(maps, w[f"gate.second.{which}.weight"], w[f"gate.second.{which}.bias"], stride=2)
    maps = F.max_pool2d(F.relu(maps), 3, stride=2)
    return F.max_pool2d(maps, maps.shape[-1]).flatten(1)


def learned_graph(rows, columns, top_k=0):
    scores = rows @ columns.T
    cut = scores < scores.topk(top_k).values[:, -1:] if top_k else torch.zeros_like(scores, dtype=torch.bool)
    return F.softmax(F.relu(scores).masked_fill(cut, -torch.inf), dim=1)


def pointwise(w, name, x):
    return F.conv2d(x, w[f"{name}.weight"][:, :, None, None], w[f"{name}.bias"])


def over_time(w, name, x, dilation=1):
    kernel = w[f"{name}.weight"].unflatten(1, (-1, x.shape[1])).transpose(1, 2)[..., None].contiguous()
    return F.conv2d(x, kernel, w[f"{name}.bias"], dilation=(dilation, 1))
