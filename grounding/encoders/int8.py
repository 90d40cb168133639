"""A vision transformer's layers with their linear maps in 8-bit integers, which x86 multiplies up to 4 times faster.

It needs no calibration data, and a picture's result does not depend on the others in its batch.
"""

import math
from functools import cache
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

MIXED_CHANNELS = 32
USUAL_ROWS = 512  # only a hint, for the layout of the weights
MOST_SCORES = 1_500_000  # of attention at once, so that they stay in the cache
ZERO = 128  # oneDNN's fast kernels take unsigned activations


@cache
def working_dtype() -> torch.dtype | None:
    """The type for the values between the integer products, or None where these cannot be used.

    The operators are torch's private ones, and any release may change them. So they are tried before they are trusted.
    """
    capability = torch.backends.cpu.get_cpu_capability()
    if not torch.backends.mkldnn.is_available() or capability not in ("AVX2", "AVX512"):
        return None
    x, weight = torch.randn(2, 64, 64, generator=torch.Generator().manual_seed(0))
    try:
        dtype = torch.bfloat16 if capability == "AVX512" and torch.cpu._is_avx512_bf16_supported() else torch.float32
        error = (Int8Linear(weight, torch.zeros(64), dtype)(x) - x @ weight.T).norm() / (x @ weight.T).norm()
    except (AttributeError, RuntimeError, TypeError, ValueError):
        return None
    return dtype if error < 0.05 else None


def hadamard(size: int) -> Tensor:
    """A symmetric matrix of equal magnitudes that is its own inverse. `size` is a power of two."""
    matrix = torch.ones(1, 1)
    while len(matrix) < size:
        matrix = torch.kron(matrix, torch.tensor([[1.0, 1.0], [1.0, -1.0]]))
    return matrix / math.sqrt(size)


def _packed(weight: Tensor) -> Tensor:
    return torch.ops.onednn.qlinear_prepack(weight.to(torch.int8), [USUAL_ROWS, weight.shape[1]])


def _product(levels: Tensor, weight: Tensor, scales: Tensor, dtype: torch.dtype) -> Tensor:
    zeros = torch.zeros_like(scales, dtype=torch.long)
    return torch.ops.onednn.qlinear_pointwise(
        levels, 1.0, ZERO, weight, scales, zeros, None, 1.0, 0, dtype, "none", [], ""
    )


@cache
def largest_weight() -> int:
    """A CPU without VNNI sums pairs of products in 16 bits, which weights over 63 can overflow."""
    levels, weight = torch.full((64, 64), ZERO + 127, dtype=torch.uint8), _packed(torch.full((64, 64), 127))
    return 127 if (_product(levels, weight, torch.ones(64), torch.float32) == 64 * 127 * 127).all() else 63


class Int8Linear:
    """x W' + b, with one scale for each row of x and one for each row of W.

    A few channels of x are far larger than the rest, and would leave those only a few levels. So groups of channels
    are first mixed by a Hadamard matrix H, which spreads them out: (x H)(W H)' = x W'.
    """

    def __init__(self, weight: Tensor, bias: Tensor, dtype: torch.dtype) -> None:
        self.bias, self.group = bias.to(dtype, copy=True), math.gcd(MIXED_CHANNELS, weight.shape[1])
        self.mixer = torch.ops.mkldnn._reorder_linear_weight(hadamard(self.group).to(dtype), 4096)
        mixed = (weight.reshape(-1, self.group) @ hadamard(self.group)).view_as(weight)
        self.scales = mixed.abs().amax(1).clamp(min=1e-12) / largest_weight()
        self.weight = _packed((mixed / self.scales[:, None]).round())

    def __call__(self, x: Tensor) -> Tensor:
        """[rows, in] to [rows, out]."""
        dtype, groups = self.bias.dtype, x.reshape(-1, self.group)
        mixed = torch.ops.mkldnn._linear_pointwise(groups.to(dtype), self.mixer, None, "none", [], "").view_as(x)
        scales = (mixed.abs().amax(1, keepdim=True) / 126).clamp(min=1e-12)
        levels = mixed.div_(scales).round_().to(torch.int8).view(torch.uint8).add_(ZERO)
        return _product(levels, self.weight, self.scales, dtype).mul_(scales).add_(self.bias)


class Int8Layer(nn.Module):
    """One pre-norm layer, made from SigLIP's or OWL-ViT's. The residual stream stays in float32."""

    def __init__(self, layer: Any, dtype: torch.dtype) -> None:
        super().__init__()
        attention, mlp = layer.self_attn, layer.mlp
        self.heads = attention.num_heads
        self.first_norm, self.second_norm = layer.layer_norm1, layer.layer_norm2
        maps = ((attention.q_proj, attention.scale), (attention.k_proj, 1), (attention.v_proj, 1))
        self.qkv = Int8Linear(
            torch.cat([m.weight * s for m, s in maps]), torch.cat([m.bias * s for m, s in maps]), dtype
        )
        self.out, self.up, self.down = (
            Int8Linear(m.weight, m.bias, dtype) for m in (attention.out_proj, mlp.fc1, mlp.fc2)
        )
        # The exact GELU is within 0.0005 of its tanh form, and torch computes it four times as fast.
        self.activation = F.gelu if mlp.config.hidden_act == "gelu_pytorch_tanh" else mlp.activation_fn

    def forward(self, x: Tensor) -> Tensor:
        """Updates [pictures, tokens, width] in place."""
        rows = x.flatten(0, 1)
        q, k, v = self.qkv(self.first_norm(rows)).view(*x.shape[:2], 3, self.heads, -1).permute(2, 0, 3, 1, 4)
        rows += self.out(_attend(q, k, v).transpose(1, 2).reshape_as(rows))
        rows += self.down(self.activation(self.up(self.second_norm(rows))))
        return x


def _attend(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    """Each is [pictures, heads, tokens, width], and q is already scaled."""
    if q.dtype == torch.float32:
        return F.scaled_dot_product_attention(q, k, v, scale=1)
    # torch's fused attention gains nothing from bfloat16, and plain products do.
    heads = max(1, MOST_SCORES // q.shape[2] ** 2)
    parts = zip(*(each.contiguous().flatten(0, 1).split(heads) for each in (q, k, v)), strict=True)
    return torch.cat([(query @ key.mT).softmax(-1) @ value for query, key, value in parts]).view(q.shape)


class Int8Encoder(nn.Module):
    """Takes the place of a transformers vision model's float32 `encoder`. `dtype` is for the values within a layer."""

    @torch.no_grad()
    def __init__(self, encoder: Any, dtype: torch.dtype) -> None:
        super().__init__()
        self.layers = nn.ModuleList(Int8Layer(layer, dtype) for layer in encoder.layers)

    def forward(self, inputs_embeds: Tensor, **_: object) -> Any:
        from transformers.modeling_outputs import BaseModelOutput

        x = inputs_embeds.clone(memory_format=torch.contiguous_format)
        for layer in self.layers:
            x = layer(x)
        return BaseModelOutput(last_hidden_state=x)
