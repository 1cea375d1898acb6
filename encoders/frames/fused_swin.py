"""timm's Swin, rearranged for inference on a CPU.

The weights and the arithmetic are the same. Matrices are packed once for oneDNN, which also takes
on the GELUs and residual sums; a shift and a window partition become one gather; and position
biases and masks are added up beforehand.
"""

from collections.abc import Callable
from copy import deepcopy
from functools import partial
from typing import Any

import torch
from timm.models import swin_transformer as swin
from torch import Tensor, nn
from torch.nn import functional as F

_TYPICAL_ROWS = 784  # guides how oneDNN lays a matrix out


def can_fuse(model: Any) -> bool:
    """Whether the model is a Swin whose windows tile every stage without padding."""
    blocks: list[Any] = [
        part for part in model.modules() if type(part) is swin.SwinTransformerBlock
    ]
    return (
        type(model) is swin.SwinTransformer
        and torch.backends.mkldnn.is_available()
        and all(
            side % window == 0
            for block in blocks
            for side, window in zip(block.input_resolution, block.window_size, strict=True)
        )
    )


def fuse(model: Any, dtype: torch.dtype, int8: bool = False) -> Callable[[Tensor], Tensor]:
    """A function from normalised fp32 images (N, 3, H, W) to pooled features (N, D)."""
    linear = partial(_IntegerLinear if int8 else _PackedLinear, dtype=dtype)
    layers: list[Callable[[Tensor], Tensor]] = [model.patch_embed, lambda x: x.to(dtype)]
    for stage in model.layers:
        if isinstance(stage.downsample, swin.PatchMerging):
            merging: Any = deepcopy(stage.downsample).to(dtype)
            merging.reduction = linear(stage.downsample.reduction)
            layers.append(merging)
        layers += [_Block(block, dtype, linear) for block in stage.blocks]
    layers.append(deepcopy(model.norm).to(dtype))

    def forward(images: Tensor) -> Tensor:
        for layer in layers:
            images = layer(images)
        return images.float().mean((1, 2))

    return forward


class _PackedLinear(nn.Module):
    def __init__(self, linear: nn.Linear, dtype: torch.dtype, gelu: bool = False) -> None:
        super().__init__()
        weight = linear.weight.detach().to(dtype)
        self.weight = torch.ops.mkldnn._reorder_linear_weight(weight, _TYPICAL_ROWS)
        self.bias = None if linear.bias is None else linear.bias.detach().to(dtype)
        self.activation: tuple[Any, ...] = ("gelu", [], "none") if gelu else ("none", [], "")

    def forward(self, x: Tensor, plus: Tensor | None = None) -> Tensor:
        if plus is not None:
            return torch.ops.mkldnn._linear_pointwise.binary(x, plus, self.weight, self.bias, "add")
        return torch.ops.mkldnn._linear_pointwise(x, self.weight, self.bias, *self.activation)


class _IntegerLinear(nn.Module):
    """Weights in 7 bits, so that AVX2's sums cannot overflow, and each token in 8."""

    def __init__(self, linear: nn.Linear, dtype: torch.dtype, gelu: bool = False) -> None:
        super().__init__()
        weight = linear.weight.detach()
        self.steps = weight.abs().amax(1) / 63 + 1e-12
        levels = (weight / self.steps[:, None]).round()
        self.weight = torch.ops.onednn.qlinear_prepack(levels.to(torch.int8), None)
        self.totals, self.zeros = (
            levels.sum(1) * self.steps,
            torch.zeros(len(weight), dtype=torch.long),
        )
        self.bias = torch.zeros(len(weight)) if linear.bias is None else linear.bias.detach()
        self.dtype, self.gelu = dtype, gelu

    def forward(self, x: Tensor, plus: Tensor | None = None) -> Tensor:
        low = x.amin(-1, keepdim=True).float()
        step = (x.amax(-1, keepdim=True) - low) / 255 + 1e-12
        levels = torch.addcmul(0.5 - low / step, x, 1 / step).to(torch.uint8)
        product = torch.ops.onednn.qlinear_pointwise(
            levels,
            1.0,
            0,
            self.weight,
            self.steps,
            self.zeros,
            None,
            1.0,
            0,
            torch.float32,
            "none",
            [],
            "",
        )
        y = torch.addcmul(self.bias, product, step, out=product).addcmul_(low, self.totals)
        y = F.gelu(y) if self.gelu else y if plus is None else y.add_(plus)
        return y.to(self.dtype)


class _Block:
    def __init__(self, block: Any, dtype: torch.dtype, linear: Callable[..., nn.Module]) -> None:
        height, width = block.input_resolution
        grid = torch.arange(height * width).view(1, height, width, 1)
        shifted = grid.roll([-shift for shift in block.shift_size], (1, 2))
        self.to_windows = swin.window_partition(shifted, block.window_size).flatten()
        self.from_windows = self.to_windows.argsort()

        attention = block.attn
        self.heads, self.area, self.scale = attention.num_heads, block.window_area, attention.scale
        bias = attention._get_rel_pos_bias().detach()
        if block.attn_mask is not None:
            bias = bias + block.attn_mask[:, None]
        self.bias = bias.to(dtype)

        self.norm1, self.norm2 = deepcopy(block.norm1).to(dtype), deepcopy(block.norm2).to(dtype)
        self.qkv = linear(attention.qkv)
        self.project = linear(attention.proj)
        self.widen = linear(block.mlp.fc1, gelu=True)
        self.narrow = linear(block.mlp.fc2)

    def __call__(self, image: Tensor) -> Tensor:
        x = image.flatten(1, 2)
        batch, tokens, _ = x.shape
        qkv = self.qkv(self.norm1(x).index_select(1, self.to_windows))
        qkv = qkv.view(batch, tokens // self.area, self.area, 3, self.heads, -1)
        query, key, value = qkv.permute(3, 0, 1, 4, 2, 5).contiguous()
        scores = torch.add(self.bias, query @ key.mT, alpha=self.scale)
        weights = scores.to_mkldnn().softmax(-1).to_dense()  # torch's own is slow on short rows
        attended = (weights @ value).transpose(2, 3).reshape(x.shape)
        x = self.project(attended.index_select(1, self.from_windows), plus=x)
        return self.narrow(self.widen(self.norm2(x)), plus=x).view(image.shape)
