"""Where torch works, and in what precision."""

import os

import torch


def pick_device(name: str | None = None) -> torch.device:
    """The device of this name or of $RDMTRACK_DEVICE; else CUDA where there is one."""
    name = name or os.environ.get("RDMTRACK_DEVICE")
    name = name or ("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.ones(1).to(name).cpu().to(name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise ValueError(f"device {name!r} is not usable here; try cpu") from error


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware computes in it; emulating it would be slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
