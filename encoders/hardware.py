"""Which device and precision to compute in."""

import torch

from sportsrec_env.errors import SportsRecError, look_up


def pick_device(name: str = "auto") -> torch.device:
    """`auto` is the GPU where there is one."""
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError) as error:
        raise SportsRecError(
            f"Device {name!r} is not available here. Use cpu, cuda, cuda:N or auto."
        ) from error


def pick_dtype(device: torch.device, precision: str = "auto") -> torch.dtype:
    """`auto` is bf16 where the hardware has it. Emulated, it is slower than fp32.

    With `int8`, it is the type of all but the matrix products.
    """
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    best = torch.bfloat16 if native else torch.float32
    return look_up("precision", precision, {"auto": best, "fp32": torch.float32, "int8": best})
