"""ZeroGPU lends a GPU for the length of one call, in a fork, and takes seconds to do so.

So only large batches of pictures go there. Tensors come back on the CPU, and this process writes the cache.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import gradio as gr
import torch
from torch import Tensor

from grounding.encoders.frozen import Encoders
from grounding.encoders.owlvit import OwlVit
from grounding.encoders.runtime import Runtime
from grounding.encoders.siglip import Siglip

SECONDS_PER_CALL = 15


def send_large_batches_to(device: str, encoders: Encoders) -> None:
    runtime = Runtime(torch.device(device), torch.float32)
    siglip, owlvit = Siglip(encoders.names.siglip, runtime), OwlVit(encoders.names.owlvit, runtime)
    siglip.loaded, owlvit.loaded  # noqa: B018 (ZeroGPU must see the weights before the app starts)
    encoders.siglip.batch_size, encoders.owlvit.batch_size = 256, 24
    encoders.siglip.embed_pictures = _routed(encoders.siglip.embed_pictures, siglip.embed_pictures, 24)  # type: ignore[method-assign]
    encoders.owlvit.detect = _routed(encoders.owlvit.detect, owlvit.detect, 6)  # type: ignore[method-assign]


def _routed(on_cpu: Callable[[Tensor], Any], on_gpu: Callable[[Tensor], Any], fewest: int) -> Any:
    import spaces  # every Space has it, and nothing else needs it

    @spaces.GPU(duration=SECONDS_PER_CALL)
    def borrowed(pixels: Tensor) -> Any:
        return on_gpu(pixels)

    def encode(pixels: Tensor) -> Any:
        if len(pixels) >= fewest:
            with suppress(gr.Error):  # the visitor's quota is spent
                return borrowed(pixels)
        return on_cpu(pixels)

    return encode
