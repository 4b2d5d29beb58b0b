"""The part of the released Z-GCNET layer that changes from step to step, with its gradient.

    reset     = sigmoid(bias_r + scale_r * (drive_r[t] + sum_k L^k state W_r[k]))
    candidate = tanh(bias_c + scale_c * (drive_c[t] + sum_k L^k (reset * state) W_c[k]))
    state     = update * state + (1 - update) * concat(candidate, constant)

Autograd would build and add up a gradient of every per-node weight at every step. Here the steps
fill buffers, and each weight's gradient is one product over the whole window.

Nodes lead every tensor, so `L @ state` is one matrix product and the per-node maps one `bmm`.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from zgc_lightning.networks.supports import Learned


def recur(columns: Tensor | None, *tensors: Tensor) -> tuple[Tensor, ...]:
    """Run `Recurrence` in the precision of autocast, if that is on."""
    device = tensors[0].device.type
    if torch.is_autocast_enabled(device):
        tensors = tuple(tensor.to(torch.get_autocast_dtype(device)) for tensor in tensors)
    with torch.autocast(device, enabled=False):
        return Recurrence.apply(columns, *tensors)


class Recurrence(torch.autograd.Function):
    """All states under each support, each `(nodes, time, batch, hidden)`.

    The next layer needs the same products of the supports and the states, so they are returned.
    """

    @staticmethod
    def forward(
        ctx: Any,
        columns: Tensor | None,  # those that each row of L keeps, if not all
        powers: Tensor,  # L, L^2, ...: (supports - 1, nodes, nodes)
        update: Tensor,  # (nodes, batch, hidden)
        constant: Tensor,  # (nodes, batch, hidden / 2)
        drive_r: Tensor,  # (nodes, time, batch, hidden)
        weight_r: Tensor,  # (supports, nodes, hidden, hidden)
        scale_r: Tensor,  # (batch, hidden)
        bias_r: Tensor,  # (nodes, 1, hidden)
        drive_c: Tensor,  # these four likewise, with hidden / 2 outputs
        weight_c: Tensor,
        scale_c: Tensor,
        bias_c: Tensor,
    ) -> tuple[Tensor, ...]:
        states = drive_r.new_empty(len(powers) + 1, *drive_r.shape)
        resets = torch.empty_like(states)  # reset * state, under each support
        steps = []
        for t in range(drive_r.shape[1]):
            sum_r, sum_c, reset = drive_r[:, t], drive_c[:, t], update  # unused at the zero state
            state = states[0, :, t - 1] if t else torch.zeros_like(update)
            if t:
                sum_r = _project(states[:, :, t - 1], weight_r, sum_r)
                reset = torch.addcmul(bias_r, sum_r, scale_r).sigmoid_()
                _into(resets[0, :, t], torch.mul, reset, state)
                sum_c = _project(_spread(powers, columns, resets[:, :, t]), weight_c, sum_c)
            candidate = torch.addcmul(bias_c, sum_c, scale_c).tanh_()
            _into(states[0, :, t], torch.lerp, torch.cat([candidate, constant], -1), state, update)
            _spread(powers, columns, states[:, :, t])
            steps += [sum_r, reset, sum_c, candidate]
        ctx.columns = columns
        ctx.save_for_backward(
            powers, update, constant, weight_r, scale_r, weight_c, scale_c, states, resets, *steps
        )
        return states.unbind()

    @staticmethod
    def backward(ctx: Any, *d_states: Tensor) -> tuple[Tensor | None, ...]:
        powers, update, constant, weight_r, scale_r, weight_c, scale_c, states, resets, *steps = (
            ctx.saved_tensors
        )
        half = constant.shape[-1]
        d_drive_r, d_drive_c = torch.empty_like(states[0]), torch.empty_like(states[0, ..., :half])
        d_drive_r[:, 0] = 0
        d_powers = torch.zeros_like(powers)
        d_update, d_scale_r, d_bias_r, carried = update.new_zeros(4, *update.shape)
        d_constant, d_scale_c, d_bias_c = constant.new_zeros(3, *constant.shape)
        renewal = 1 - update
        d_mixed = [d_state[:, -1].clone() for d_state in d_states]
        back_r, back_c = weight_r.mT.contiguous(), weight_c.mT.contiguous()
        for t in reversed(range(states.shape[2])):
            sum_r, reset, sum_c, candidate = steps[4 * t : 4 * t + 4]
            d_state = _gather(powers, ctx.columns, d_mixed, states[0, :, t], d_powers).add_(carried)
            d_update.addcmul_(d_state, torch.cat([candidate, constant], -1), value=-1)
            d_new = d_state * renewal
            d_constant += d_new[..., half:]
            d_pre = torch.ops.aten.tanh_backward(d_new[..., :half], candidate)
            d_bias_c += d_pre
            d_scale_c.addcmul_(d_pre, sum_c)
            d_sum = _into(d_drive_c[:, t], torch.mul, d_pre, scale_c)
            if t == 0:
                break
            state = states[0, :, t - 1]
            d_update.addcmul_(d_state, state)
            d_reset_state = _gather(
                powers, ctx.columns, [d_sum @ w for w in back_c], resets[0, :, t], d_powers
            )
            carried = d_state.mul_(update).addcmul_(d_reset_state, reset)
            d_pre = torch.ops.aten.sigmoid_backward(d_reset_state.mul_(state), reset)
            d_bias_r += d_pre
            d_scale_r.addcmul_(d_pre, sum_r)
            d_sum = _into(d_drive_r[:, t], torch.mul, d_pre, scale_r)
            d_mixed = [d[:, t - 1].baddbmm(d_sum, w) for d, w in zip(d_states, back_r, strict=True)]
        return (
            None,
            d_powers,
            d_update,
            d_constant,
            d_drive_r,
            _weight_gradient(states[:, :, :-1], d_drive_r[:, 1:]),
            d_scale_r.sum(0),
            d_bias_r.sum(1, keepdim=True),
            d_drive_c,
            _weight_gradient(resets[:, :, 1:], d_drive_c[:, 1:]),
            d_scale_c.sum(0),
            d_bias_c.sum(1, keepdim=True),
        )


def _into(out: Tensor, operation: Callable[..., Tensor], *operands: Tensor) -> Tensor:
    """Write a result straight into part of a buffer. The compiler takes only a copy, which it fuses."""
    return out.copy_(operation(*operands)) if torch.compiler.is_compiling() else operation(*operands, out=out)


def _spread(powers: Tensor, columns: Tensor | None, mixed: Tensor) -> Tensor:
    """Fill `mixed[k]` with `L^k mixed[0]`."""
    for k, power in enumerate(powers, 1):
        if columns is None:
            _into(mixed[k].flatten(1), torch.mm, power, mixed[0].flatten(1))
        else:
            mixed[k] = Learned(power, columns)(mixed[0].flatten(1)).view_as(mixed[0])
    return mixed


def _gather(
    powers: Tensor, columns: Tensor | None, d_mixed: list[Tensor], source: Tensor, d_powers: Tensor
) -> Tensor:
    """The gradient of `_spread`'s source. That of the powers is added to `d_powers`."""
    for power, d_power, d_product in zip(powers, d_powers, d_mixed[1:], strict=True):
        if columns is None:
            d_mixed[0].flatten(1).addmm_(power.T, d_product.flatten(1))
            d_power.addmm_(d_product.flatten(1), source.flatten(1).T)
        else:
            pull = torch.func.vjp(lambda values, x: Learned(values, columns)(x), power, source.flatten(1))[1]
            for total, part in zip((d_power, d_mixed[0].flatten(1)), pull(d_product.flatten(1)), strict=True):
                total += part
    return d_mixed[0]


def _project(mixed: Tensor, weights: Tensor, drive: Tensor) -> Tensor:
    """The drive plus each support's product with its per-node weights."""
    total = drive.baddbmm(mixed[0], weights[0])
    for product, weight in zip(mixed[1:], weights[1:], strict=True):
        total.baddbmm_(product, weight)
    return total


def _weight_gradient(mixed: Tensor, d_sum: Tensor) -> Tensor:
    gradient = mixed.new_empty(*mixed.shape[:2], mixed.shape[-1], d_sum.shape[-1])
    for product, out in zip(mixed, gradient, strict=True):
        _into(out, torch.bmm, product.flatten(1, 2).mT, d_sum.flatten(1, 2))
    return gradient
