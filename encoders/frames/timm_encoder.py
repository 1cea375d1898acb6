"""Any timm model as a frame encoder."""

from collections.abc import Callable
from copy import deepcopy
from functools import cached_property, lru_cache

import numpy as np
import timm
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sportsrec_encoders.frames.fused_swin import can_fuse, fuse
from sportsrec_encoders.hardware import pick_device, pick_dtype
from sportsrec_env.errors import SportsRecError, look_up
from sportsrec_env.storage import digest

# On a CPU, more frames at once overflow its cache and run slower.
_CPU_BATCH = 4
# Goes up when `embed` would give other numbers for the same weights.
_REVISION = 2


class TimmEncoder:
    """The pooled features of a frozen, pretrained image model.

    Frames are resized whole: a centre crop would cut off an athlete who stands to one side.
    The first convolution is always in fp32. It takes differences of nearly equal pixels, and in
    bf16 its error would be ten times that of all the other layers.

    Args:
        name: A timm model's name, such as `resnet50.a1_in1k`.
        device: `auto`, `cpu` or `cuda`.
        precision: `auto` for bf16 where the hardware has it, `fp32`, or `int8` for Swin on a CPU.
    """

    stream = "rgb"

    def __init__(self, name: str, *, device: str = "auto", precision: str = "auto") -> None:
        _check_weights_exist(name)
        self.name = name
        self.device = pick_device(device)
        self.dtype, self.int8 = pick_dtype(self.device, precision), precision == "int8"

    def __getstate__(self) -> dict[str, object]:
        # A worker loads the weights for itself, once.
        return {name: getattr(self, name) for name in ("name", "device", "dtype", "int8")}

    @cached_property
    def model(self) -> nn.Module:
        """The fp32 model as timm makes it. It is downloaded on first use."""
        return _pretrained(self.name)

    def cache_key(self) -> str:
        weights = (tensor.numpy() for tensor in self.model.state_dict().values())
        how = str(self.dtype) + " int8" * self.int8 + " bilinear" * (self._resizing == "bilinear")
        return digest(_REVISION, self.name, how, *weights)

    @torch.inference_mode()
    def embed(self, frames: np.ndarray) -> np.ndarray:
        # A fresh copy: the strides of `frame[None]` lead to other kernels, which round otherwise.
        pixels = torch.from_numpy(np.array(frames, order="C"))
        if self.device.type == "cpu":
            batches = pixels.split(_CPU_BATCH)
        else:
            batches = (pixels.pin_memory().to(self.device, non_blocking=True),)
        features = [self._forward(self.normalise(batch)) for batch in batches]
        return torch.cat(features).float().cpu().numpy()

    def normalise(self, frames: Tensor) -> Tensor:
        """uint8 (N, H, W, 3) → the model's float32 input (N, 3, h, w)."""
        size, mean, std = self._input
        images = frames.permute(0, 3, 1, 2)
        if images.shape[2:] != size:
            # Only the CPU resizes bytes, and it is several times quicker at that.
            images = images if images.is_cpu else images.float()
            images = F.interpolate(images, size, mode=self._resizing, antialias=True).clamp(0, 255)
        return (images - mean.to(images.device)) / std.to(images.device)

    @property
    def input_size(self) -> tuple[int, int]:
        return self._input[0]

    @property
    def is_fused(self) -> bool:
        return self.device.type == "cpu" and can_fuse(self.model)

    @cached_property
    def _input(self) -> tuple[tuple[int, int], Tensor, Tensor]:
        config = timm.data.resolve_model_data_config(self.model)
        mean, std = (255 * torch.tensor(config[key]).view(3, 1, 1) for key in ("mean", "std"))
        return config["input_size"][1:], mean, std

    @cached_property
    def _resizing(self) -> str:
        """As the weights were trained. torch can antialias with only these two."""
        named = timm.data.resolve_model_data_config(self.model)["interpolation"]
        return "bilinear" if named == "bilinear" else "bicubic"

    @cached_property
    def _forward(self) -> Callable[[Tensor], Tensor]:
        if self.is_fused:
            return fuse(self.model, self.dtype, self.int8)
        if self.int8:
            raise SportsRecError(
                f"int8 is for Swin on a CPU, not {self.name} on {self.device}. Use auto."
            )
        model = deepcopy(self.model).to(self.device).to(memory_format=torch.channels_last)
        for stem in [part for part in model.modules() if isinstance(part, nn.Conv2d)][:1]:
            stem.forward = torch.autocast(self.device.type, enabled=False)(stem.forward)  # type: ignore[method-assign]
        return torch.autocast(self.device.type, self.dtype, self.dtype != torch.float32)(model)


def _check_weights_exist(name: str) -> None:
    """`timm.is_model` looks at neither the tag, nor whether anyone has trained the model."""
    architecture, _, tag = name.partition(".")
    if timm.models.get_pretrained_cfg(architecture) is None:
        return  # a former name or a hub's, which timm resolves as it loads
    trained = timm.list_pretrained(f"{architecture}.*") + timm.list_pretrained(architecture)
    if not trained:
        raise SportsRecError(
            f"timm has no pretrained weights for {architecture}. Choose a model of "
            "`timm.list_pretrained()`."
        )
    if tag:
        look_up("pretrained model", name, dict.fromkeys(trained))


@lru_cache(2)  # so that a Ray worker loads it once
def _pretrained(name: str) -> nn.Module:
    try:
        model = timm.create_model(name, pretrained=True, num_classes=0)
    except Exception as error:
        cause = (str(error) or type(error).__name__).splitlines()[0]
        raise SportsRecError(
            f"The pretrained weights of {name} could not be loaded "
            f"({cause}). They download from the model hub on first "
            "use: connect, or set HF_HOME to a copy of them."
        ) from error
    return model.eval().requires_grad_(False)
