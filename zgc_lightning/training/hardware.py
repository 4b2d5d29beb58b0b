"""Defaults that depend on the machine, and a word on what they are."""

import ctypes
import platform
import warnings
from pathlib import Path

import torch
from lightning import Trainer


def accelerator(asked: str) -> str:
    """`auto` is CUDA or else the CPU. Apple's GPU has not been tried, and must be asked for."""
    with warnings.catch_warnings(action="ignore"):  # `describe` says why there is no CUDA
        return asked if asked != "auto" else "cuda" if torch.cuda.is_available() else "cpu"


def precision(accelerator: str) -> str:
    """bfloat16 where the hardware has it. Emulated, it is many times slower than float32."""
    if accelerator in ("cuda", "gpu") and torch.cuda.is_available():
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = accelerator == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
    return "bf16-mixed" if native else "32-true"


def describe(trainer: Trainer) -> str:
    """The device and the precision, and why a GPU that is there goes unused."""
    device = trainer.strategy.root_device
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else device.type.upper()
    line = f"{trainer.world_size} x " * (trainer.world_size > 1) + f"{name}, {trainer.precision}"
    return f"{line}; {reason}" if device.type == "cpu" and (reason := unused_gpu()) else line


def unused_gpu() -> str | None:
    """Why the CPU is at work on a machine that has a GPU."""
    if torch.backends.mps.is_available():
        return "Apple's GPU is used only with --trainer.accelerator mps"
    if not has_nvidia_driver():
        return None
    if torch.version.cuda is None:
        return "the NVIDIA GPU is not used, since this build of torch has no CUDA. Install one that has"
    try:
        torch.cuda.init()
    except (RuntimeError, AssertionError) as error:
        cause = str(error).split(". ")[0].strip()
        return f"the NVIDIA GPU is not used: {cause}. This torch needs a driver for CUDA {torch.version.cuda}"
    return "the NVIDIA GPU is not used, since trainer.accelerator is cpu"


def has_nvidia_driver() -> bool:
    """Whether the machine has one, of whatever age."""
    return any(
        map(
            Path.exists,
            map(Path, ("/proc/driver/nvidia/version", "/dev/dxg", "C:/Windows/System32/nvcuda.dll")),
        )
    )


def keep_freed_memory() -> None:
    """Have glibc reuse a step's large tensors, instead of mapping and zeroing fresh pages."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_max = -1, -4
        ctypes.CDLL(None).mallopt(mmap_max, 0)
        ctypes.CDLL(None).mallopt(trim_threshold, 2**31 - 1)
