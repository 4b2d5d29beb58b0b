"""Causal convolution over time."""

from torch import Tensor
from torch.nn import functional


def convolve(x: Tensor, weight: Tensor, bias: Tensor | None, dilation: int = 1) -> Tensor:
    """Output step t is `weight` times the input steps t, t + dilation, ..., joined oldest first.

    Time is the second of four axes, and channels the last. There is no padding, so each output
    belongs to the latest step that it reads, and sees nothing after it.
    """
    kernel = weight.view(len(weight), -1, 1, x.shape[-1]).permute(0, 3, 1, 2)
    return functional.conv2d(x.permute(0, 3, 1, 2), kernel, bias, dilation=(dilation, 1)).permute(0, 2, 3, 1)
