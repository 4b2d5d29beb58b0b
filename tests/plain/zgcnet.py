"""Z-GCNET step by step: both branches, the supports and the CNNs are computed again at every step."""

import torch
from torch.nn import functional as F


def gate_cnn(gate, which, image):
    own = slice(8 * which, 8 * which + 8)
    maps = F.conv2d(image, gate.first.weight[own], gate.first.bias[own], stride=2)
    maps = F.max_pool2d(F.relu(maps), 3, stride=2)
    maps = F.max_pool2d(F.relu(gate.second[which](maps)), 3, stride=2)
    return F.max_pool2d(maps, maps.shape[-1]).flatten(1)


def convolution(network, conv, which, x, window, image):
    """x is (batch, nodes, channels) and window is (batch, time, nodes, channels)."""
    E = network.embedding
    laplacian = F.softmax(F.relu(E @ E.T), dim=1)
    supports = [torch.eye(len(E), dtype=E.dtype, device=E.device), laplacian][: network.supports]
    while len(supports) < network.supports:
        supports.append(laplacian @ supports[-1])
    supports = torch.stack(supports)

    spatial = temporal = x.new_zeros(*x.shape[:2], conv.outputs)
    if conv.V is not None:
        mixed = torch.einsum("knm,bmc->bnkc", supports, x)
        spatial = torch.einsum("bnkc,nkco->bno", mixed, torch.einsum("ne,ekco->nkco", E, conv.V))
    if conv.U is not None:
        if conv.U.shape[1] > window.shape[-1]:
            window = torch.einsum("knm,btmc->btnkc", supports, window).flatten(-2)
        mapped = torch.einsum("btnc,nco->btno", window, torch.einsum("ne,eco->nco", E, conv.U))
        temporal = mapped.permute(0, 2, 3, 1) @ conv.Q
    scale = gate_cnn(network.gate, which, image)[:, None] if network.gate else 1
    return torch.cat([spatial * scale, temporal * scale], -1) + E @ conv.B


def released_step(network, i, x, state, window, image):
    layer = network.layers[i]
    gates = convolution(network, layer.gates, 2 * i, torch.cat([x, state], -1), window, image)
    reset, update = torch.sigmoid(gates).chunk(2, -1)
    x = torch.cat([x, reset * state], -1)
    candidate = torch.tanh(convolution(network, layer.candidate, 2 * i + 1, x, window, image))
    return update * state + (1 - update) * candidate


def paper_step(network, i, x, state, window, image):
    layer = network.layers[i]
    x = convolution(network, layer.convolution, i, x, window, image)
    update, reset = F.relu(layer.gates(torch.cat([state, x], -1))).clamp(max=1).chunk(2, -1)
    candidate = torch.tanh(layer.candidate(torch.cat([reset * state, x], -1)))
    return update * state + (1 - update) * candidate


def forward(network, inputs):
    """The forecast of a `ZGCNET`'s weights."""
    window = inputs.x
    batch, steps, nodes, _ = window.shape
    for i, layer in enumerate(network.layers):
        step = paper_step if hasattr(layer, "convolution") else released_step
        state, states = window.new_zeros(batch, nodes, network.head.in_features), []
        for t in range(steps):
            state = step(network, i, window[:, t], state, window, inputs.image)
            states.append(state)
        window = torch.stack(states, 1)
    return network.head(state).view(batch, nodes, network.horizon, -1).transpose(1, 2)
