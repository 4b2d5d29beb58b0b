"""Z-GCNET step by step: both branches, the supports and the CNNs are computed again at every step."""

import torch
from torch.nn import functional as F

from tests.plain.parts import gate_cnn, learned_graph


def network(
    w,
    shape,
    layers=2,
    hidden_size=64,
    supports=2,
    zigzag=True,
    spatial=True,
    temporal=True,
    temporal_powers=False,
    gru="released",
    top_k=0,
    **sizes,
):
    """The forecast as a function of the inputs."""

    def convolution(name, which, x, window, image):
        """x is (batch, nodes, channels) and window is (batch, time, nodes, channels)."""
        E, B = w["embedding"], w[f"{name}.B"]
        laplacian = learned_graph(E, E, top_k)
        links = torch.stack([torch.linalg.matrix_power(laplacian, power) for power in range(supports)])
        over_space = over_time = x.new_zeros(*x.shape[:2], B.shape[1] // 2)
        if spatial:
            mixed = torch.einsum("knm,bmc->bnkc", links, x)
            over_space = torch.einsum(
                "bnkc,nkco->bno", mixed, torch.einsum("ne,ekco->nkco", E, w[f"{name}.V"])
            )
        if temporal:
            if temporal_powers:
                window = torch.einsum("knm,btmc->btnkc", links, window).flatten(-2)
            mapped = torch.einsum("btnc,nco->btno", window, torch.einsum("ne,eco->nco", E, w[f"{name}.U"]))
            over_time = mapped.permute(0, 2, 3, 1) @ w[f"{name}.Q"]
        scale = gate_cnn(w, which, image)[:, None] if zigzag else 1
        return torch.cat([over_space * scale, over_time * scale], -1) + E @ B

    def linear(name, *parts):
        return F.linear(torch.cat(parts, -1), w[f"{name}.weight"], w[f"{name}.bias"])

    def released_step(i, x, state, window, image):
        reset, update = torch.sigmoid(
            convolution(f"layers.{i}.gates", 2 * i, torch.cat([x, state], -1), window, image)
        ).chunk(2, -1)
        candidate = convolution(
            f"layers.{i}.candidate", 2 * i + 1, torch.cat([x, reset * state], -1), window, image
        )
        return update * state + (1 - update) * torch.tanh(candidate)

    def paper_step(i, x, state, window, image):
        x = convolution(f"layers.{i}.convolution", i, x, window, image)
        update, reset = F.relu(linear(f"layers.{i}.gates", state, x)).clamp(max=1).chunk(2, -1)
        return update * state + (1 - update) * torch.tanh(linear(f"layers.{i}.candidate", reset * state, x))

    def forward(inputs):
        window, step = inputs.x, paper_step if gru == "paper" else released_step
        batch, steps, nodes, _ = window.shape
        for i in range(layers):
            state, states = window.new_zeros(batch, nodes, hidden_size), []
            for t in range(steps):
                state = step(i, window[:, t], state, window, inputs.image)
                states.append(state)
            window = torch.stack(states, 1)
        return linear("head", state).view(batch, nodes, shape.horizon, -1).transpose(1, 2)

    return forward
