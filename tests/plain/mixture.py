"""The default network, one member and one pair at a time."""

import torch
from torch.nn import functional as F


def forward(w, inputs, members):
    """`(members and the prior, quantiles, steps, batch)`, outside training."""

    def one(trunk, member, pair):
        def dense(name, x):
            return w[f"{name}.weight"][member] @ x + w[f"{name}.bias"][member, :, 0]

        h, series = dense(f"{trunk}.summary", inputs.summary[:, pair]), inputs.series[pair]
        if trunk == "members":
            h = h + dense(
                "particulars",
                torch.cat([inputs.particulars[:, pair], w["embedding"][series, member] * (series >= 0)]),
            )
        for block in (0, 2):
            h = h + dense(f"{trunk}.blocks.{block + 1}", F.relu(dense(f"{trunk}.blocks.{block}", h)))
        shift, gain, liking = dense(f"{trunk}.state", h).split([32, 32, 28])
        steps = []
        for step in range(inputs.baselines.shape[1]):
            baselines = inputs.baselines[:, step, pair]
            z = dense(
                f"{trunk}.step",
                torch.cat(
                    [baselines.sign() * (1 + baselines.abs()).log(), inputs.step_summary[:, step, pair]]
                ),
            )
            if trunk == "members":
                z = z + dense("step_particulars", inputs.step_particulars[:, step, pair])
            z = F.relu(shift + z * (1 + gain / 2))
            logits, (residual, free), gaps = dense(
                f"{trunk}.output", z + F.relu(dense(f"{trunk}.step_block", z))
            ).split([28, 2, 4])
            offered = torch.cat([inputs.offered[:, 0], torch.ones(1)]) > 0
            options = torch.cat([baselines, (inputs.usual[0, pair] + inputs.usual[1, pair] * free)[None]])
            median = (logits + 0.3 * liking)[offered].softmax(0) @ options[offered] + 0.2 * residual
            a, b, c, d = F.softplus(2 * gaps - 0.5)
            steps.append(
                torch.stack(
                    [median - 0.6 * a - c, median - 0.6 * a, median, median + 0.6 * b, median + 0.6 * b + d]
                )
            )
        return torch.stack(steps, 1)

    trunks = [("members", member) for member in range(members)] + [("prior", 0)]
    return torch.stack(
        [torch.stack([one(*trunk, pair) for pair in range(len(inputs.series))], 2) for trunk in trunks]
    )
