"""Defaults that depend on the machine."""

import ctypes
import platform
import sys

import torch
from lightning.pytorch.callbacks import Callback, TQDMProgressBar


def accelerator(asked: str) -> str:
    """`auto` is CUDA or else the CPU. Apple's GPU lacks the float64 that scores are summed in."""
    if asked == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    return asked


def precision(accelerator: str) -> str:
    """bfloat16 where the hardware has it. Emulated, it is many times slower than float32."""
    if accelerator in ("cuda", "gpu") and torch.cuda.is_available():
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = accelerator == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return "bf16-mixed" if native else "32-true"


def progress_bar(asked: bool | None) -> list[Callback]:
    """A bar on a terminal, redrawn seldom enough to cost nothing."""
    return [TQDMProgressBar(refresh_rate=10)] if (sys.stdout.isatty() if asked is None else asked) else []


def keep_freed_memory() -> None:
    """Have glibc reuse a step's large tensors, instead of mapping and zeroing fresh pages."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_max = -1, -4
        ctypes.CDLL(None).mallopt(mmap_max, 0)
        ctypes.CDLL(None).mallopt(trim_threshold, 2**31 - 1)
